package policy

import (
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/internal/testing/record"
	. "github.com/urgo-project/urgo/internal/testing/terse"
)

// The tests beside these files show that the first release's programs and data still work. They
// would show nothing if a file were changed along with the code.
func TestTheFirstReleasesFilesAreUntouched(t *testing.T) {
	for path, want := range map[string]string{
		"internal/testing/record/released/api.txt":              "994baa5ece5d0cb2",
		"internal/testing/record/released/flags.txt":            "7914adbcb5173e67",
		"internal/testing/record/released/ids.lock":             "cc3230105036d13d",
		"adapters/null/internal/topology/testdata/format1.yml":  "a8a4c3e8c52b82f4",
		"adapters/null/internal/topology/testdata/schema1.json": "101607e4c35f46e7",
		"cmd/urgo/internal/baseline/testdata/schema1.json":      "cac5ac4cfe06fa16",
		"ur/testdata/ipc-handle-1.hex":                          "7e03598f672e2638",
		"ur/share/testdata/message-1.hex":                       "95d1ae001ea9b299",
		"tools/gen/testdata/spec-1.zip":                         "4d32b9d24e102c4e",
	} {
		sum := sha256.Sum256([]byte(readAsCommitted(path)))
		NewWithT(t).Expect(fmt.Sprintf("%x", sum[:8])).To(Equal(want), "%s is no longer as it was released", path)
	}
}

func TestTheFirstReleasesNumbersAreKept(t *testing.T) {
	locked := strings.Split(readAsCommitted("spec/ids.lock"), "\n")
	for _, line := range record.Released(t, "ids.lock") {
		if !strings.HasPrefix(line, "#") {
			NewWithT(t).Expect(locked).To(ContainElement(line), "spec/ids.lock has lost %q", line)
		}
	}
}

// readAsCommitted undoes what Git may do to the ends of lines on Windows.
func readAsCommitted(path string) string {
	return strings.ReplaceAll(string(Must(os.ReadFile("../../../"+path))), "\r\n", "\n")
}
