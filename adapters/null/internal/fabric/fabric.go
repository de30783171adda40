// Package fabric connects simulated devices to memory. It decides what each device
// may touch, and does to the data whatever the link on the way does.
package fabric

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/urgo-project/urgo/adapters/null/internal/space"
	"github.com/urgo-project/urgo/adapters/null/internal/stream"
	"github.com/urgo-project/urgo/adapters/null/internal/topology"
	"github.com/urgo-project/urgo/ur/driver"
)

// Fabric is the links of a machine. Its methods are safe for concurrent use.
type Fabric struct {
	space    *space.Space
	names    []string
	links    [][]link  // by from, then to
	inbound  []inbound // by device
	maxPeers int

	hostSpeeds                  []int              // by device
	sharedByPeers, sharedByHost *stream.Bottleneck // nil for no limit

	mu    sync.Mutex
	peers []int // how many links each device has enabled
}

type link struct {
	topology.Link
	speed    int // on the simulated clock
	from, to string
	inbound  *inbound // of to
	enabled  atomic.Bool

	mu        sync.Mutex
	busyUntil time.Time
}

func (l *link) String() string { return fmt.Sprintf("from %s to %s", l.from, l.to) }

// New connects the devices of t to s. Errors call the devices by the given names.
func New(t *topology.Topology, s *space.Space, names []string) *Fabric {
	n := len(t.Devices)
	f := &Fabric{space: s, names: names, links: make([][]link, n), inbound: make([]inbound, n), maxPeers: t.MaxPeers, peers: make([]int, n)}
	f.sharedByPeers, f.sharedByHost = stream.NewBottleneck(t.SharedPeerBandwidth), stream.NewBottleneck(t.SharedHostBandwidth)
	for from := range n {
		f.hostSpeeds = append(f.hostSpeeds, t.Devices[from].HostSpeed())
		f.links[from], f.inbound[from].rdma = make([]link, n), t.Devices[from].RDMAInfo()
		for to := range n {
			l := &f.links[from][to]
			l.Link = t.Links[topology.Pair{From: from, To: to}]
			l.from, l.to, l.inbound, l.speed = names[from], names[to], &f.inbound[to], l.Speed()
			if !t.Devices[from].Has(driver.CapabilityUSMP2P) || !t.Devices[to].Has(driver.CapabilityUSMP2P) {
				l.NoAccess = true
			}
		}
	}
	return f
}

// Info says what a link claims to do.
func (f *Fabric) Info(from, to int) driver.PeerInfo {
	l := &f.links[from][to]
	return driver.PeerInfo{Access: !l.NoAccess, Atomics: !l.NoAccess && !l.NoAtomics}
}

// Interconnect names the kind of a link, or returns "".
func (f *Fabric) Interconnect(from, to int) string { return string(f.links[from][to].Interconnect) }

// Enable opens the memory of to for from.
func (f *Fabric) Enable(from, to int) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	l := &f.links[from][to]
	switch {
	case l.NoAccess:
		return driver.Errorf(driver.ErrPeerAccessUnsupported, "there is no link %v", l)
	case l.enabled.Load():
		return driver.Errorf(driver.ErrPeerAccessAlreadyEnabled, "the link %v is enabled", l)
	case f.peers[from] >= f.maxPeers:
		return driver.Errorf(driver.ErrTooManyPeers, "%s is at its limit of %d", f.names[from], f.maxPeers)
	}
	l.enabled.Store(true)
	f.peers[from]++
	return nil
}

// Disable undoes Enable.
func (f *Fabric) Disable(from, to int) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if l := &f.links[from][to]; !l.enabled.Swap(false) {
		return driver.Errorf(driver.ErrPeerAccessNotEnabled, "the link %v is not enabled", l)
	}
	f.peers[from]--
	return nil
}

// Enabled counts the enabled links.
func (f *Fabric) Enabled() (links int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, n := range f.peers {
		links += n
	}
	return links
}

// link returns the link from one device to another, or nil if the two are the same.
func (f *Fabric) link(from, to int) *link {
	if from == to {
		return nil
	}
	return &f.links[from][to]
}
