package logical

import (
	"slices"
	"sync"

	"github.com/urgo-project/urgo/ur/driver"
)

// imports has the memory of other processes that is open on one GPU. The runtime counts opens for
// each device, and not every driver lets one GPU open the same memory twice.
type imports struct {
	mu   sync.Mutex // held across the driver's calls
	open []*imported
}

type imported struct {
	token  string
	memory driver.Span
	users  int
}

func (d *device) OpenMemory(token []byte) (driver.Span, error) {
	t := &d.gpu.imports
	t.mu.Lock()
	defer t.mu.Unlock()
	if at := slices.IndexFunc(t.open, func(i *imported) bool { return i.token == string(token) }); at >= 0 {
		t.open[at].users++
		return t.open[at].memory, nil
	}
	memory, err := d.gpu.whole.OpenMemory(token)
	if err == nil {
		t.open = append(t.open, &imported{string(token), memory, 1})
		regions.add(memory, d)
	}
	return memory, err
}

func (d *device) CloseMemory(memory driver.Span) error {
	t := &d.gpu.imports
	t.mu.Lock()
	defer t.mu.Unlock()
	at := slices.IndexFunc(t.open, func(i *imported) bool { return i.memory.Addr == memory.Addr })
	if at < 0 {
		return driver.Errorf(driver.ErrInvalidValue, "no memory of another process is open at %#x", memory.Addr)
	}
	t.open[at].users--
	if t.open[at].users > 0 {
		return nil
	}
	t.open = slices.Delete(t.open, at, at+1)
	regions.remove(memory.Addr)
	return d.gpu.whole.CloseMemory(memory)
}
