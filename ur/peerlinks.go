package ur

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// PeerLinks says what [Context.EnablePeerAccess] did for each ordered pair of the context's
// devices, sorted by From and then by To.
type PeerLinks []PeerLink

// PeerLink is the outcome for the access of one device to the memory of another.
type PeerLink struct {
	// From is the device whose kernels and copies use the memory of To.
	From, To *Device
	// Err is nil if the call enabled the access. Otherwise it matches [ErrPeerAccessAlreadyEnabled],
	// [ErrPeerAccessUnsupported] or [ErrTooManyPeers].
	Err error

	grant *string // the entry of From.peers that the call made
}

// Disable undoes the call, so finish the work that uses the links first. It leaves alone any
// access that other calls enabled, before or since, and a second Disable does nothing.
func (links PeerLinks) Disable() (err error) {
	for _, l := range links {
		if l.grant != nil && l.From.peers[l.To.index].Load() == l.grant {
			err = cmp.Or(err, l.From.DisablePeerAccess(l.To))
		}
	}
	return err
}

// String has a line for each link.
func (links PeerLinks) String() string {
	lines := make([]string, len(links))
	for i, l := range links {
		lines[i] = l.String()
	}
	return strings.Join(lines, "\n")
}

// String names the devices and the outcome, such as "cuda:0 to cuda:1: enabled".
func (l PeerLink) String() string {
	outcome := "enabled"
	if l.Err != nil {
		outcome = explain(l.Err).Result.Error()
	}
	return fmt.Sprintf("%v to %v: %s", l.From, l.To, outcome)
}

func (c *Context) enablePeerAccess() (PeerLinks, error) {
	var done PeerLinks
	for _, l := range neighboursFirst(c.devices) {
		l.Err = l.From.blame(l.From.enablePeerAccess(l.To))
		switch {
		case l.Err == nil:
			l.grant = l.From.peers[l.To.index].Load()
		case errors.Is(l.Err, ErrPeerAccessAlreadyEnabled), errors.Is(l.Err, ErrPeerAccessUnsupported), errors.Is(l.Err, ErrTooManyPeers):
		default:
			c.scope.runtime.report(done.Disable())
			return nil, l.Err
		}
		done = append(done, l)
	}
	slices.SortFunc(done, func(a, b PeerLink) int { return cmp.Or(a.From.index-b.From.index, a.To.index-b.To.index) })
	return done, nil
}

// neighboursFirst lists the ordered pairs by their distance in the ring of the devices. Under a
// limit of peers, each device then reaches those that a ring or a halo exchange needs.
func neighboursFirst(devices []*Device) (pairs PeerLinks) {
	n := len(devices)
	for distance := 1; distance <= n/2; distance++ {
		for i, d := range devices {
			pairs = append(pairs, PeerLink{From: d, To: devices[(i+distance)%n]})
			if 2*distance < n {
				pairs = append(pairs, PeerLink{From: d, To: devices[(i+n-distance)%n]})
			}
		}
	}
	return pairs
}
