// Package concern judges the speeds and routes of one run with no history: by comparing
// its links with each other, and with the limits that the user set.
package concern

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/urgo-project/urgo/cmd/urgo/internal/report"
	"github.com/urgo-project/urgo/ur/driver"
)

const (
	// farSlower is the share of its kind's speed under which a link is slow. A PCIe
	// link with half its lanes, or one generation behind, has a little over half.
	farSlower = 0.6
	// clearlySlower keeps noise from deciding between two routes that are about as fast.
	clearlySlower = 0.8
	// collapsed is the share of their speed alone under which busy links are congested.
	// Healthy servers lose half, as two GPUs commonly share the uplink of a PCIe switch.
	collapsed = 1.0 / 3
)

// Policy says what the user demands of a machine. The zero Policy demands nothing.
type Policy struct {
	// FailOn holds the optional concerns that fail the run.
	FailOn []report.ConcernKind
	// MinSpeed and MinHostSpeed are the least GB/s of a peer link and of a host link.
	MinSpeed, MinHostSpeed float64
	// Devices is how many devices the run must have, or 0 for any number.
	Devices int
}

// Find returns the concerns of a run.
func (p Policy) Find(r *report.P2P) []report.Concern {
	f := &finder{Policy: p, run: r}
	f.links = slices.DeleteFunc(r.All(), func(l *report.Link) bool { return l.Verdict != report.OK })
	f.usualNVLinks = usualNVLinks(f.links)
	f.deviceCount()
	f.belowMinimum()
	f.neighboursWithoutAccess()
	f.isolated()
	f.slow("copies", func(l *report.Link) *report.Stat { return l.Bandwidth })
	if !r.Simulated { // whose kernels run at whatever speed the host has to spare
		f.slow("loads", func(l *report.Link) *report.Stat { return l.Loads })
		f.slow("stores", func(l *report.Link) *report.Stat { return l.Stores })
	}
	f.slowerThanStaged()
	f.congested()
	return f.found
}

type finder struct {
	Policy
	run *report.P2P
	// links holds those that are OK. The others have no speeds, and already fail the run.
	links []*report.Link
	// usualNVLinks is how many NVLinks join most of the pairs that have any, or 0.
	usualNVLinks int
	found        []report.Concern
}

func (f *finder) add(kind report.ConcernKind, links []report.Path, format string, args ...any) {
	fails := slices.Contains(f.FailOn, kind) || !slices.Contains(report.OptionalConcerns(), kind)
	f.found = append(f.found, report.Concern{Kind: kind, Links: links, Fails: fails, Detail: fmt.Sprintf(format, args...)})
}

func only(l *report.Link) []report.Path { return []report.Path{l.Path} }

func (f *finder) deviceCount() {
	if found := len(f.run.Devices); f.Devices != 0 && found != f.Devices {
		f.add(report.DeviceCount, nil, "Expected %s, but found %d", report.Count(f.Devices, "device"), found)
	}
}

func (f *finder) belowMinimum() {
	for _, l := range f.links {
		least := f.MinSpeed
		if l.IsHostLink() {
			least = f.MinHostSpeed
		}
		if l.GBPerS < least {
			f.add(report.BelowMinimum, only(l), "%s GB/s is below the minimum of %s", report.Number(l.GBPerS), report.Number(least))
		}
	}
}

func (f *finder) neighboursWithoutAccess() {
	for _, l := range f.links {
		if !l.Access && onFabric(l) {
			f.add(report.NoAccess, only(l), "the devices are joined by %s, but have no peer access", l.Interconnect)
		}
	}
}

func onFabric(l *report.Link) bool {
	return nvLinks(l) > 0 || strings.HasPrefix(l.Interconnect, "XGMI")
}

// isolated finds a device that has lost all its NVLinks or xGMI links. What is left of its
// links is labelled PCIe and is as fast as PCIe should be, so nothing else would show it.
func (f *finder) isolated() {
	// One bridged pair beside a third device is a common build.
	const leastOthers = 3
	if len(f.run.Devices) <= leastOthers {
		return
	}
	for _, device := range f.run.Devices {
		var own []report.Path
		apart := true
		for _, l := range f.run.Links {
			joined := l.Joins(report.Endpoint(device.Index))
			if joined {
				own = append(own, l.Path)
			}
			apart = apart && joined != onFabric(&l) && f.model(l.From) == f.model(l.To)
		}
		if apart && !f.run.Interrupted {
			f.add(report.Isolated, own, "device %d has no NVLink or xGMI link, although those join all the others", device.Index)
		}
	}
}

