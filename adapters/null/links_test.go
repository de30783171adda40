package null_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/null"
	"github.com/urgo-project/urgo/ur/driver"
)

func TestPeerAccessIsDirectionalAndCoversEarlierAndLaterMemory(t *testing.T) {
	r := newRig(t)
	own, before := r.alloc(0, 4, 0), r.alloc(1, 4, 1)
	r.fails(r.copy(0, own, before), driver.ErrPeerAccessNotEnabled, "null:0", "null:1")
	r.enable(0, 1)
	r.Expect(r.read(0, before)).To(Equal(repeated(1, 4)))
	r.Expect(r.read(0, r.alloc(1, 4, 2))).To(Equal(repeated(2, 4)))
	r.fails(r.launch(1, "move", before, own), driver.ErrDeviceFault, `from null:1 "GPU 1 (simulated)" to null:0 "GPU 0 (simulated)" is not enabled`)
	r.ok(r.devices[0].DisablePeerAccess(r.devices[1]))
	r.fails(r.copy(0, own, before), driver.ErrPeerAccessNotEnabled)
}

func TestEachMisuseOfALinkHasItsOwnError(t *testing.T) {
	r := newRig(t, null.MaxPeers(1), null.NoAccess(0, 3), null.NoAtomics(0, 2))
	d := r.devices
	r.fails(d[0].EnablePeerAccess(d[3]), driver.ErrPeerAccessUnsupported)
	r.fails(d[0].DisablePeerAccess(d[1]), driver.ErrPeerAccessNotEnabled)
	r.enable(0, 1)
	r.fails(d[0].EnablePeerAccess(d[1]), driver.ErrPeerAccessAlreadyEnabled)
	r.fails(d[0].EnablePeerAccess(d[2]), driver.ErrTooManyPeers)
	r.enable(3, 0)
	r.ok(d[0].DisablePeerAccess(d[1]))
	r.enable(0, 2)
	x := r.alloc(2, 4, 0)
	r.ok(r.launch(0, "move", x, x))
	r.fails(r.launch(0, "bump", x, x), driver.ErrDeviceFault, "has no atomics")
}

// memoryOf returns a word of device 1, of one kind, that devices 0 and 1 can reach.
func (r *rig) memoryOf(kind null.Filter) driver.Span {
	if kind != null.InVirtual {
		return r.allocFor(1, driver.AllocRequest{Kind: driver.MemoryDevice, Size: 4, Pooled: kind == null.InPooled})
	}
	memory := r.reserve(1)
	r.mapNew(memory, 1, 0, 1)
	return part(memory, 0, 4)
}

// works reports whether one mechanism of device 0 does the right thing to peer.
func (r *rig) works(mechanism null.Filter, peer driver.Span) bool {
	own := r.alloc(0, 4, 1)
	paint(peer, 5)
	switch mechanism {
	case null.OnCopy:
		r.ok(r.copy(0, peer, own))
	case null.OnLoad:
		r.ok(r.launch(0, "move", own, peer))
		return only(own, 5) == 4
	case null.OnStore:
		r.ok(r.launch(0, "move", peer, own))
	default:
		r.ok(r.launch(0, "bump", peer, peer))
		return wordAt(peer) == 0x05050506
	}
	return only(peer, 1) == 4
}

func TestAFaultHitsExactlyWhatItIsLimitedTo(t *testing.T) {
	mechanisms := []null.Filter{null.OnCopy, null.OnLoad, null.OnStore, null.OnAtomics}
	kinds := []null.Filter{null.InPlain, null.InPooled, null.InVirtual}
	for _, c := range []struct {
		keys              string
		mechanisms, kinds []null.Filter
	}{
		{"", nil, nil},
		{"mechanism: copy", mechanisms[:1], nil},
		{"mechanism: load", mechanisms[1:2], nil},
		{"mechanism: store, memory: virtual", mechanisms[2:3], kinds[2:]},
		{"mechanism: [store, atomics], memory: plain", mechanisms[2:], kinds[:1]},
		{"memory: pooled", nil, kinds[1:2]},
	} {
		for _, fault := range []null.Fault{null.Corrupt, null.Drop} {
			t.Run(fmt.Sprint(fault, " ", c.keys), func(t *testing.T) {
				for _, option := range []null.Option{
					null.LinkFault(0, 1, fault, slices.Concat(c.mechanisms, c.kinds)...),
					topologyFile(t, fmt.Sprintf("links: [{from: 0, to: 1, fault: %v, %s}]", fault, c.keys)),
				} {
					r := newRig(t, option)
					r.enable(0, 1)
					r.enable(1, 0)
					r.Expect(r.read(1, r.alloc(0, 4, 3))).To(Equal(repeated(3, 4)), "the reverse link is healthy")
					for _, kind := range kinds {
						peer := r.memoryOf(kind)
						for _, mechanism := range mechanisms {
							hit := (c.mechanisms == nil || slices.Contains(c.mechanisms, mechanism)) && (c.kinds == nil || slices.Contains(c.kinds, kind))
							r.Expect(r.works(mechanism, peer)).To(Equal(!hit), "mechanism %d, memory %d", mechanism, kind)
						}
					}
				}
			})
		}
	}
}

