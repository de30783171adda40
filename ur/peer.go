package ur

import (
	"cmp"
	"errors"
	"sync"

	"github.com/urgo-project/urgo/ur/driver"
)

// A link is one direction between two devices, the same for every runtime.
type link struct{ from, to driver.Device }

type linkState struct {
	runtimes int
	borrowed bool // other code enabled it, so it is not ours to disable
}

// links counts peer access for the whole process, because drivers do not. Its lock
// also orders the changes to Device.peers.
var links struct {
	sync.Mutex
	enabled map[link]linkState
}

// reaches reports whether the commands of d can use memory that lives on owner.
func (d *Device) reaches(owner *Device) bool {
	return owner == d || d.peers[owner.index].Load() != nil
}

func (d *Device) peerInfo(peer *Device) (PeerInfo, error) {
	impl, err := extension[driver.PeerDevice](d.impl)
	if err != nil || peer.platform != d.platform {
		return PeerInfo{}, err
	}
	return impl.PeerInfo(peer.impl)
}

// requirePath tests that d could be given access to the memory of peer.
func (d *Device) requirePath(peer *Device) error {
	if d.Supports(CapabilityUSMP2P) {
		if info, err := d.peerInfo(peer); err != nil || info.Access {
			return err
		}
	}
	return failf(ErrPeerAccessUnsupported, "%v has no path to the memory of %v", d, peer)
}

func (d *Device) enablePeerAccess(peer *Device) error {
	if err := d.requirePath(peer); err != nil {
		return err
	}
	return d.use(func() error {
		if err := peer.retain(); err != nil {
			return err
		}
		return d.connect(peer)
	})
}

func (d *Device) connect(peer *Device) error {
	impl, err := extension[driver.PeerDevice](d.impl)
	if err != nil {
		return err
	}
	links.Lock()
	defer links.Unlock()
	if d.reaches(peer) {
		return failf(ErrPeerAccessAlreadyEnabled, "from %v to %v", d, peer)
	}
	key := link{d.impl, peer.impl}
	state := links.enabled[key]
	// Other code can have disabled a link that was only borrowed.
	if state.runtimes == 0 || state.borrowed {
		err := impl.EnablePeerAccess(peer.impl)
		state.borrowed = errors.Is(err, ErrPeerAccessAlreadyEnabled)
		if err != nil && !state.borrowed {
			return err
		}
	}
	if links.enabled == nil {
		links.enabled = map[link]linkState{}
	}
	state.runtimes++
	links.enabled[key] = state
	peer.hardware.SetVisitor(d.hardware, true)
	d.peers[peer.index].Store(new(d.scope.runtime.stack()))
	return nil
}

func (d *Device) disablePeerAccess(peer *Device) error {
	if !d.reaches(peer) {
		return errNotEnabled(d, peer)
	}
	return d.use(func() error { return d.disconnect(peer) })
}

func (d *Device) disconnect(peer *Device) error {
	links.Lock()
	defer links.Unlock()
	if d.peers[peer.index].Swap(nil) == nil {
		return errNotEnabled(d, peer)
	}
	key := link{d.impl, peer.impl}
	state := links.enabled[key]
	state.runtimes--
	if state.runtimes > 0 {
		links.enabled[key] = state
		return nil
	}
	delete(links.enabled, key)
	peer.hardware.SetVisitor(d.hardware, false)
	if state.borrowed {
		return nil
	}
	return d.impl.(driver.PeerDevice).DisablePeerAccess(peer.impl)
}

func (d *Device) disablePeers() (err error) {
	for _, peer := range d.platform.devices {
		if peer != d && d.reaches(peer) {
			err = cmp.Or(err, d.blame(d.disconnect(peer)))
		}
	}
	return err
}

func errNotEnabled(from, to *Device) error {
	return failf(ErrPeerAccessNotEnabled, "from %v to %v", from, to)
}
