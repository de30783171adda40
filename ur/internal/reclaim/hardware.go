package reclaim

import (
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/urgo-project/urgo/ur/driver"
	"github.com/urgo-project/urgo/ur/internal/stream"
)

// Hardware is one device as all the runtimes of the process share it. A logical device has one
// too, but its traffic and its visitors are those of its whole GPU: a free on any part of a GPU
// waits for the kernels of every part.
type Hardware struct {
	*stream.Traffic
	// whole is the GPU of a logical device, and otherwise the Hardware itself.
	whole *Hardware

	key hardwareKey
	// instant is set for a device that checks accesses. Its frees wait for no kernel, and it must
	// learn of them at once to catch a use after one.
	instant  bool
	runtimes int // guarded by the lock of process
	// visits has the peer access of other GPUs to this one. Their kernels hold up its frees too.
	visits atomic.Pointer[[]visit]

	memorySize  int
	sharedBytes atomic.Int64 // the shared memory that is charged to the device
}

// A hardwareKey finds the Hardware of a driver's device. It includes instant because splitting a
// device into logical ones ends its checks, and the two then need different treatment.
type hardwareKey struct {
	device  any
	instant bool
}

type visit struct{ from, to *Hardware }

// process has what runtimes share. Its lock is never held while another is taken.
var process = processTable{hardware: map[hardwareKey]*Hardware{}, reclaimers: map[*Reclaimer]bool{}}

type processTable struct {
	mu         sync.Mutex
	hardware   map[hardwareKey]*Hardware
	reclaimers map[*Reclaimer]bool
}

// Join returns the Hardware behind a driver's device, for a runtime to use until it calls Leave.
func Join(impl driver.Device, info driver.DeviceInfo) *Hardware {
	var whole *Hardware
	if logical, ok := impl.(driver.LogicalDevice); ok && info.Logical {
		if gpu := logical.Hardware(); gpu != nil {
			whole = join(gpu, info.ChecksAccess, gpu.Info().MemorySize, nil)
		}
	}
	return join(impl, info.ChecksAccess, info.MemorySize, whole)
}

func join(impl driver.Device, instant bool, memorySize int, whole *Hardware) *Hardware {
	key := hardwareKey{impl, instant}
	if !reflect.ValueOf(impl).Comparable() {
		key.device = new(int) // nothing tells which other runtime has the same device
	}
	process.mu.Lock()
	defer process.mu.Unlock()
	h := process.hardware[key]
	if h == nil {
		h = &Hardware{key: key, instant: instant, memorySize: memorySize, whole: whole}
		if whole == nil {
			h.whole, h.Traffic = h, new(stream.Traffic)
			h.visits.Store(new([]visit))
		} else {
			h.Traffic = whole.Traffic
		}
		process.hardware[key] = h
	}
	h.runtimes++
	return h
}

// Leave undoes Join.
func (h *Hardware) Leave() {
	if h.whole != h {
		defer h.whole.Leave()
	}
	process.mu.Lock()
	defer process.mu.Unlock()
	h.runtimes--
	if h.runtimes == 0 {
		delete(process.hardware, h.key)
	}
}

// SetVisitor notes whether another device has peer access to this one.
func (h *Hardware) SetVisitor(visitor *Hardware, enabled bool) {
	process.mu.Lock()
	defer process.mu.Unlock()
	this := visit{visitor, h}
	visits := slices.DeleteFunc(slices.Clone(*h.whole.visits.Load()), func(v visit) bool { return v == this })
	if enabled && visitor.whole != h.whole {
		visits = append(visits, this)
	}
	h.whole.visits.Store(&visits)
}

// ChargeShared counts the shared memory of every runtime against the device's own, and against
// that of a logical device's GPU. A driver would not refuse more, but it can hang the GPU.
func (h *Hardware) ChargeShared(size int, oversubscribe bool) error {
	for {
		used := h.sharedBytes.Load()
		if !oversubscribe && int64(size) > int64(h.memorySize)-used {
			return driver.Errorf(driver.ErrOutOfDeviceMemory,
				"%d bytes of shared memory beside %d exceed the device's %d, which takes AllocOversubscribe", size, used, h.memorySize)
		}
		if h.sharedBytes.CompareAndSwap(used, used+int64(size)) {
			break
		}
	}
	if h.whole == h {
		return nil
	}
	err := h.whole.ChargeShared(size, oversubscribe)
	if err != nil {
		h.sharedBytes.Add(-int64(size))
	}
	return err
}

// RefundShared undoes ChargeShared.
func (h *Hardware) RefundShared(size int) {
	h.sharedBytes.Add(-int64(size))
	if h.whole != h {
		h.whole.RefundShared(size)
	}
}

func (t *processTable) addReclaimer(r *Reclaimer) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.reclaimers[r] = true
}

func (t *processTable) removeReclaimer(r *Reclaimer) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.reclaimers, r)
}

// reclaimersAt lists the reclaimers, of any runtime, whose platform has a device of the place.
func (t *processTable) reclaimersAt(p Place) (found []*Reclaimer) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for r := range t.reclaimers {
		if r.place.overlaps(p) {
			found = append(found, r)
		}
	}
	return found
}

// Place lists the GPUs that must be idle before something goes back to a driver: the owner of device
// memory, or a whole platform for host memory. A logical device counts as its whole GPU.
type Place []*Hardware

// With returns the place with a device's GPU in it.
func (p Place) With(device *Hardware) Place {
	if slices.Contains(p, device.whole) {
		return p
	}
	return append(slices.Clip(p), device.whole)
}

func (p Place) overlaps(other Place) bool {
	return slices.ContainsFunc(p, func(h *Hardware) bool { return slices.Contains(other, h) })
}

func (p Place) instant() bool { return len(p) == 0 || p[0].instant }

// blockers lists the devices whose kernels would hold up a release at the place.
func (p Place) blockers() Place {
	switch {
	case p.instant():
		return nil
	case len(p) == 1:
		for _, v := range *p[0].visits.Load() {
			p = p.With(v.from)
		}
	}
	return p
}

// Idle reports whether a release at the place is certain to find no work that urgo can see.
func (p Place) Idle() bool {
	return !slices.ContainsFunc(p.blockers(), func(h *Hardware) bool { return !h.Idle() })
}

func (p Place) seemsIdle(since time.Time) bool {
	return !slices.ContainsFunc(p.blockers(), func(h *Hardware) bool { return !h.SeemsIdle(since) })
}

// pause holds new commands back on the blockers. Resume may be called any number of times.
func (p Place) pause() (resume func()) {
	paused := p.blockers()
	for _, h := range paused {
		h.Pause()
	}
	return sync.OnceFunc(func() {
		for _, h := range paused {
			h.Resume()
		}
	})
}

// maxHold ends the pause around a release that blocks after all, behind other code's kernel.
// That kernel might be waiting for a command that the pause holds back.
const maxHold = time.Second

// whileIdle runs call unless the place is busy, and lets no command start in between.
func (p Place) whileIdle(call func()) bool {
	if !p.instant() {
		resume := p.pause()
		defer resume()
		if slices.ContainsFunc(p.blockers(), (*Hardware).Busy) {
			return false
		}
		defer time.AfterFunc(maxHold, resume).Stop()
	}
	call()
	return true
}

// work returns the unfinished work of every runtime on the place's devices.
func (p Place) work() (f stream.Fence) {
	for _, h := range p {
		f.Add(h.Streams()...)
	}
	return f
}
