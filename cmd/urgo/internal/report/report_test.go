package report

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/cmd/urgo/internal/sysfs"
	"github.com/urgo-project/urgo/ur/driver"
)

const oddName = `<script>alert("x")</script> \ & 'GPU'`

// troubled has three devices, and one link with each thing that a reader must be told.
func troubled() *P2P {
	r := &P2P{Machine: NewMachine(), Size: 64 << 20, Repeats: 3, Time: time.Unix(1700000000, 0).UTC()}
	r.Devices = []Device{{Index: 0, Name: oddName}, {Index: 1, Name: "two\nlines \x1b[2J"}, {Index: 4, Name: "plain"}}
	for _, p := range r.Paths() {
		speed := NewStat([]float64{19, 20, 21})
		l := Link{Path: p, Access: true, Route: driver.RouteDirect, Finding: Finding{Verdict: OK}, GBPerS: 20,
			Speeds: Speeds{Bandwidth: speed, BothWays: speed, Staged: speed, Latency: NewStat([]float64{8})}}
		switch p {
		case Path{0, 1}:
			l.OneWay = true
		case Path{1, 0}:
			l.Access, l.Route, l.BothWays = false, driver.RouteStaged, nil
		case Path{1, 4}:
			l.Finding = Finding{Verdict: Corrupt, FirstBadOffset: new(4096), Detail: "wrong data"}
			l.GBPerS, l.Speeds, l.LikelyCauses = 0, Speeds{}, []string{"An IOMMU."}
			l.Checks = []Check{{Copy, Plain, Finding{Verdict: OK}}, {Copy, Pooled, l.Finding}, {Copy, Virtual, Finding{Verdict: Skipped, Detail: "it has none"}}}
		}
		r.Add(l)
	}
	r.Baseline = &Comparison{Changes: []Change{{Path: Path{4, 0}, Kind: Slower, Detail: "50% slower"}}}
	return r
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		NewWithT(t).Expect(text).To(ContainSubstring(want))
	}
}

func text(r *P2P, colour bool) string {
	var out strings.Builder
	r.WriteText(&out, colour)
	return out.String()
}

func TestText(t *testing.T) {
	got := text(troubled(), false)
	contains(t, got, `"two\nlines \x1b[2J"`, `
One way, in GB/s
          to 0       to 1       to 4
  from 0  -          20.0> ±2%  20.0 ±2%
  from 1  20.0* ±2%  -          CORRUPT
  from 4  20.0! ±2%  20.0 ±2%   -
`, `
1 -> 4 corrupt: wrong data.
        plain  pooled           virtual
  copy  ok     corrupt at 4096  skipped
`, "- 1 -> 4: An IOMMU.\n", "- 4 -> 0: 50% slower.\n", "- 0 -> 1: Peer access is one-way", "- 1 -> 4: Some checks were skipped, as it has none.")
	NewWithT(t).Expect(got).To(HaveSuffix("\n1 of 12 links failed: 1 -> 4. 1 -> 4 corrupt: wrong data. 1 link changed since the baseline. 4 -> 0: 50% slower.\n"))
}

func TestANameCannotReorderOrBreakALine(t *testing.T) {
	for name, want := range map[string]string{"a\u202eb": `"a\u202eb"`, "a\u2028b": `"a\u2028b"`, "Grün 显卡": "Grün 显卡"} {
		contains(t, Device{Name: name}.Title(), want)
	}
}

func TestColourChangesNothingElse(t *testing.T) {
	coloured := text(troubled(), true)
	contains(t, coloured, "\x1b[31mCORRUPT\x1b[0m")
	NewWithT(t).Expect(regexp.MustCompile("\x1b\\[\\d+m").ReplaceAllString(coloured, "")).To(Equal(text(troubled(), false)))
}

func TestInterruptedText(t *testing.T) {
	r := troubled()
	r.Interrupted, r.Links, r.Baseline = true, r.Links[:1], nil
	contains(t, text(r, false), "  from 4  ?     ?          -\n", "Interrupted after 7 of 12 links. No link failed so far.")
	NewWithT(t).Expect(r.Passed()).To(BeFalse(), "an interrupted run passed")
}

func TestHTMLKeepsNamesAsTextAndNeedsNoOtherFile(t *testing.T) {
	g := NewWithT(t)
	var out strings.Builder
	g.Expect(troubled().WriteHTML(&out)).To(Succeed())
	page := out.String()
	contains(t, page, "&lt;script&gt;alert(&#34;x&#34;)&lt;/script&gt;", `class="bad s0" title="1 -&gt; 4: wrong data">CORRUPT<`, `class="good s8"`)
	g.Expect(regexp.MustCompile(`<script|<link|src=|href=|url\(|@import|ZgotmplZ`).FindString(page)).To(BeEmpty())
}

