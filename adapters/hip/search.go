package hip

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

var sonames = []string{"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5"}

// search lists the files to try: those that the environment points to, the
// loader's path, then the installations under opt, newest first.
func search(opt string) []string {
	var roots []string
	for _, variable := range []string{"HIP_PATH", "ROCM_PATH"} {
		if root := os.Getenv(variable); root != "" && !slices.Contains(roots, root) {
			roots = append(roots, root)
		}
	}
	installed := append([]string{filepath.Join(opt, "rocm")}, newestFirst(opt, "rocm-")...)
	return slices.Concat(librariesOf(roots), sonames, librariesOf(installed))
}

// librariesOf includes the core-* folders, where ROCm 10 keeps its releases.
func librariesOf(roots []string) (paths []string) {
	for _, root := range roots {
		for _, dir := range append([]string{root}, newestFirst(root, "core-")...) {
			for _, soname := range sonames {
				paths = append(paths, filepath.Join(dir, "lib", soname))
			}
		}
	}
	return paths
}

// newestFirst returns the entries of dir that have a prefix, by falling version.
func newestFirst(dir, prefix string) (paths []string) {
	entries, _ := os.ReadDir(dir) // what cannot be listed holds nothing
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	slices.SortStableFunc(paths, func(a, b string) int { return slices.Compare(numbersIn(b), numbersIn(a)) })
	return paths
}

func numbersIn(text string) (numbers []int) {
	for digits := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsDigit(r) }) {
		number, _ := strconv.Atoi(digits) // too many digits give the largest int
		numbers = append(numbers, number)
	}
	return numbers
}