func TestCorruptionDoesNotUndoItselfOnTheWayBack(t *testing.T) {
	r := newRig(t, null.LinkFault(0, 1, null.Corrupt))
	r.enable(0, 1)
	peer := r.alloc(1, 4, 0)
	r.ok(r.queues[0].Fill(peer, 10, 1))
	r.Expect(r.read(0, peer)).To(Equal(repeated(12, 4)))
}

func TestALinkWithErrorsFaultsItsUser(t *testing.T) {
	r := newRig(t, null.LinkFault(0, 1, null.Error), null.LinkFault(2, 1, null.Error, null.OnLoad))
	r.enable(0, 1)
	r.enable(2, 1)
	peer := r.alloc(1, 4, 0)
	r.fails(r.copy(0, peer, r.alloc(0, 4, 1)), driver.ErrDeviceFault, "copy on null:0", "reported an error")
	r.fails(r.launch(2, "move", peer, peer), driver.ErrDeviceFault, "reported an error")
	r.Expect(r.read(1, peer)).To(Equal(repeated(0, 4)))
}

func TestTimedEventsSeeTheBandwidthWhateverTheLoad(t *testing.T) {
	const size = 1e6
	r := newRig(t, topologyFile(t, "links: [{from: 0, to: 1, bandwidth: 2 GB/s}]"))
	r.enable(0, 1)
	r.enable(1, 0)
	x, y := r.alloc(0, size, 0), r.alloc(1, size, 0)
	for device, want := range []time.Duration{500 * time.Microsecond, 10 * time.Microsecond} {
		q := r.queues[device]
		r.Eventually(func() (time.Duration, error) { // a long pause of the host counts too
			start := r.record(q, device)
			r.ok(q.Copy(y, x))
			end := r.record(q, device)
			r.ok(end.Wait(r.ctx))
			return end.Since(start)
		}, patience).Should(Equal(want))
	}
}

func TestQueuesShareTheBandwidthInRealTime(t *testing.T) {
	const size = 1e5
	r := newRig(t, null.Bandwidth(0, 1, 50*size))
	r.enable(0, 1)
	x, y, other := r.alloc(0, size, 1), r.alloc(1, 2*size, 0), r.newQueue(r.devices[0])
	began := time.Now()
	r.ok(other.Fill(part(y, size, 2*size), 1, 1))
	r.ok(r.copy(0, part(y, 0, size), x))
	r.ok(other.Finish(r.ctx))
	r.Expect(time.Since(began)).To(BeNumerically(">=", 40*time.Millisecond))
	r.Expect(only(y, 1)).To(Equal(y.Size))
}

func TestACopyOnASlowLinkCanBeCanceled(t *testing.T) {
	r := newRig(t, null.Bandwidth(0, 1, 100))
	r.enable(0, 1)
	q := r.queues[0]
	r.ok(q.Fill(r.alloc(1, 1e6, 0), 1, 1))
	brief, cancel := context.WithTimeout(r.ctx, 20*time.Millisecond)
	defer cancel()
	r.fails(q.Finish(brief), context.DeadlineExceeded)
	r.ok(q.Cancel())
	r.ok(q.Finish(r.ctx))
	r.ok(r.copy(0, r.alloc(1, 1, 0), r.alloc(0, 1, 0))) // not hours later, behind the canceled one
}
