package adapter

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/internal/image"
)

// FuzzMend gives any text and any metadata to the code that corrects a required work-group size.
func FuzzMend(f *testing.F) {
	const ptx = ".version 8.0\n.target sm_90\n.address_size 64\n.visible .entry k()\n.reqntid 8, 4\n{\n.reg .b32 %r;\nmov.u32 %r, %tid.x;\nret;\n}\n"
	f.Add([]byte(ptx), []byte{2, 0, 0, 0, 4, 0, 0, 0, 8, 0, 0, 0})
	f.Add([]byte(ptx), []byte{2, 0, 0, 0, 4})
	f.Fuzz(func(t *testing.T, text, extents []byte) {
		p := &program{metadata: metadata{"k" + requiredGroupKey: extents}, flaws: map[string]groupFlaw{}}
		mended := p.mend(text)
		if mended == nil {
			return
		}
		module, err := image.Select(mended, "")
		if err != nil {
			return // the size is one that no kernel can have, which the load will say
		}
		original, _ := image.Select(text, "")
		NewWithT(t).Expect(module.Kernels).To(HaveLen(len(original.Kernels)))
	})
}
