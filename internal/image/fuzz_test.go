package image

import (
	"errors"
	"testing"

	. "github.com/onsi/gomega"
)

func FuzzPTX(f *testing.F)        { fuzzSelect(f, ".ptx", "sm_90") }
func FuzzCubin(f *testing.F)      { fuzzSelect(f, ".cubin", "sm_90") }
func FuzzFatBinary(f *testing.F)  { fuzzSelect(f, ".fatbin", "sm_86") }
func FuzzCodeObject(f *testing.F) { fuzzSelect(f, ".hsaco", "gfx90a:xnack+") }

func FuzzBundle(f *testing.F) {
	for _, data := range zlibBundles(f, fixture(f, "plain.bundle")) {
		f.Add(data, "")
	}
	fuzzSelect(f, ".bundle", "gfx1100")
}

// fuzzSelect checks that any input gives one kind of error, or a module that
// keeps the limits and is itself a valid image.
func fuzzSelect(f *testing.F, extension, arch string) {
	f.Helper()
	for _, name := range fixtures(f, extension) {
		f.Add(fixture(f, name), "")
		f.Add(fixture(f, name), arch)
	}
	f.Fuzz(func(t *testing.T, data []byte, arch string) {
		g := NewWithT(t)
		m, err := Select(data, arch)
		if err != nil {
			g.Expect(m).To(BeNil(), "%+v", err)
			g.Expect(errors.Is(err, ErrNoFit)).NotTo(Equal(errors.Is(err, ErrMalformed)), "%+v", err)
			return
		}
		for _, k := range m.Kernels {
			err := k.checkLayout(MaxParamBytes)
			g.Expect(err).NotTo(HaveOccurred(), k.Name)
			g.Expect(len(k.Params)).To(BeNumerically("<=", MaxParams), k.Name)
		}
		wantKernels(t, mustSelect(t, m.Data, arch), m.Kernels)
	})
}
