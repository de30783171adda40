package baseline

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/cmd/urgo/internal/report"
	"github.com/urgo-project/urgo/ur/driver"
)

// node makes a machine of words such as "a1": the device with UUID a, or "-" for none, in slot 1.
func node(devices string) *report.P2P {
	r := &report.P2P{}
	r.Adapters = []report.Adapter{{Name: "cuda"}}
	for i, word := range strings.Fields(devices) {
		d := report.Device{Index: i, Name: "H200" + word[2:], Adapter: "cuda", PCIAddress: "0000:0" + word[1:2] + ":00.0"}
		if word[0] != '-' {
			d.UUID = driver.UUID{word[0]}
		}
		r.Devices = append(r.Devices, d)
	}
	for _, p := range r.Paths() {
		r.Add(ok(p.From, p.To, direct, 100))
	}
	return r
}

// counterparts gives the baseline's number for each device of the machine, or "-".
func counterparts(m *Match) (text string) {
	for _, d := range m.machine.Devices {
		if l := m.Earlier(report.Path{From: report.Endpoint(d.Index), To: host}); l != nil {
			text += l.From.String()
		} else {
			text += "-"
		}
	}
	return text
}

func missing(m *Match, r *report.P2P) (text string) {
	for _, d := range m.Compare(r, 20).Missing {
		text += fmt.Sprint(d.Index)
	}
	return text
}

func TestWhichDeviceStandsForWhich(t *testing.T) {
	g := NewWithT(t)
	for name, c := range map[string]struct{ then, now, counterparts, missing string }{
		"the same":                  {"a1 b2 c3", "a1 b2 c3", "012", ""},
		"swapped between slots":     {"a1 b2 c3", "b1 a2 c3", "102", ""},
		"one is gone":               {"a1 b2 c3", "a1 c3", "02", "1"},
		"one is left":               {"a1 b2 c3", "b2", "1", "02"},
		"one is replaced":           {"a1 b2 c3", "a1 x2 c3", "012", ""},
		"replaced by another model": {"a1 b2", "a1 x2NVL", "01", ""},
		"gone, and another added":   {"a1 b2", "a1 x5", "0-", "1"},
		"no UUIDs":                  {"-1 -2 -3", "-3 -1", "20", "1"},
		"one UUID for all":          {"x1 x2 x3", "x1 x3", "02", "1"},
		"UUIDs only now":            {"-1 -2", "a1 b2", "01", ""},
		"partitions of one GPU":     {"a1 a1 b2 b2", "a1 a1 b2", "012", "3"},
		"a twin":                    {"a1 b2 c3", "x3 y2 z1", "210", ""},
		"a twin that lost one":      {"a1 b2 c3", "x1 z3", "02", "1"},
		"a twin in other slots":     {"a1 b2 c3", "x2 y3 z4", "012", ""},
		"another model":             {"a1 b2", "x1NVL y2NVL", "--", "01"},
		"other slots, and one lost": {"a1 b2 c3", "x2 y7", "01", "2"},
		"a twin with one more":      {"a1 c3", "x1 y2 z3", "0-1", ""},
	} {
		now := node(c.now)
		m := (&Baseline{Report: node(c.then)}).Match(now.Machine)
		g.Expect(counterparts(m)).To(Equal(c.counterparts), name)
		g.Expect(missing(m, now)).To(Equal(c.missing), name)
		err := m.Covers(now.Machine)
		g.Expect(err == nil).To(Equal(strings.ContainsAny(c.counterparts, "012")), "%s: got %v", name, err)
	}
}

func TestDevicesThatWereLeftOutAreNotMissing(t *testing.T) {
	const cuda, container = "CUDA_VISIBLE_DEVICES=", "NVIDIA_VISIBLE_DEVICES="
	for _, c := range []struct {
		now, setting string
		chosen       []int
		missing      string
	}{
		{now: "a1 b2", missing: "23"},
		{now: "a1 b2", chosen: []int{0, 1}},
		{now: "a1 c3", chosen: []int{0, 1}, missing: "1"},
		{now: "a1 b2", setting: cuda + "0,1"},
		{now: "c3 d4", setting: cuda + "0, 1"}, // as a scheduler that renumbers sets it
		{now: "a1 b2 d4", setting: cuda + "0,1,2,3", missing: "2"},
		{now: "a1", setting: cuda + "0,3", missing: "3"},
		{now: "a1", setting: cuda + "GPU-61000000,GPU-63", missing: "2"},
		{now: "a1", setting: cuda + "6,7", missing: "123"},
		{now: "a1 b2", setting: container + "0,1"},
		{now: "a1 b2", setting: container + "all", missing: "23"},
		{now: "a1 b2", setting: cuda, missing: "23"},
		{now: "a1 b2", setting: "HIP_VISIBLE_DEVICES=0,1", missing: "23"},
	} {
		now := node(c.now)
		m := (&Baseline{Report: node("a1 b2 c3 d4")}).Match(now.Machine)
		m.Limit(Scope{
			Chosen: func(i int) bool { return c.chosen == nil || slices.Contains(c.chosen, i) },
			Getenv: func(name string) string {
				if value, set := strings.CutPrefix(c.setting, name+"="); set {
					return value
				}
				return ""
			},
		})
		NewWithT(t).Expect(missing(m, now)).To(Equal(c.missing), "%+v", c)
	}
}

func TestTheDevicesOfAnAdapterThatWasNotOpenedAreNotMissing(t *testing.T) {
	then, now := node("a1 b2"), node("a1")
	then.Devices[1].Adapter = "hip"
	m := (&Baseline{Report: then}).Match(now.Machine)
	m.Limit(Scope{Chosen: func(int) bool { return true }, Getenv: func(string) string { return "" }})
	NewWithT(t).Expect(missing(m, now)).To(BeEmpty())
}

// The first release wrote one UUID for all the AMD GPUs that have none, and then refused the file.
func TestAReportWithoutUUIDsLoads(t *testing.T) {
	g := NewWithT(t)
	for _, id := range []string{"00000000-0000-0000-0000-000000000000", "58580000-0000-0000-0000-000000000000", ""} {
		text := edit(`0a000000-0000-0000-0000-000000000000"`, id+`", "pci_address": "0000:01:00.0"`,
			`0b000000-0000-0000-0000-000000000000"`, id+`", "pci_address": "0000:02:00.0"`, `"name": "b"`, `"name": "H200"`)
		base, err := parse("b.json", []byte(text))
		g.Expect(err).NotTo(HaveOccurred())
		base.Report.Devices[0].Name = "H200"
		now := node("x2 y1")
		c := base.Match(now.Machine).Compare(now, 20)
		g.Expect(c.Changes).To(HaveLen(1), id)
		g.Expect(c.Changes[0].Name()).To(Equal("0 -> 1"), id)
		g.Expect(c.Missing).To(BeEmpty(), id)
	}
}