func TestShadesFollowTheValue(t *testing.T) {
	g := grid{Rows: []gridRow{{Cells: []cell{{Value: 10}, {Value: 78}, {Value: 80}, {}}}}}
	for _, c := range []struct {
		metric
		want []int
	}{{bandwidth, []int{1, 8, 8, 0}}, {latency, []int{8, 2, 1, 0}}} {
		for i, want := range c.want {
			NewWithT(t).Expect(newHeatGrid(g, c.metric).Shade(g.Rows[0].Cells[i])).To(Equal(want), "%v, i %v", c.title, i)
		}
	}
}

func TestPrometheus(t *testing.T) {
	g := NewWithT(t)
	var out strings.Builder
	g.Expect(troubled().WritePrometheus(&out)).To(Succeed())
	contains(t, out.String(),
		"# TYPE urgo_p2p_success gauge\nurgo_p2p_success 0\n",
		"urgo_p2p_last_run_timestamp_seconds 1700000000\n",
		`name="<script>alert(\"x\")</script> \\ & 'GPU'"`, `name="two\nlines`,
		`urgo_p2p_link_ok{from="1",to="4"} 0`+"\n", `urgo_p2p_link_ok{from="host",to="4"} 1`+"\n",
		`urgo_p2p_link_direct{from="1",to="0"} 0`+"\n", `urgo_p2p_link_changed{from="4",to="0"} 1`+"\n",
		`urgo_p2p_link_bytes_per_second{from="0",to="1"} 20000000000`+"\n",
		`urgo_p2p_link_latency_seconds{from="0",to="1"} 0.000008`+"\n",
		`urgo_p2p_link_failure_info{from="1",to="4",verdict="corrupt"} 1`+"\n")
	g.Expect(out.String()).NotTo(ContainSubstring(`second{from="1",to="4"}`), "a corrupt link has a speed")
}

func TestJSONRoundTrip(t *testing.T) {
	g := NewWithT(t)
	data, err := json.Marshal(troubled())
	g.Expect(err).NotTo(HaveOccurred())
	contains(t, string(data), `{"from":"host","to":4,`)
	var got P2P
	err = json.Unmarshal(data, &got)
	g.Expect(err).NotTo(HaveOccurred(), "%+v", got)
	g.Expect(&got).To(Equal(troubled()), "%+v", got)
}

func TestOneOutlierMovesNeitherMedianNorSpread(t *testing.T) {
	got, want := NewStat([]float64{104, 1, 100, 96, 105}), (Stat{Median: 100, Spread: 4, Min: 1, Max: 105, Samples: 5})
	NewWithT(t).Expect(*got).To(Equal(want), "%+v", got)
}

func TestNumber(t *testing.T) {
	for x, want := range map[float64]string{0: "0", 0.0012345: "0.00123", 2: "2.00", 9.999: "10.0", 55.44: "55.4", 2096: "2100"} {
		NewWithT(t).Expect(Number(x)).To(Equal(want), "x %v", x)
	}
}

func TestDoctor(t *testing.T) {
	m := NewMachine()
	m.Adapters = []Adapter{{Name: "hip", Available: true, Library: "/lib/b.so", Version: "6.3", Searched: []string{"a.so", "/lib/b.so"}, Quirks: []string{"a quirk"}}}
	facts := &sysfs.Facts{IOMMU: sysfs.IOMMUTranslating, NUMANode: new(1), BAR: 256 << 20, Bridges: []sysfs.Bridge{{Address: "0000:00:01.0", ACS: sysfs.ACSOff}}}
	m.Devices = []Device{{PCI: facts, Unsupported: map[string]string{"ipc": "the library lacks it"}}, {Index: 1, PCI: &sysfs.Facts{}}, {Index: 2, PCI: &sysfs.Facts{}}}
	var out strings.Builder
	Diagnose(m).WriteText(&out)
	contains(t, out.String(), "library    /lib/b.so\n  version    6.3\n  looked at  a.so\n             /lib/b.so\n  quirks     a quirk\n",
		"ipc: the library lacks it", "IOMMU         translating", "NUMA node     1", "largest BAR   256 MiB", "0000:00:01.0, ACS off")
	NewWithT(t).Expect(strings.Count(out.String(), "The IOMMU translates")).To(Equal(1))
}

func TestASimulatedDeviceTakesNoFactsOfRealHardware(t *testing.T) {
	for _, simulated := range []bool{false, true} {
		m := Machine{Simulated: simulated, Devices: []Device{{PCIAddress: "0000:01:00.0"}}}
		m.ReadPCI(fstest.MapFS{"bus/pci/devices/0000:01:00.0/numa_node": {Data: []byte("0\n")}})
		got := m.Devices[0].PCI
		NewWithT(t).Expect(got == nil).To(Equal(simulated), "simulated is %v, and the facts are %+v", simulated, got)
	}
}
