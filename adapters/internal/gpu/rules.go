package gpu

import (
	"github.com/urgo-project/urgo/adapters/internal/ffi"
	"github.com/urgo-project/urgo/ur/driver"
)

// Rules is how the shared logic must treat one library.
type Rules struct {
	// Quirks describes the version-specific rules in force.
	Quirks []string
	// Lacks says why some capabilities are missing, although their symbols are not.
	Lacks map[driver.Capability]string
	// Anywhere runs the calls that need no context.
	Anywhere ffi.Caller
	// HostFlags is what host allocations need besides being portable and mapped.
	HostFlags int32
	// HasAtomics is the value of the PeerAtomics attribute that means yes.
	HasAtomics int32
	// RecordKeepsIdle is true if an untimed event on an idle stream is complete at once.
	RecordKeepsIdle bool
	// NewestCodeObject is the last version of that format which loads, or 0 for no limit.
	NewestCodeObject int
	// MaxItems is the most work-items on one axis of a launch, or 0 for no limit.
	MaxItems uint64

	// IPCEventCloseWaits is true if destroying an IPC event waits for its latest record.
	IPCEventCloseWaits bool

	CommandRules
	MemoryRules
}

// CommandRules is the part of [Rules] about copies, fills and hints.
type CommandRules struct {
	// PlainCopy is the address of the function for [driver.NativeCalls], if Imply can be an optimist.
	PlainCopy uintptr
	// SharedIsHost is true if the driver copies shared memory as it does host memory.
	SharedIsHost bool
	// CopyOwner is set if the driver moves a copy to the default stream of the device that owns one
	// of its ends, unless the other is an ordinary allocation of the queue's device. It returns the
	// ordinal of an address's owner, which host memory has too, or a negative number.
	CopyOwner func(addr uintptr) int32
	// HostFillsWait and SharedFillsWait are true if the calling thread fills that kind of
	// memory, once the stream is idle.
	HostFillsWait, SharedFillsWait bool
	// HostFillsMiss is true if a fill of registered memory can start before its range.
	HostFillsMiss bool
	// ShortFillsOverrun is true if a fill that ends before its first multiple of 8 does not stop.
	ShortFillsOverrun bool
	// RowsNeedDirection is true if a 2-D copy goes wrong when the driver must find out where its ends are.
	RowsNeedDirection bool
	// PrefetchWaits is true if a prefetch returns only when the stream is idle.
	PrefetchWaits bool
	// CooperativeEscapesCapture is true if a cooperative launch on a capturing stream runs at once.
	CooperativeEscapesCapture bool
}

// MemoryRules is the part of [Rules] about virtual memory and memory of other processes.
type MemoryRules struct {
	// DescriptorByAddress is true if an import takes a pointer to the descriptor.
	DescriptorByAddress bool
	// SettleBeforeClose is true if another process's memory must not be closed while a
	// finished command still holds it.
	SettleBeforeClose bool
	// QuarantineAddresses is true if a reservation's addresses must not be given out again
	// while a finished command still holds a mapping in it.
	QuarantineAddresses bool
	// Detach, if set, completes the library's close of such memory.
	Detach func(addr uintptr)

	// Lower is set if the library can report a mapping that it failed to make.
	// The rules after it need it too.
	Lower LowerRuntime
	// LeaksCreated and LeaksImported are true if the library never hands physical
	// memory of that origin back to the lower runtime.
	LeaksCreated, LeaksImported bool
	// AccessBelow is true if access is better set by the lower runtime.
	AccessBelow bool
}

// LowerRuntime is the runtime on which a library builds its virtual memory.
type LowerRuntime interface {
	// HandleAt returns the handle of the physical memory whose mapping starts at addr.
	// The reference to it stays the library's.
	HandleAt(addr uintptr) (handle uintptr, mapped bool)
	// Release gives up one reference to physical memory.
	Release(handle uintptr) error
	// SetAccess changes one device's access to a mapping and no other's. It does
	// nothing if it cannot tell which device has that address.
	SetAccess(pciAddress string, mapping driver.Span, access driver.Access) (found bool, err error)
}
