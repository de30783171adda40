package linkcheck

import (
	"context"
	"fmt"
	"slices"

	"github.com/urgo-project/urgo/cmd/urgo/internal/report"
)

// One fault can fail many links. This file moves the blame from those to the culprit.

// excuse withdraws the verdict of corrupt if a host link that carried the test data is corrupt too.
func (r *run) excuse(l *report.Link) {
	if l.Verdict != report.Corrupt || l.To == report.Host {
		return
	}
	for _, host := range r.report.HostLinks {
		if host.Verdict == report.Corrupt && meet(host.Path, l.Path) {
			l.Finding = report.Finding{Verdict: report.Error, Detail: fmt.Sprintf("it cannot be verified, as the link %s is corrupt", host.Name())}
			l.Checks, l.Directions, l.LikelyCauses = nil, report.Directions{}, nil
			return
		}
	}
}

// clearReverseLinks checks again the links that failed only through their reverse.
//
// HIP has the source's engine make a large copy, whichever device's queue it is on. So
// when device 0 copies from device 1, it is the writes of the link 1 -> 0 that carry it.
func (r *run) clearReverseLinks(ctx context.Context) {
	links := r.report.ByPath()
	for _, l := range r.report.Failures() {
		reverse := links[l.Reverse()]
		if reverse == nil || !onlyReadCopiesFailed(l) || reverse.Writes != l.Reads {
			continue
		}
		r.noReadCopies[l.Path] = true
		if again, known := r.check(ctx, l.Path); known {
			*l = again
		}
	}
}

// onlyReadCopiesFailed reports whether nothing but copies from the peer failed. A load must have
// passed too, which shows that the device's own reads are sound.
func onlyReadCopiesFailed(l *report.Link) bool {
	loadPassed := func(c report.Check) bool { return c.Mechanism == report.Load && c.Verdict == report.OK }
	loadFailed := func(c report.Check) bool { return c.Mechanism == report.Load && c.Verdict.Failed() }
	return l.Writes == report.OK && l.Reads.Failed() && slices.ContainsFunc(l.Checks, loadPassed) && !slices.ContainsFunc(l.Checks, loadFailed)
}

// A bundle is the direct peer links that one fault in a device can take down together.
// Staged links go through the host links, so they neither accuse it nor clear it.
type bundle struct {
	name string
	has  func(report.Path) bool
}

func bundles(d report.Endpoint) []bundle {
	return []bundle{
		{fmt.Sprint("of device ", d), func(p report.Path) bool { return p.Joins(d) }},
		{fmt.Sprint("from device ", d), func(p report.Path) bool { return p.From == d }},
		{fmt.Sprint("to device ", d), func(p report.Path) bool { return p.To == d }},
	}
}

// among returns those of the bundle's links that have a verdict.
func (b bundle) among(r *report.P2P) []*report.Link {
	return slices.DeleteFunc(r.All(), func(l *report.Link) bool { return l.IsHostLink() || !l.Access || !b.has(l.Path) })
}

// blameDevices names the culprit of each failed link that has one: a device whose host
// link failed, or one that failed with every peer although those work with each other.
func (r *run) blameDevices() {
	clears := func(l *report.Link) bool { return l.Verdict == report.OK || l.Culprit != nil || r.bystanders[l.Path] }
	for _, host := range r.report.HostLinks {
		if d := host.Devices()[0]; !clears(&host) {
			putDown(slices.DeleteFunc(r.report.Failures(), func(l *report.Link) bool { return !l.Joins(d) }), d, nil)
		}
	}
	if r.report.Interrupted { // the links that would clear a device may not have had their turn
		return
	}
	for _, device := range r.report.Devices {
		d := report.Endpoint(device.Index)
		for _, b := range bundles(d) {
			if links := b.among(r.report); !slices.ContainsFunc(links, clears) && r.soundPeers(d, links) >= 2 {
				putDown(links, d, []string{fmt.Sprintf(
					"Every direct link %s failed while others work, so the fault is in that device, its slot or its own bridges.", b.name)})
			}
		}
	}
}

// soundPeers counts the devices at the far ends of d's links that have a working direct link with a third.
func (r *run) soundPeers(d report.Endpoint, links []*report.Link) (count int) {
	for _, device := range r.report.Devices {
		peer := report.Endpoint(device.Index)
		linked := slices.ContainsFunc(links, func(l *report.Link) bool { return l.Joins(peer) })
		works := slices.ContainsFunc(r.report.Links, func(l report.Link) bool {
			return l.Joins(peer) && !l.Joins(d) && l.Access && l.Verdict == report.OK
		})
		if linked && works {
			count++
		}
	}
	return count
}

func putDown(links []*report.Link, d report.Endpoint, causes []string) {
	for _, l := range links {
		if l.Culprit == nil {
			l.Culprit, l.LikelyCauses = &d, slices.Concat(causes, l.LikelyCauses)
		}
	}
}
