package hsa

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestBadConfigsAreRefused(t *testing.T) {
	g := NewWithT(t)
	t.Setenv("URGO_INTEROP_HIP_LIBS", "6.1.0=/nowhere")
	for want, config := range map[string]Config{
		"not a version":           {},
		"no entry 6.3.3":          {Release: "6.3.3"},
		"cannot have 65 GPUs":     {Release: "6.1.0", GPUs: 65},
		"not an architecture":     {Release: "6.1.0", Arch: "sm_80"},
		"no link from 0 to 2":     {Release: "6.1.0", Links: []Link{{0, 2, Drop}}},
		"no link from 1 to 1":     {Release: "6.1.0", Links: []Link{{1, 1, Drop}}},
		"has no known fault":      {Release: "6.1.0", Links: []Link{{From: 0, To: 1}}},
		`no kernel's name has "a`: {Release: "6.1.0", EmptyKernels: []string{"a,b"}},
	} {
		_, err := New(t.TempDir(), config)
		g.Expect(err).To(HaveOccurred(), "%+v", config)
		g.Expect(err).To(MatchError(ContainSubstring(want)), "%+v", config)
	}
}
