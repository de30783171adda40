package concern

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/cmd/urgo/internal/report"
	"github.com/urgo-project/urgo/ur/driver"
)

func stat(x float64) *report.Stat { return report.NewStat([]float64{x}) }

func setSpeed(l *report.Link, x float64) { l.GBPerS, l.Bandwidth = x, stat(x) }

// machine has peer links of 100 GB/s and host links of 50, until edit changes them.
func machine(devices int, edit func(*report.Link)) *report.P2P {
	r := &report.P2P{}
	for i := range devices {
		r.Devices = append(r.Devices, report.Device{Index: i, Name: "H200"})
	}
	for _, p := range r.Paths() {
		l := report.Link{Path: p, Access: true, Route: driver.RouteDirect, Finding: report.Finding{Verdict: report.OK}}
		setSpeed(&l, 50)
		if !p.IsHostLink() {
			setSpeed(&l, 100)
			l.Atomics, l.Staged = true, stat(25)
		}
		edit(&l)
		r.Add(l)
	}
	return r
}

// on edits the peer links or host links that have one of the names, such as "0 -> 1".
func on(edit func(*report.Link), names ...string) func(*report.Link) {
	return func(l *report.Link) {
		for _, name := range names {
			if l.Name() == name {
				edit(l)
			}
		}
	}
}

func at(x float64) func(*report.Link) { return func(l *report.Link) { setSpeed(l, x) } }

func peers(edit func(*report.Link)) func(*report.Link) {
	return func(l *report.Link) {
		if !l.IsHostLink() {
			edit(l)
		}
	}
}

func stage(l *report.Link) {
	l.Access, l.Atomics, l.Route = false, false, driver.RouteStaged
	setSpeed(l, 25)
}

func offFabric(d report.Endpoint) func(*report.Link) {
	return func(l *report.Link) {
		l.Interconnect = "NV18"
		if l.Joins(d) {
			l.Interconnect = "SYS"
			setSpeed(l, 22)
		}
	}
}

func summary(concerns []report.Concern) string {
	var all []string
	for _, c := range concerns {
		var links []string
		for _, p := range c.Links {
			links = append(links, fmt.Sprint(p.From, ">", p.To))
		}
		all = append(all, strings.TrimSpace(string(c.Kind)+" "+strings.Join(links, ",")))
	}
	return strings.Join(all, "; ")
}

func TestWhatIsAConcern(t *testing.T) {
	g := NewWithT(t)
	for name, c := range map[string]struct {
		run  *report.P2P
		want string
	}{
		"healthy":              {machine(4, func(*report.Link) {}), ""},
		"a little slower":      {machine(4, on(at(70), "0 -> 1")), ""},
		"one of two":           {machine(2, on(at(30), "1 -> 0")), "slow 1>0"},
		"and beaten by staged": {machine(4, on(at(2), "0 -> 1")), "slow 0>1; slower-than-staged 0>1"},
		"all beaten by staged": {machine(2, peers(at(2))), "slower-than-staged 0>1; slower-than-staged 1>0"},
		"most links of three":  {machine(3, on(at(30), "0 -> 1", "1 -> 0", "0 -> 2", "2 -> 0")), "slow 0>1; slow 0>2; slow 1>0; slow 2>0"},
		"half the lanes":       {machine(2, on(at(26), "host -> 1")), "slow host>1"},
		"a staged link":        {machine(3, on(stage, "0 -> 1")), ""},
		"slow kernels": {machine(2, peers(func(l *report.Link) {
			l.Loads, l.Stores = stat(90), stat(90-80*float64(l.From))
		})), "slow 1>0"},
		"PCIe beside NVLink, unlabelled": {machine(3, on(func(l *report.Link) { l.Atomics = false; setSpeed(l, 24) }, "0 -> 1")), ""},
		"two widths by design": {machine(4, peers(func(l *report.Link) {
			l.Interconnect = "NV2"
			if l.From < l.To {
				l.Interconnect = "NV1"
				setSpeed(l, 50)
			}
		})), ""},
		"a pair that lost NVLinks": {machine(3, peers(func(l *report.Link) {
			l.Interconnect = "NV18"
			if l.Name() == "0 -> 1" {
				l.Interconnect = "NV6"
				setSpeed(l, 33)
			}
		})), "slow 0>1"},
		"neighbours without access": {machine(3, peers(func(l *report.Link) {
			stage(l)
			l.Interconnect = map[string]string{"0 -> 1": "NV4", "1 -> 0": "XGMI 50 GB/s", "0 -> 2": "SYS", "2 -> 0": "NODE"}[l.Name()]
		})), "no-access 0>1; no-access 1>0"},
		"all NVLinks of a device are down":                {machine(4, peers(offFabric(3))), "isolated 0>3,1>3,2>3,3>0,3>1,3>2"},
		"a bridged pair and a third":                      {machine(3, peers(offFabric(2))), ""},
		"a switch port shared by all of a device's links": {machine(5, peers(func(l *report.Link) { l.AtOnce = stat(25) })), ""},
		"a fast link beside slow ones": {machine(4, peers(func(l *report.Link) {
			l.AtOnce = stat(100)
			if l.From/2 != l.To/2 {
				l.Atomics, l.Staged, l.AtOnce = false, nil, stat(5)
				setSpeed(l, 10)
			}
		})), ""},
		"peer links collapse":        {machine(3, peers(func(l *report.Link) { l.AtOnce = stat(100 / (1 + 20*float64(l.From/2))) })), "congested 2>0,2>1"},
		"host links share an uplink": {machine(2, on(func(l *report.Link) { l.AtOnce = stat(25) }, "host -> 0", "host -> 1")), ""},
		"host links collapse":        {machine(2, on(func(l *report.Link) { l.AtOnce = stat(5) }, "host -> 0", "host -> 1")), "congested host>0; congested host>1"},
	} {
		for _, failOn := range [][]report.ConcernKind{nil, report.OptionalConcerns()} {
			found := Policy{FailOn: failOn}.Find(c.run)
			g.Expect(summary(found)).To(Equal(c.want), name)
			c.run.Concerns = found
			g.Expect(c.run.Passed()).To(Equal(failOn == nil || c.want == ""), "%v, %+v", name, failOn)
		}
	}
}

func TestAnotherModelIsAnotherKind(t *testing.T) {
	r := machine(2, on(at(12), "host -> 1", "1 -> host"))
	r.Devices[1].Name = "T4"
	NewWithT(t).Expect(summary(Policy{}.Find(r))).To(BeEmpty())
}

func TestLimitsAlwaysFail(t *testing.T) {
	g := NewWithT(t)
	r := machine(2, on(at(90), "0 -> 1"))
	for _, c := range []struct {
		Policy
		want string
	}{
		{Policy{MinSpeed: 90, MinHostSpeed: 50, Devices: 2}, ""},
		{Policy{MinSpeed: 91}, "below-minimum 0>1"},
		{Policy{MinHostSpeed: 51}, "below-minimum 0>host; below-minimum host>0; below-minimum 1>host; below-minimum host>1"},
		{Policy{Devices: 3}, "device-count"},
		{Policy{Devices: 1}, "device-count"},
	} {
		r.Concerns = c.Find(r)
		g.Expect(summary(r.Concerns)).To(Equal(c.want), "%+v, %+v", c.Policy, r.Concerns)
		g.Expect(r.Passed()).To(Equal(c.want == ""), "%+v, %+v", c.Policy, r.Concerns)
	}
}
