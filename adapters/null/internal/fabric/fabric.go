// Package fabric connects simulated devices to memory. It decides what each device
// may touch, and does to the data whatever the link on the way does.
package fabric

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/urgo-project/urgo/adapters/null/internal/space"
	"github.com/urgo-project/urgo/adapters/null/internal/topology"
	"github.com/urgo-project/urgo/ur/driver"
)

// Fabric is the links of a machine. Its methods are safe for concurrent use.
type Fabric struct {
	space    *space.Space
	names    []string
	links    [][]link // by from, then to
	maxPeers int

	mu    sync.Mutex
	peers []int // how many links each device has enabled
}

type link struct {
	topology.Link
	enabled atomic.Bool
}

// New connects the devices of t to s. Errors call the devices by the given names.
func New(t *topology.Topology, s *space.Space, names []string) *Fabric {
	n := len(t.Devices)
	f := &Fabric{space: s, names: names, links: make([][]link, n), maxPeers: t.MaxPeers, peers: make([]int, n)}
	for from := range n {
		f.links[from] = make([]link, n)
		for to := range n {
			l := &f.links[from][to]
			l.Link = t.Links[topology.Pair{From: from, To: to}]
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

// Enable opens the memory of to for from.
func (f *Fabric) Enable(from, to int) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	l := &f.links[from][to]
	switch {
	case l.NoAccess:
		return driver.Errorf(driver.ErrPeerAccessUnsupported, "there is no link %s", f.between(from, to))
	case l.enabled.Load():
		return driver.Errorf(driver.ErrPeerAccessAlreadyEnabled, "the link %s is enabled", f.between(from, to))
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
	if !f.links[from][to].enabled.Swap(false) {
		return driver.Errorf(driver.ErrPeerAccessNotEnabled, "the link %s is not enabled", f.between(from, to))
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

func (f *Fabric) between(from, to int) string {
	return fmt.Sprintf("from %s to %s", f.names[from], f.names[to])
}
