package hip

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/urgo-project/urgo/adapters/internal/ffi"
	"github.com/urgo-project/urgo/ur/driver"
)

// rocr is the HSA runtime beneath HIP. urgo calls it only for faults of virtual
// and shared memory that no sequence of HIP calls avoids. HIP starts and stops it.
type rocr struct {
	retain, release, getAccess, setAccess, iterateAgents, agentInfo ffi.Proc

	gpus func() ([]agent, error)
}

// An agent is a GPU as ROCr knows it, whether or not HIP shows it.
type agent struct {
	handle uintptr
	slot   string // the PCI address up to the function's number
}

// accessRule is hsa_amd_memory_access_desc_t.
type accessRule struct {
	permission uint32
	agent      uintptr
}

// Values from hsa.h and hsa_ext_amd.h.
const (
	agentInfoType   = 17
	agentInfoBDF    = 0xA006
	agentInfoDomain = 0xA00F
	agentTypeGPU    = 1

	permitNothing   = 0
	permitRead      = 1
	permitReadWrite = 3

	statusInvalidAllocation = 0x1003
	statusOutOfResources    = 0x1008
)

// libraryOf returns a search of the library that has a function, and of those that it is linked to.
func libraryOf(function *ffi.Proc) func(name string) ffi.Proc {
	library, err := ffi.Open(function.File())
	if err != nil {
		return func(name string) ffi.Proc { return ffi.Proc{Name: name} }
	}
	return library.Find
}

// findROCr returns the runtime that the library of a HIP function is linked to, or nil.
func findROCr(function *ffi.Proc) *rocr {
	r, find := &rocr{}, libraryOf(function)
	for name, proc := range map[string]*ffi.Proc{
		"hsa_amd_vmem_retain_alloc_handle": &r.retain,
		"hsa_amd_vmem_handle_release":      &r.release,
		"hsa_amd_vmem_get_access":          &r.getAccess,
		"hsa_amd_vmem_set_access":          &r.setAccess,
		"hsa_iterate_agents":               &r.iterateAgents,
		"hsa_agent_get_info":               &r.agentInfo,
	} {
		*proc = find(name)
		if !proc.Found() {
			return nil
		}
	}
	r.gpus = sync.OnceValues(r.listGPUs)
	return r
}

func (r *rocr) HandleAt(addr uintptr) (uintptr, bool) {
	handle, err := queryROCr(&r.retain, 0, addr)
	return handle, err == nil && r.Release(handle) == nil
}

func (r *rocr) Release(handle uintptr) error {
	status := callROCr(&r.release, handle)
	if status.Code == statusInvalidAllocation { // a patched HIP has released it after all
		return nil
	}
	return checkROCr(status)
}

// SetAccess names every GPU that has access in one call. HIP makes a call for each, and
// before 6.4 ROCr revokes those that a call leaves out. To grant them again afterwards
// would fault their running kernels.
func (r *rocr) SetAccess(pciAddress string, mapping driver.Span, access driver.Access) (found bool, err error) {
	gpus, err := r.gpus()
	if err != nil {
		return true, err
	}
	// The partitions of one GPU share a slot, and HIP may give all of them function 0.
	inSlot := func(a agent) bool { return strings.HasPrefix(pciAddress, a.slot) }
	target := slices.IndexFunc(gpus, inSlot)
	if target < 0 || slices.ContainsFunc(gpus[target+1:], inSlot) {
		return false, nil
	}
	rules := []accessRule{{permission(access), gpus[target].handle}}
	for _, other := range slices.Concat(gpus[:target], gpus[target+1:]) {
		has, err := queryROCr(&r.getAccess, 1, mapping.Addr, other.handle)
		if err != nil {
			return true, err
		}
		if has != permitNothing {
			rules = append(rules, accessRule{uint32(has), other.handle})
		}
	}
	frame := ffi.NewFrame(&r.setAccess, 4)
	defer frame.Release()
	copy(frame.Args[:], []uintptr{mapping.Addr, uintptr(mapping.Size), frame.Hold(unsafe.Pointer(&rules[0])), uintptr(len(rules))})
	return true, checkROCr(frame.Run())
}

func permission(access driver.Access) uint32 {
	switch access {
	case driver.AccessRead:
		return permitRead
	case driver.AccessReadWrite:
		return permitReadWrite
	}
	return permitNothing
}

func (r *rocr) listGPUs() ([]agent, error) {
	handles, status := ffi.Collect(&r.iterateAgents)
	err := checkROCr(status)
	info := func(handle, attribute uintptr) (value uintptr) {
		if err == nil {
			value, err = queryROCr(&r.agentInfo, 2, handle, attribute)
		}
		return value
	}
	var gpus []agent
	for _, handle := range handles {
		if info(handle, agentInfoType) == agentTypeGPU {
			bdf := info(handle, agentInfoBDF)
			gpus = append(gpus, agent{handle, fmt.Sprintf("%04x:%02x:%02x.", info(handle, agentInfoDomain), bdf>>8&0xff, bdf>>3&0x1f)})
		}
	}
	return gpus, err
}

// callROCr calls a function that takes no pointer to Go's memory.
func callROCr(proc *ffi.Proc, args ...uintptr) ffi.Status {
	frame := ffi.NewFrame(proc, len(args))
	defer frame.Release()
	copy(frame.Args[:], args)
	return frame.Run()
}

// queryROCr calls a function that stores its answer through parameter out. args are the others.
func queryROCr(proc *ffi.Proc, out int, args ...uintptr) (uintptr, error) {
	frame := ffi.NewFrame(proc, len(args)+1)
	defer frame.Release()
	copy(frame.Args[:], slices.Insert(args, out, frame.Out(out)))
	status := frame.Run()
	return frame.Result(out), checkROCr(status)
}

func checkROCr(status ffi.Status) error {
	switch status.Code {
	case 0:
		return nil
	case statusOutOfResources:
		return driver.Errorf(driver.ErrOutOfResources, "%s ran out of resources", status.Proc.Name)
	}
	return driver.Errorf(driver.ErrUnknown, "%s failed with HSA status %#x", status.Proc.Name, status.Code)
}
