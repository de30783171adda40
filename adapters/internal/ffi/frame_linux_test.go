//go:build amd64 || arm64

package ffi

import (
	"runtime"
	"strings"
	"testing"
	"unsafe"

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
	if status := (Direct{}).Call(frame); Text(buffer) != want || int(status.Code) != len(want) {
		t.Errorf("got %q and %d, want %q", Text(buffer), status.Code, want)
	}
}

func TestALibraryKnowsItsFunctionsAndItsFile(t *testing.T) {
	if libc(t, "no_such_function").Found() {
		t.Error("found a function that does not exist")
	}
	if file := libc(t, "snprintf").File(); !strings.HasPrefix(file, "/") || !IsOpen(file) {
		t.Errorf("snprintf is in %q", file)
	}
	if IsOpen("libanl.so.1") {
		t.Error("asking about a library loaded it")
	}
}

func TestElsewhereIsAnotherThread(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	there := unix.Gettid()
	Elsewhere(func() { there = unix.Gettid() })
	if there == unix.Gettid() {
		t.Error("the work ran on the caller's thread, or not at all")
	}
}
