package rtc_test

import (
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/rtc"
	"github.com/urgo-project/urgo/ur"
)

func TestRefusals(t *testing.T) {
	g := NewWithT(t)
	missing := filepath.Join(t.TempDir(), "missing.so")
	t.Setenv("URGO_NVRTC_LIBRARY", missing)
	t.Setenv("URGO_HIPRTC_LIBRARY", missing)
	for _, c := range []struct {
		architecture, source, option string
		want                         error
		mentions                     string
	}{
		{"sm_90", "", "", ur.ErrLibraryNotFound, "URGO_NVRTC_LIBRARY"},
		{"gfx90a", "", "", ur.ErrLibraryNotFound, missing},
		{"sm_90", "a\x00b", "", ur.ErrInvalidValue, "NUL"},
		{"sm_90", "", "-D\x00", ur.ErrInvalidValue, "NUL"},
		{"spirv", "", "", ur.ErrUnsupportedFeature, "spirv"},
	} {
		_, err := rtc.Compile(ur.DeviceInfo{Architecture: c.architecture}, c.source, c.option)
		g.Expect(err).To(MatchError(c.want))
		g.Expect(err).To(MatchError(ContainSubstring(c.mentions)))
	}
}
