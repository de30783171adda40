package gpu_test

import (
	"errors"
	"fmt"
	"runtime"
	"testing"

	"github.com/ebitengine/purego"
	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/internal/testing/standin"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/ur"
)

// A C program's globals are destroyed after the handlers of a library that was loaded later.
func TestHIPIsLeftAloneAfterItsExitHandlers(t *testing.T) {
	g := NewWithT(t)
	if lib, _ := asImporter(); lib != nil {
		runtime.LockOSThread()
		libc := func(name string, args ...uintptr) {
			purego.SyscallN(Must(purego.Dlsym(purego.RTLD_DEFAULT, name)), args...)
		}
		var q *ur.Queue
		var rt *ur.Runtime
		libc("__cxa_atexit", purego.NewCallback(func(uintptr) uintptr {
			fmt.Println("lost:", errors.Is(q.Finish(t.Context()), ur.ErrDeviceLost))
			_ = rt.Close() // it cannot succeed, and must not crash
			fmt.Println("closed")
			return 0
		}), 0, 0)
		rt = Must(ur.Open(adapterFor(standin.ROCm63, lib.Path)))
		c := Must(rt.NewContext(rt.Devices()...))
		Check(rt.Devices()[0].EnablePeerAccess(rt.Devices()[1]))
		q = Must(c.NewQueue(rt.Devices()[0]))
		Check(ur.Fill(q, Must(ur.AllocDevice[int32](c, rt.Devices()[0], 4)), 1))
		libc("exit", 0)
	}
	t.Setenv("URGO_STANDIN_EXIT", "1")
	output, err := runImporter(t, standin.Build(t, standin.Config{Version: standin.ROCm63, Devices: 2}), []byte{0})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(string(output)).To(ContainSubstring("lost: true\nclosed\n"))
}
