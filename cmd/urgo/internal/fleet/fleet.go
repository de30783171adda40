// Package fleet finds the odd nodes among the saved reports of many that should be alike.
//
// It makes up a typical node, which has the most common devices and on each link the
// most common route and the median speed, and uses that as every node's baseline.
package fleet

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/urgo-project/urgo/cmd/urgo/internal/baseline"
	"github.com/urgo-project/urgo/cmd/urgo/internal/report"
	"github.com/urgo-project/urgo/ur/driver"
)

// A Node is the file of one machine: its report, or else why it has none.
type Node struct {
	File   string
	Report *report.P2P
	Err    error
}

// Compare judges each node. A link may be tolerance percent slower than the typical one.
func Compare(nodes []Node, tolerance float64) (*report.Fleet, error) {
	var (
		reports []*report.P2P
		errs    []error
	)
	for _, n := range nodes {
		errs = append(errs, n.Err)
		if n.Err == nil {
			reports = append(reports, n.Report)
		}
	}
	if len(reports) < 2 {
		return nil, errors.Join(append(errs, errors.New("a comparison needs at least two reports"))...)
	}
	usual := typical(reports)
	f := &report.Fleet{Schema: report.Schema, Tolerance: tolerance, Typical: models(usual.Report)}
	for _, n := range nodes {
		node := report.Node{File: n.File}
		if n.Err != nil {
			node.Reasons = strings.SplitN(n.Err.Error(), "\n", 2)[:1]
		} else {
			f.Simulated = f.Simulated || n.Report.Simulated
			node.Hostname, node.Reasons = n.Report.Hostname, oddities(usual, n.Report, tolerance)
		}
		node.Odd = len(node.Reasons) > 0
		f.Nodes = append(f.Nodes, node)
	}
	return f, nil
}

// commonest returns the items that share the most common key. Of keys that are equally
// common, the first wins.
func commonest[T any, K comparable](items []T, key func(T) K) (most []T) {
	groups := map[K][]T{}
	for _, item := range items {
		groups[key(item)] = append(groups[key(item)], item)
	}
	for _, item := range items {
		if group := groups[key(item)]; len(group) > len(most) {
			most = group
		}
	}
	return most
}

// models describes a node's devices, as "8 x NVIDIA H200".
func models(r *report.P2P) string {
	counts := map[string]int{}
	for _, d := range r.Devices {
		if r.Simulated { // whose names each have their own number
			d.Name = "simulated device"
		}
		counts[d.Name]++
	}
	var parts []string
	for name, count := range counts {
		parts = append(parts, fmt.Sprintf("%d x %s", count, name))
	}
	slices.Sort(parts)
	return strings.Join(parts, ", ")
}

func drivers(r *report.P2P) string {
	var versions []string
	for _, a := range r.Adapters {
		if a.Version != "" {
			versions = append(versions, a.Name+" "+a.Version)
		}
	}
	return strings.Join(versions, ", ")
}

func typical(reports []*report.P2P) *baseline.Baseline {
	// Nodes lose devices and do not gain them, so in a tie the larger is the usual one.
	reports = slices.SortedStableFunc(slices.Values(reports), func(a, b *report.P2P) int { return cmp.Compare(len(b.Devices), len(a.Devices)) })
	alike := commonest(commonest(reports, models), func(r *report.P2P) int { return r.Size })
	// Its first node lends the typical one its devices, and the others are matched with that.
	first := &baseline.Baseline{Report: alike[0]}
	samples := map[report.Path][]*report.Link{}
	for _, r := range alike {
		match := first.Match(r.Machine)
		for _, l := range r.All() {
			if same := match.Earlier(l.Path); same != nil && l.Verdict == report.OK {
				samples[same.Path] = append(samples[same.Path], l)
			}
		}
	}
	usual := &report.P2P{Size: alike[0].Size, Machine: alike[0].Machine}
	usual.Adapters, usual.Devices = commonest(alike, drivers)[0].Adapters, slices.Clone(usual.Devices)
	for i := range usual.Devices {
		usual.Devices[i].UUID = driver.UUID{} // which would name one node's device in another's reasons
	}
	for _, path := range usual.Paths() {
		if len(samples[path]) > 0 {
			usual.Add(typicalLink(path, samples[path]))
		}
	}
	return &baseline.Baseline{Report: usual}
}

// typicalLink settles ties in favour of the better link.
func typicalLink(path report.Path, links []*report.Link) report.Link {
	type abilities struct {
		route   driver.Route
		atomics bool
	}
	slices.SortStableFunc(links, func(a, b *report.Link) int { return cmp.Compare(b.GBPerS, a.GBPerS) })
	links = commonest(links, func(l *report.Link) abilities { return abilities{l.Route, l.Atomics} })
	median := *links[(len(links)-1)/2]
	median.Path = path
	return median
}
