package logical

import (
	"errors"
	"slices"
	"sync"

	"github.com/urgo-project/urgo/ur/driver"
)

// links has the peer access that the logical devices of one GPU have enabled. Within the GPU that
// needs nothing of the driver. Towards another GPU the real link stays open while any of them uses it.
type links struct {
	mu       sync.Mutex
	enabled  []link
	borrowed map[*gpu]bool // other code has opened the real link, so it is not ours to close
}

type link struct{ from, to *device }

func (l *links) reach(other *gpu) bool {
	return slices.ContainsFunc(l.enabled, func(k link) bool { return k.to.gpu == other })
}

func (d *device) PeerInfo(other driver.Device) (driver.PeerInfo, error) {
	switch peer := other.(*device); {
	case peer.gpu == d.gpu:
		return driver.PeerInfo{Access: true, Atomics: true}, nil
	case !slices.Contains(d.gpu.whole.Info().Capabilities, driver.CapabilityUSMP2P):
		return driver.PeerInfo{}, nil
	default:
		return d.gpu.whole.PeerInfo(peer.gpu.whole)
	}
}

func (d *device) EnablePeerAccess(other driver.Device) error {
	peer, l := other.(*device), &d.gpu.links
	l.mu.Lock()
	defer l.mu.Unlock()
	if slices.Contains(l.enabled, link{d, peer}) {
		return driver.ErrPeerAccessAlreadyEnabled
	}
	if peer.gpu != d.gpu && (!l.reach(peer.gpu) || l.borrowed[peer.gpu]) {
		err := d.gpu.whole.EnablePeerAccess(peer.gpu.whole)
		borrowed := errors.Is(err, driver.ErrPeerAccessAlreadyEnabled)
		if err != nil && !borrowed {
			return err
		}
		if l.borrowed == nil {
			l.borrowed = map[*gpu]bool{}
		}
		l.borrowed[peer.gpu] = borrowed
	}
	l.enabled = append(l.enabled, link{d, peer})
	return nil
}

func (d *device) DisablePeerAccess(other driver.Device) error {
	peer, l := other.(*device), &d.gpu.links
	l.mu.Lock()
	defer l.mu.Unlock()
	at := slices.Index(l.enabled, link{d, peer})
	if at < 0 {
		return driver.ErrPeerAccessNotEnabled
	}
	l.enabled = slices.Delete(l.enabled, at, at+1)
	if peer.gpu == d.gpu || l.reach(peer.gpu) || l.borrowed[peer.gpu] {
		return nil
	}
	return d.gpu.whole.DisablePeerAccess(peer.gpu.whole)
}
