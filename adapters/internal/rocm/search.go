// Package rocm knows where ROCm keeps its libraries.
package rocm

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Search lists the files to try for a library such as "libamdhip64": those that the
// environment points to, the loader's path, then the installations in /opt, newest first.
func Search(library string) []string { return search("/opt", library) }

func search(opt, library string) []string {
	sonames := []string{library + ".so.7", library + ".so.6", library + ".so.5"}
	var roots []string
	for _, variable := range []string{"HIP_PATH", "ROCM_PATH"} {
		if root := os.Getenv(variable); root != "" && !slices.Contains(roots, root) {
			roots = append(roots, root)
		}
	}
	installed := append([]string{filepath.Join(opt, "rocm")}, newestFirst(opt, "rocm-")...)
	return slices.Concat(librariesOf(roots, sonames), sonames, librariesOf(installed, sonames))
}

// librariesOf includes the core-* folders, where ROCm 10 keeps its releases.
func librariesOf(roots, sonames []string) (paths []string) {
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
