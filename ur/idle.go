package ur

import "time"

// Memory stops waiting for an idle moment only when much of it has waited for long,
// so that a device that is always busy still gets it back.
const (
	maxOwed  = 256 << 20
	patience = time.Second
	// leastOwed is what the smallest release counts for, which bounds their number.
	leastOwed = 64 << 10
)

// whenIdle runs a release that a GPU driver holds up until its kernels end, and
// every other thread's launches with it. So it prefers a moment when none is running.
func (p *Platform) whenIdle(size int, release func() error) error {
	idle := func() bool { return p.streams.fence().passed() }
	// A device that checks accesses must learn of a free at once, to catch a use after it.
	if p.devices[0].info.ChecksAccess || idle() {
		return release()
	}
	owed, deadline := int64(max(size, leastOwed)), time.Now().Add(patience)
	p.owed.Add(owed)
	ready := func() bool { return p.owed.Load() > maxOwed && time.Now().After(deadline) || idle() }
	p.returns.add(&p.runtime.handle, ready, func() error {
		defer p.owed.Add(-owed)
		return release()
	})
	return nil
}
