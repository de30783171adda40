package gpu_test

import (
	"bytes"
	"regexp"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/internal/kernels"
	"github.com/urgo-project/urgo/internal/testing/standin"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/ur"
)

func TestACodeObjectThatIsTooNewNamesTheCompilersFlag(t *testing.T) {
	g := NewWithT(t)
	const header = "\x7fELF\x02\x01\x01\x40" // the next byte is the version, less 2
	var version6 [][]byte
	for _, data := range kernels.Images() {
		data = bytes.Clone(data)
		for _, at := range regexp.MustCompile(header).FindAllIndex(data, -1) {
			data[at[1]] = 6 - 2
		}
		version6 = append(version6, data)
	}
	old := start(t, standin.Config{Version: standin.ROCm60})
	_, err := old.LoadProgram(version6...)
	g.Expect(err).To(MatchError(ur.ErrInvalidBinary))
	g.Expect(err).To(MatchError(ContainSubstring("-mcode-object-version=4")))
	Must(old.LoadProgram(append(version6, kernels.Images()...)...))
	Must(start(t, standin.Config{Version: standin.ROCm63}).LoadProgram(version6...))
}
