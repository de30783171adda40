package ur

import (
	"cmp"
	"crypto/rand"
	"sync"

	"github.com/urgo-project/urgo/ur/driver"
)

// A processID tells processes apart where a PID cannot, as across containers.
type processID [16]byte

var thisProcess = sync.OnceValue(func() (id processID) {
	_, _ = rand.Read(id[:]) // it never fails
	return id
})

// exports finds this process's own exports again. Drivers refuse to open those.
var exports exportTable

type exportTable struct {
	mu     sync.Mutex
	latest uint64
	byID   map[uint64]*allocation
}

func (t *exportTable) add(a *allocation) uint64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byID == nil {
		t.byID = map[uint64]*allocation{}
	}
	if a.exportID == 0 {
		t.latest++
		a.exportID, t.byID[t.latest] = t.latest, a
	}
	return a.exportID
}

// hold returns an open allocation that the caller must release, or nil.
func (t *exportTable) hold(id uint64) *allocation {
	t.mu.Lock()
	defer t.mu.Unlock()
	if a := t.byID[id]; a != nil && a.life.enter(a.life.current()) {
		return a
	}
	return nil
}

func (t *exportTable) forget(a *allocation) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.byID, a.exportID)
}

// backing returns the driver's allocation that holds a, or nothing if this process
// did not make it.
func (a *allocation) backing() driver.Span {
	if a.block == nil {
		return a.origin.whole
	}
	base, size := a.block.Segment()
	return driver.Span{Addr: base, Size: size, Kind: a.kind}
}

// checkExport applies the rules that every kind of export has.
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
	case flags&ExportWithNeighbors == 0 && (m.of.origin == nil || !m.of.origin.private):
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
	header := ipcHeader{Owner: owner.info.UUID, Process: thisProcess(), Export: exports.add(m.of), Offset: uint64(m.Addr() - whole.Addr), Size: uint64(m.size)}
	return ipcTicket{header, owner.platform.adapter.info.Name, string(token)}.encode()
}

func (c *Context) openIPC(importer *Device, handle IPCHandle) (Memory, Attribution, error) {
	t, err := handle.decode()
	if err != nil {
		return Memory{}, 0, err
	}
	if ours := c.platform.adapter.info.Name; t.adapter != ours {
		return Memory{}, 0, argumentf("handle", ErrInvalidIPCHandle, "is of the adapter %q, not %q", t.adapter, ours)
	}
	if err := importer.require(CapabilityIPC); err != nil {
		return Memory{}, 0, err
	}
	opened, err := c.attach(importer, t)
	if err != nil {
		return Memory{}, 0, err
	}
	if t.Offset+t.Size > uint64(opened.whole.Size) {
		return Memory{}, 0, cmp.Or(argumentf("handle", ErrInvalidIPCHandle, "reaches past the end of its allocation"), opened.release())
	}
	source := &origin{borrowed: true, release: opened.release}
	m, err := (&allocation{home: opened.home, addr: opened.whole.Addr + uintptr(t.Offset), size: int(t.Size), kind: MemoryDevice, origin: source}).publish()
	return m, opened.attribution, err
}

// An attachment is one counted use of an exported allocation.
type attachment struct {
	whole       driver.Span
	home        *arena
	attribution Attribution
	release     func() error
}

func (c *Context) attach(importer *Device, t ipcTicket) (attachment, error) {
	if t.Process == thisProcess() {
		if alias, ok, err := c.alias(t); ok {
			return alias, err
		}
	}
	owner, attribution := c.platform.find(func(d *Device) bool { return d.info.UUID == t.Owner }), AttributedToOwner
	if owner == nil || t.Owner == (UUID{}) {
		owner, attribution = importer, AttributedToImporter
	}
	impl, err := feature[driver.IPCDevice](owner, CapabilityIPC)
	if err != nil {
		return attachment{}, err
	}
	home, err := c.homeOn(owner)
	if err != nil {
		return attachment{}, err
	}
	key := importKey{impl, t.Process, t.token}
	whole, err := imports.open(key)
	if err != nil {
		e := explain(owner.blame(err))
		e.Detail = "cannot open memory of the device " + t.Owner.String() + ": " + cmp.Or(e.Detail, e.Result.Error())
		return attachment{}, e
	}
	release := func() error {
		return c.platform.whenIdle(whole.Size, func() error { return owner.blame(imports.close(key)) })
	}
	return attachment{whole, home, attribution, release}, nil
}

// alias attaches to an export of this process, unless that is of another platform.
func (c *Context) alias(t ipcTicket) (alias attachment, ok bool, err error) {
	original := exports.hold(t.Export)
	if original == nil {
		return alias, true, argumentf("handle", ErrInvalidIPCHandle, "names memory that has been freed")
	}
	owner := c.platform.find(func(d *Device) bool { return d.impl == original.home.device.impl })
	if owner == nil {
		original.release()
		return alias, false, nil
	}
	home, err := c.homeOn(owner)
	if err != nil {
		original.release()
		return alias, true, err
	}
	return attachment{original.backing(), home, AttributedToOwner, original.close}, true, nil
}

// imports counts the opens of each allocation, because not every driver does.
var imports importTable

type importKey struct {
	device  driver.IPCDevice
	process processID
	token   string
}

type importTable struct {
	mu     sync.Mutex
	opened map[importKey]*imported
}

type imported struct {
	whole driver.Span
	users int
}

func (t *importTable) open(key importKey) (driver.Span, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.opened[key] == nil {
		whole, err := key.device.OpenMemory([]byte(key.token))
		if err != nil {
			return whole, err
		}
		if t.opened == nil {
			t.opened = map[importKey]*imported{}
		}
		t.opened[key] = &imported{whole: whole}
	}
	t.opened[key].users++
	return t.opened[key].whole, nil
}

func (t *importTable) close(key importKey) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	entry := t.opened[key]
	if entry.users--; entry.users > 0 {
		return nil
	}
	delete(t.opened, key)
	return key.device.CloseMemory(entry.whole)
}
