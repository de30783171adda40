//go:build amd64 || arm64

package ffi

import (
	"runtime"
	"strings"
	"testing"
	"unsafe"

	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"
)

func libc(t *testing.T, name string) *Proc {
	t.Helper()
	library, err := Open("libc.so.6")
	if err != nil {
		t.Skipf("no GNU C library: %v", err)
	}
	proc := library.Find(name)
	return &proc
}

func TestEveryArgumentArrivesInItsPlace(t *testing.T) {
	g := NewWithT(t)
	buffer := make([]byte, 64)
	frame := NewFrame(libc(t, "snprintf"), maxArgs)
	defer frame.Release()
	frame.Args[0], frame.Args[1] = frame.Hold(unsafe.Pointer(&buffer[0])), uintptr(len(buffer))
	frame.Args[2] = frame.Hold(CString(strings.Repeat("%d,", maxArgs-3)))
	for i := 3; i < maxArgs; i++ {
		frame.Args[i] = uintptr(i)
	}
	runtime.GC() // only the frame refers to the format
	const want = "3,4,5,6,7,8,9,10,11,12,13,14,15,"
	status := (Direct{}).Call(frame)
	g.Expect(Text(buffer)).To(Equal(want), "Code %v", status.Code)
	g.Expect(int(status.Code)).To(Equal(len(want)), "Code %v", status.Code)
}

func TestALibraryKnowsItsFunctionsAndItsFile(t *testing.T) {
	g := NewWithT(t)
	g.Expect(libc(t, "no_such_function").Found()).To(BeFalse(), "found a function that does not exist")
	file := libc(t, "snprintf").File()
	g.Expect(file).To(HavePrefix("/"))
	g.Expect(IsOpen(file)).To(BeTrue())
	g.Expect(IsOpen("libanl.so.1")).To(BeFalse(), "asking about a library loaded it")
}

func TestElsewhereIsAnotherThread(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	there := unix.Gettid()
	Elsewhere(func() { there = unix.Gettid() })
	NewWithT(t).Expect(there).NotTo(Equal(unix.Gettid()), "the work ran on the caller's thread, or not at all")
}
