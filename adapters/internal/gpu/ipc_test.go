package gpu_test

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/internal/kernels"
	"github.com/urgo-project/urgo/internal/testing/standin"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/ur"
)

const importVariable = "URGO_TEST_IMPORT"

// runImporter runs the test again in another process, where asImporter returns the library and the handle.
func runImporter(t *testing.T, lib *standin.Library, handle []byte) ([]byte, error) {
	importer := exec.Command(os.Args[0], "-test.run=^"+strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^")+"$")
	importer.Env = append(os.Environ(), fmt.Sprintf("%s=%q %x", importVariable, lib.Path, handle))
	return importer.CombinedOutput()
}

func asImporter() (lib *standin.Library, handle []byte) {
	var path string
	if n, _ := fmt.Sscanf(os.Getenv(importVariable), "%q %x", &path, &handle); n != 2 {
		return nil, nil
	}
	return standin.Open(path), handle
}

// With one process for each GPU, in exclusive mode, no process can make a context on another's.
func TestARankUsesAnotherRanksMemoryFromItsOwnGPU(t *testing.T) {
	g := NewWithT(t)
	config := standin.Config{Version: standin.CUDA130, Devices: 2}
	if lib, handle := asImporter(); lib != nil {
		rt := Must(ur.Open(adapterFor(config.Version, lib.Path)))
		defer rt.Close()
		own, theirs := rt.Devices()[0], rt.Devices()[1]
		c := Must(rt.NewContext(own))
		memory, attribution, err := c.OpenIPC(own, handle)
		Check(err)
		g.Expect(attribution).To(Equal(ur.AttributedToOwner))
		g.Expect(memory.Device()).To(BeIdenticalTo(theirs))
		// Adopting it in another context must not take a context on its owner either.
		other := Must(rt.NewContext(own))
		q, scale := Must(other.NewQueue(own)), Must(Must(other.LoadProgram(kernels.Images()...)).Kernel("scale"))
		x, got := Must(ur.View[float32](Must(other.AdoptMemory(memory.Addr(), 4)))), []float32{0}
		Check(q.Launch(scale, ur.Range(1), ur.Ptr(x), ur.Val(float32(3)), ur.Val(int32(1))))
		Check(ur.Read(t.Context(), q, got, x))
		g.Expect(got[0]).To(BeNumerically("==", 6), "the importer reads %v", got)
		return
	}
	m := start(t, config)
	x, q, got := Must(ur.AllocDevice[float32](m.Context, m.devices[1], 1, ur.AllocExportable)), Must(m.NewQueue(m.devices[1])), []float32{2}
	Check(ur.Write(q, x, got))
	Check(q.Finish(t.Context()))
	config.Taken = []int{1}
	output, err := runImporter(t, standin.Build(t, config), Must(x.ExportIPC()))
	Check(ur.Read(t.Context(), q, got, x))
	g.Expect(err).NotTo(HaveOccurred(), "%+v, %s", got, output)
	g.Expect(got[0]).To(BeNumerically("==", 6), "%+v, %s", got, output)
}

// Here the drivers themselves number the devices differently in the two processes.
func TestIPCFindsTheOwnerInAnyOrderOrFallsBack(t *testing.T) {
	const text = "from device 2"
	versions := []standin.Version{standin.CUDA112, standin.CUDA130, standin.ROCm570, standin.ROCm10} // the ends of those with IPC
	each(t, versions, func(t *testing.T, v standin.Version) {
		g := NewWithT(t)
		if lib, handle := asImporter(); lib != nil {
			m := startOn(t, v, lib, ur.Config{})
			memory, attribution, err := m.OpenIPC(m.devices[0], handle)
			Check(err)
			got := make([]byte, memory.Size())
			Check(Must(m.NewQueue(memory.Device())).Read(t.Context(), got, memory))
			fmt.Printf("%q on %d, %v\n", got, memory.Device().Index(), attribution)
			return
		}
		m := start(t, standin.Config{Version: v, Devices: 3})
		view := Must(m.AllocDevice(m.devices[2], 4096, ur.AllocExportable)).Slice(100, 100+len(text))
		q := Must(m.NewQueue(m.devices[2]))
		Check(q.Write(view, []byte(text)))
		Check(q.Finish(t.Context()))
		handle := Must(view.ExportIPC())

		for want, visible := range map[string][]int{
			fmt.Sprintf("%q on 1, %v", text, ur.AttributedToOwner):    {1, 2, 0},
			fmt.Sprintf("%q on 0, %v", text, ur.AttributedToImporter): {1},
		} {
			lib := standin.Build(t, standin.Config{Version: v, Devices: 3, Visible: visible})
			output, err := runImporter(t, lib, handle)
			g.Expect(err).NotTo(HaveOccurred(), "%+v", visible)
			g.Expect(string(output)).To(ContainSubstring(want), "%+v", visible)
		}
	})
}
