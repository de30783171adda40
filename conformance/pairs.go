package conformance

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/ur"
)

// pair is one direction between two devices: from works on the memory of to.
type pair struct {
	from, to *ur.Device
	ur.PeerInfo
}

func (p pair) String() string { return fmt.Sprintf("%v on the memory of %v", p.from, p.to) }

// pairs lists every ordered pair of the context's devices. A device without
// CapabilityUSMP2P has no access to any peer.
func (r *rig) pairs() (pairs []pair) {
	GinkgoHelper()
	for _, from := range r.devices {
		for _, to := range r.devices {
			if from != to {
				pairs = append(pairs, newPair(from, to))
			}
		}
	}
	return pairs
}

func newPair(from, to *ur.Device) pair {
	GinkgoHelper()
	p := pair{from: from, to: to}
	if from.Supports(ur.CapabilityUSMP2P) {
		p.PeerInfo = must(from.PeerInfo(to))
	}
	return p
}

// eachPair runs check on every ordered pair, and names the pair if it fails.
func (r *rig) eachPair(check func(pair)) {
	for _, p := range r.pairs() {
		By(p.String())
		check(p)
	}
}

// eachLink runs check on every pair with access. The others must refuse to enable it.
func (r *rig) eachLink(check func(pair)) {
	r.need(ur.CapabilityUSMP2P)
	r.eachPair(func(p pair) {
		if p.Access {
			check(p)
		} else {
			Expect(r.tryEnable(p)).To(MatchError(ur.ErrPeerAccessUnsupported))
		}
	})
}

// tryEnable enables a link until disable or the clean-up.
func (r *rig) tryEnable(p pair) error {
	err := p.from.EnablePeerAccess(p.to)
	if err == nil {
		r.later(func() error { return p.from.DisablePeerAccess(p.to) }, ur.ErrPeerAccessNotEnabled, ur.ErrInvalidDevice)
	}
	return err
}

func (r *rig) enable(p pair) {
	GinkgoHelper()
	Expect(r.tryEnable(p)).To(Succeed())
}

func (r *rig) disable(p pair) {
	GinkgoHelper()
	Expect(p.from.DisablePeerAccess(p.to)).To(Succeed())
}

// onPair makes a context of the devices of a pair that another runtime found.
func (l *lease) onPair(p pair) (*rig, pair) {
	GinkgoHelper()
	p.from, p.to = l.device(p.from), l.device(p.to)
	return l.on(p.from, p.to), p
}

// expectRoute checks the route that a pair's copies take in both directions, that
// they arrive, and that the direct route is refused where it is not the one taken.
func (r *rig) expectRoute(p pair, want ur.Route) {
	GinkgoHelper()
	q := r.queueOf[p.from]
	near, far := r.buffer(ur.MemoryDevice, p.from, 1024), r.buffer(ur.MemoryDevice, p.to, 1024)
	for _, ends := range [][2]buffer{{near, far}, {far, near}} {
		dst, src := ends[0], ends[1]
		Expect(q.Route(dst.Memory, src.Memory)).To(Equal(want), "%v", p)
		r.checkCopies(q, dst, src, []extent{{1, 2, 1001}}, q.Copy)
		if want == ur.RouteStaged {
			Expect(q.CopyVia(ur.RouteDirect, dst.Memory, src.Memory)).To(MatchError(ur.ErrPeerAccessNotEnabled), "%v", p)
		}
	}
}
