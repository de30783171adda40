package ur

import (
	"cmp"
	"crypto/rand"
	"sync"

	"github.com/urgo-project/urgo/ur/driver"
	"github.com/urgo-project/urgo/ur/internal/reclaim"
	"github.com/urgo-project/urgo/ur/internal/stream"
)

// Sharing memory with another process. An export is the driver's token for a whole allocation, wrapped
// in an IPCHandle with the owner and the part that is meant: see ipchandle.go. Opening one takes
// either of two ways. A handle of another process goes to the driver, once however often it is opened,
// which the table of imports counts. A handle of this very process, which drivers refuse, is found in
// the table of exports, and shares the original allocation.

// A processID tells processes apart where a PID cannot, as across containers.
type processID [16]byte

var thisProcess = sync.OnceValue(func() (id processID) {
	_, _ = rand.Read(id[:]) // it never fails
	return id
})

// checkExport says why memory cannot be exported, whether as an IPC handle or as a dma-buf.
func (m Memory) checkExport(flags ExportFlags) error {
	switch {
	case m.Kind() != MemoryDevice:
		return argumentf("memory", ErrInvalidMemObject, "is %v memory, not device memory", m.Kind())
	case m.size == 0:
		return argumentf("memory", ErrInvalidSize, "is empty")
	case m.reservation() != nil:
		return nil
	case m.of.backing().Size == 0:
		return argumentf("memory", ErrInvalidMemObject, "is imported, or a variable of a program")
	case flags&ExportWithNeighbors == 0 && !m.of.private:
		return argumentf("memory", ErrExposesNeighbors, "may share its pages; allocate it with AllocExportable, or accept that with ExportWithNeighbors")
	}
	return nil
}

func (m Memory) exportIPC(flags ExportFlags) (IPCHandle, error) {
	if m.reservation() != nil {
		return nil, argumentf("memory", ErrInvalidMemObject, "is a reservation; export its PhysicalMemory")
	}
	if err := m.checkExport(flags); err != nil {
		return nil, err
	}
	owner, whole := m.Device(), m.of.backing()
	impl, err := feature[driver.IPCDevice](owner, CapabilityIPC)
	if err != nil {
		return nil, err
	}
	token, err := impl.ExportMemory(whole)
	if err != nil {
		return nil, err
	}
	header := ipcHeader{Owner: owner.info.UUID, Process: thisProcess(), Export: exports.add(m.of, string(token)), Offset: uint64(m.Addr() - whole.Addr), Size: uint64(m.size)}
	return ipcContents{header, owner.platform.adapter.info.Name, string(token), false}.encode()
}

func (c *Context) openIPC(importer *Device, handle IPCHandle) (Memory, Attribution, error) {
	t, err := handle.decodeFor(c, false)
	if err != nil {
		return Memory{}, 0, err
	}
	if err := importer.require(CapabilityIPC); err != nil {
		return Memory{}, 0, err
	}
	opened, err := c.attach(importer, t)
	if err != nil {
		return Memory{}, 0, err
	}
	if t.Offset+t.Size > uint64(opened.whole.Size) {
		return Memory{}, 0, cmp.Or(argumentf("handle", ErrInvalidIPCHandle, "reaches past the end of its allocation"), c.reclaimer.ReleaseAfter(stream.Fence{}, opened.release))
	}
	span := driver.Span{Addr: opened.whole.Addr + uintptr(t.Offset), Size: int(t.Size), Kind: MemoryDevice}
	m, err := opened.home.openForeign(&foreign{span: span, borrowed: true, openedOn: opened.on, release: opened.release})
	return m, opened.attribution, err
}

// An attachment is one counted use of an exported allocation.
type attachment struct {
	whole       driver.Span
	home        *arena
	on          *Device // see foreign.openedOn
	attribution Attribution
	release     reclaim.Release
}

// attach opens the allocation that a handle names, and finds the device that it counts against.
func (c *Context) attach(importer *Device, t ipcContents) (attachment, error) {
	if t.Process == (processID{}) {
		t.Export = exports.find(t)
		if t.Export != 0 {
			t.Process = thisProcess()
		}
	}
	if t.Process == thisProcess() {
		if alias, ok, err := c.alias(t); ok {
			return alias, err
		}
	}
	owner, attribution := c.platform.find(func(d *Device) bool { return d.info.UUID == t.Owner }), AttributedToOwner
	if owner == nil || t.Owner == (UUID{}) {
		owner, attribution = importer, AttributedToImporter
	}
	opener := c.opener(importer, owner)
	impl, err := feature[driver.IPCDevice](opener, CapabilityIPC)
	if err == nil {
		err = opener.retain()
	}
	if err != nil {
		return attachment{}, err
	}
	key := imports.resolve(importKey{impl, t.Process, t.token})
	c.reclaimer.MakeRoom()
	whole, err := imports.open(key)
	if err != nil {
		e := explain(opener.blame(err))
		e.Detail = "cannot open memory of the device " + t.Owner.String() + ": " + cmp.Or(e.Detail, e.Result.Error())
		return attachment{}, e
	}
	release := reclaim.Release{Run: func() error { return opener.blame(imports.close(key)) }, Place: placeOf(opener), Bytes: whole.Size}
	opened := attachment{whole: whole, home: c.homeOn(owner), attribution: attribution, release: release}
	if opener != owner {
		opened.on = opener
	}
	return opened, nil
}

// opener chooses the device on which to open another process's memory. Only that device's kernels
// are sure to reach it. The importer is best, since opening on the owner takes a context there,
// which costs memory and which a GPU in exclusive mode refuses.
func (c *Context) opener(importer, owner *Device) *Device {
	// A program that has the owner in its context, and no link to it, can only mean to use it there.
	if importer != owner && (c.arena(owner) != nil && !importer.reaches(owner) || importer.requirePath(owner) != nil) {
		return owner
	}
	return importer
}

// alias opens an export of this very process, which a driver would refuse, by sharing the original
// allocation. It reports false if the memory is of another platform.
func (c *Context) alias(t ipcContents) (alias attachment, ok bool, err error) {
	original := exports.hold(t.Export)
	if original == nil {
		return alias, true, argumentf("handle", ErrInvalidIPCHandle, "names memory that has been freed")
	}
	owner := c.platform.find(func(d *Device) bool { return d.impl == original.where().device.impl })
	if owner == nil {
		original.leave()
		return alias, false, nil
	}
	if err := owner.retain(); err != nil {
		original.leave()
		return alias, true, err
	}
	return attachment{whole: original.backing(), home: c.homeOn(owner), attribution: AttributedToOwner, release: reclaim.Release{Run: original.close}}, true, nil
}
