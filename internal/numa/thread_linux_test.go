package numa

import (
	"fmt"
	"runtime"
	"testing"
	"testing/fstest"
	"unsafe"

	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"
)

func useSys(t *testing.T, files map[string]string) {
	sys, before := fstest.MapFS{}, Sys
	for name, text := range files {
		sys[name] = &fstest.MapFile{Data: []byte(text + "\n")}
	}
	Sys = sys
	t.Cleanup(func() { Sys = before })
}

func TestNodeOf(t *testing.T) {
	useSys(t, map[string]string{"bus/pci/devices/0000:85:00.0/numa_node": "1", "bus/pci/devices/0000:05:00.0/numa_node": "-1"})
	for address, want := range map[string]int{"0000:85:00.0": 1, "0000:85:00.3": 1, "0000:05:00.0": None, "0000:99:00.0": None, "": None} {
		NewWithT(t).Expect(NodeOf(address)).To(Equal(want), address)
	}
}

// forbidPolicies does to the calling thread, for good, what Docker's default profile does to a container.
func forbidPolicies(t *testing.T) {
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}, // the number of the call
		{Code: unix.BPF_JMP | unix.BPF_JEQ, K: unix.SYS_GET_MEMPOLICY, Jt: 1},
		{Code: unix.BPF_JMP | unix.BPF_JEQ, K: unix.SYS_SET_MEMPOLICY, Jf: 1},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	_ = unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
	if _, _, errno := unix.RawSyscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program))); errno != 0 {
		t.Skip("there is no seccomp:", errno)
	}
}

func affinity() (cpus unix.CPUSet) {
	_ = unix.SchedGetaffinity(0, &cpus)
	return cpus
}

func TestWithoutPoliciesTheThreadVisitsTheNode(t *testing.T) {
	g := NewWithT(t)
	runtime.LockOSThread() // for good, so that the thread ends with the test
	all, last := affinity(), 0
	if all.Count() < 2 {
		t.Skip("it needs two CPUs")
	}
	for cpu := range 1024 {
		if all.IsSet(cpu) {
			last = cpu
		}
	}
	useSys(t, map[string]string{
		"devices/system/node/node1/cpulist": fmt.Sprintf("%d-%d,5000", last, last+3),
		"devices/system/node/node2/cpulist": "5001", // as in a job that has no CPU there
		"devices/system/node/node3/cpulist": "",
	})
	forbidPolicies(t)
	var near unix.CPUSet
	near.Set(last)
	for node, want := range map[int]unix.CPUSet{1: near, 2: all, 3: all, 4: all} {
		var during unix.CPUSet
		Prefer(node, func() { during = affinity() })
		g.Expect(during).To(Equal(want), "node %v", node)
		g.Expect(affinity()).To(Equal(all), "node %v", node)
	}
}
