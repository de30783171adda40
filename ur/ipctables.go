package ur

import (
	"sync"

	"github.com/urgo-project/urgo/ur/driver"
)

// exports finds this process's own exports again. Drivers refuse to open those.
var exports exportTable

type exportTable struct {
	mu     sync.Mutex
	latest uint64
	byID   map[uint64]export
}

type export struct {
	*allocation
	token       string
	start, size uint64 // in the driver's allocation, which the token names
}

func (t *exportTable) add(a *allocation, token string) uint64 {
	whole, _ := a.holdWhole() // nothing, if a Free has just begun
	if whole.of != nil {
		defer whole.leave()
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byID == nil {
		t.byID = map[uint64]export{}
	}
	if a.exportID == 0 {
		t.latest++
		a.exportID, t.byID[t.latest] = t.latest, export{a, token, uint64(whole.addr - a.backing().Addr), uint64(whole.size)}
	}
	return a.exportID
}

// find looks for the export that a handle names by the driver's token alone. That is for a handle
// which was made from a vendor's, and so names no process. It returns 0 if there is none.
func (t *exportTable) find(handle ipcContents) uint64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	for id, e := range t.byID {
		if e.token == handle.token && handle.Offset-e.start < e.size {
			return id
		}
	}
	return 0
}

// hold holds the exported allocation with this number, which the caller must leave. It returns nil if
// that has been freed.
func (t *exportTable) hold(id uint64) *allocation {
	t.mu.Lock()
	defer t.mu.Unlock()
	if a := t.byID[id].allocation; a != nil && a.life.Hold(a.life.Current()) {
		return a
	}
	return nil
}

func (t *exportTable) remove(a *allocation) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.byID, a.exportID)
	a.exportID = 0
}

// imports counts the opens of each allocation, because not every driver does.
var imports importTable

type importKey struct {
	device  driver.IPCDevice
	process processID
	token   string
}

type importTable struct {
	mu      sync.Mutex
	entries map[importKey]*imported
}

// An imported is one allocation of another process. The driver's calls for it can block, so they
// are made under a lock of its own and not the table's.
type imported struct {
	users int // those who have it open or are opening it; guarded by the table's lock

	mu    sync.Mutex
	opens int
	whole driver.Span
}

// resolve finds the key under which to count an open. A handle that was made from a vendor's names no
// process, yet can be of the same allocation as one that does. Whichever of the two was opened first
// gives the key.
func (t *importTable) resolve(key importKey) importKey {
	t.mu.Lock()
	defer t.mu.Unlock()
	if unnamed := (importKey{device: key.device, token: key.token}); key != unnamed {
		if t.entries[unnamed] != nil {
			return unnamed
		}
		return key
	}
	for other := range t.entries {
		if other.device == key.device && other.token == key.token {
			return other
		}
	}
	return key
}

// change adds to the users of an entry, and returns the entry. One with no user is forgotten.
func (t *importTable) change(key importKey, users int) *imported {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.entries == nil {
		t.entries = map[importKey]*imported{}
	}
	entry := t.entries[key]
	if entry == nil {
		entry = &imported{}
		t.entries[key] = entry
	}
	entry.users += users
	if entry.users == 0 {
		delete(t.entries, key)
	}
	return entry
}

func (t *importTable) open(key importKey) (whole driver.Span, err error) {
	entry := t.change(key, 1)
	entry.mu.Lock()
	if entry.opens == 0 {
		entry.whole, err = key.device.OpenMemory([]byte(key.token))
	}
	if err == nil {
		entry.opens++
	}
	whole = entry.whole
	entry.mu.Unlock()
	if err != nil {
		t.change(key, -1)
	}
	return whole, err
}

func (t *importTable) close(key importKey) error {
	entry := t.change(key, 0)
	defer t.change(key, -1)
	entry.mu.Lock()
	defer entry.mu.Unlock()
	entry.opens--
	if entry.opens > 0 {
		return nil
	}
	return key.device.CloseMemory(entry.whole)
}