// A kind is what links share that should be about equally fast.
type kind struct {
	// from and to are the models of the devices, or "host".
	from, to     string
	route        driver.Route
	interconnect string
	// atomics tells NVLink and xGMI from PCIe where the interconnect is unknown.
	atomics, logical bool
}

// model returns what devices share that should be equally fast.
func (f *finder) model(e report.Endpoint) string {
	switch d := f.run.Device(e); {
	case e == report.Host:
		return e.String()
	case f.run.Simulated || f.run.Logical: // whose names each have their own number
		return d.Architecture
	default:
		return d.Name
	}
}

func (f *finder) kindOf(l *report.Link) kind {
	k := kind{from: f.model(l.From), to: f.model(l.To), route: l.Route, logical: l.Logical}
	if l.Route == driver.RouteDirect {
		k.interconnect, k.atomics = l.Interconnect, l.Atomics
		// A GPU that has lost NVLinks is labelled with fewer, which must not excuse it.
		if n := nvLinks(l); n > 0 && n < f.usualNVLinks {
			k.interconnect = fmt.Sprint("NV", f.usualNVLinks)
		}
	}
	return k
}

// nvLinks reads the number in a label such as NV18. It is 0 for another kind of link.
func nvLinks(l *report.Link) int {
	n, _ := strconv.Atoi(strings.TrimPrefix(l.Interconnect, "NV"))
	return n
}

// usualNVLinks returns the number of NVLinks that more than half of the joined pairs have. A mere
// plurality would not do, since some machines mix two widths evenly by design.
func usualNVLinks(links []*report.Link) int {
	counts, all := map[int]int{}, 0
	for _, l := range links {
		if n := nvLinks(l); n > 0 {
			counts[n]++
			all++
		}
	}
	for n, count := range counts {
		if 2*count > all {
			return n
		}
	}
	return 0
}

// slow holds each link against the upper quartile of its kind. The median would not do:
// among three devices, one bad one slows four links of six.
func (f *finder) slow(traffic string, speed func(*report.Link) *report.Stat) {
	measured := slices.DeleteFunc(slices.Clone(f.links), func(l *report.Link) bool { return speed(l) == nil })
	speeds := map[kind][]float64{}
	for _, l := range measured {
		speeds[f.kindOf(l)] = append(speeds[f.kindOf(l)], speed(l).Median)
	}
	for _, all := range speeds {
		slices.Sort(all)
	}
	for _, l := range measured {
		all := speeds[f.kindOf(l)]
		if own, usual := speed(l).Median, all[len(all)*3/4]; own < usual*farSlower {
			f.add(report.Slow, only(l), "its %s reach %s GB/s, where others of its kind reach %s", traffic, report.Number(own), report.Number(usual))
		}
	}
}

func (f *finder) slowerThanStaged() {
	for _, l := range f.links {
		if l.Route == driver.RouteDirect && l.Staged != nil && l.GBPerS < l.Staged.Median*clearlySlower {
			f.add(report.SlowerThanStaged, only(l), "the direct route reaches %s GB/s, and the one through the host %s",
				report.Number(l.GBPerS), report.Number(l.Staged.Median))
		}
	}
}

// congested judges all the peer links from one device together. They share its copy engines,
// and behind a switch its one port, so they need only be as fast as if they took turns.
func (f *finder) congested() {
	var ports [][]*report.Link
	places := map[report.Path]int{}
	for _, l := range f.links {
		if l.AtOnce == nil {
			continue
		}
		port := l.Path
		if !l.IsHostLink() {
			port.To = l.From
		}
		if _, seen := places[port]; !seen {
			places[port], ports = len(ports), append(ports, nil)
		}
		ports[places[port]] = append(ports[places[port]], l)
	}
	for _, links := range ports {
		// Each link moved the same bytes, so these are the times for 1 GB on each.
		var inTurn, atOnce float64
		var paths []report.Path
		for _, l := range links {
			inTurn, atOnce, paths = inTurn+1/l.GBPerS, max(atOnce, 1/l.AtOnce.Median), append(paths, l.Path)
		}
		if total := float64(len(links)); total/atOnce < total/inTurn*collapsed {
			f.add(report.Congested, paths, "%s GB/s in all while every link is busy, against %s for one link at a time",
				report.Number(total/atOnce), report.Number(total/inTurn))
		}
	}
}
