// Package record lets a test hold a promised surface to a file with one feature a line. It also keeps
// those files as the first release had them, so that no edit of a record can hide a broken promise.
package record

import (
	"embed"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var appending = flag.Bool("record", false, "add new features to the recorded surface")

//go:embed released
var released embed.FS

func lines(data []byte) []string {
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' || r == '\r' })
}

// Released returns the lines of the first release's api.txt, flags.txt, model.txt or ids.lock. Its
// liburgo.txt is empty, since it had no such library.
func Released(t *testing.T, name string) []string {
	t.Helper()
	data, err := released.ReadFile("released/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return lines(data)
}

// Added returns those of the calls or the driver's operations that the first release lacked.
// Kind is their word in ids.lock: "call" or "op".
func Added[T ~int32](t *testing.T, kind string, all []T) []T {
	t.Helper()
	old := Released(t, "ids.lock")
	return slices.DeleteFunc(all, func(v T) bool { return slices.Contains(old, fmt.Sprintf("%s %v %d", kind, v, v)) })
}

// Check fails for each recorded or released feature that is gone, and for each new one. With
// -record it adds the new ones. It never removes a line.
func Check(t *testing.T, path string, features []string) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	recorded := lines(data)
	for _, feature := range slices.Compact(slices.Sorted(slices.Values(append(Released(t, filepath.Base(path)), recorded...)))) {
		if !slices.Contains(features, feature) {
			t.Errorf("incompatible change: this no longer holds: %s", feature)
		}
	}
	if *appending {
		all := slices.Compact(slices.Sorted(slices.Values(append(recorded, features...))))
		if err := os.WriteFile(path, []byte(strings.Join(all, "\n")+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		return
	}
	for _, feature := range features {
		if !slices.Contains(recorded, feature) {
			t.Errorf("new, and promised for good once you run this test with -record: %s", feature)
		}
	}
}
