package gpu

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
