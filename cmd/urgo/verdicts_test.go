package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/cmd/urgo/internal/report"
	"github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/ur/driver"
)

// These tests play broken nodes, and read the last line as a scheduler's drain reason.

const small = "--size=16KiB"

func (o outcome) endsWith(wanted ...string) outcome {
	o.t.Helper()
	text := strings.TrimSpace(o.stdout)
	mustContain(o.t, text[strings.LastIndex(text, "\n")+1:], wanted...)
	return o
}

func TestAMissingDeviceFailsAndIsNamed(t *testing.T) {
	t.Parallel()
	good := "--baseline=" + tempFile(t, p2pOn(t, "devices: 4", small, "--json").exits(exitOK).stdout)
	const oneGone, oneLeft = "{devices: 4, visible: [0, 1, 3]}", "{devices: 4, visible: [1]}"
	metrics := filepath.Join(t.TempDir(), "urgo.prom")
	p2pOn(t, oneGone, good, "--prometheus", metrics).exits(exitCheckFailed).endsWith("The baseline's device 2 (0000:02:00.0, ")
	mustContain(t, terse.TextOf(metrics), "urgo_p2p_success 0\n", "urgo_p2p_missing_devices 1\n", `urgo_p2p_missing_device_info{device="2",`)
	p2pOn(t, oneLeft, good).exits(exitCheckFailed).endsWith("3 devices of the baseline are missing: 0 (0000:00:00.0), 2 (0000:02:00.0), 3 (")
	p2pOn(t, oneLeft, good, "--devices=0-3").exits(exitCheckFailed).endsWith("3 devices of the baseline are missing")
	p2pOn(t, oneLeft, good, "--devices=2-3").exits(exitCheckFailed).endsWith("2 devices of the baseline are missing", "No device is left")
	p2pOn(t, oneLeft, good, "--devices=4").exits(exitCannotRun).complains("there is no device 4")
	p2pOn(t, oneLeft, good, "--allow-missing").exits(exitOK).endsWith("are missing")
	p2pOn(t, oneGone, good, "--devices=3").exits(exitCannotRun).complains("there is no device 3")
	p2pOn(t, oneGone, good, "--devices=0-1").exits(exitOK)
	p2pOn(t, "devices: 4", good, "--devices=3", "--prometheus", metrics).exits(exitOK)
	mustContain(t, terse.TextOf(metrics), "urgo_p2p_missing_devices 0\n")
}

func TestAReplacedDeviceOrATwinIsHeldToTheBaseline(t *testing.T) {
	t.Parallel()
	good := "--baseline=" + tempFile(t, p2pOn(t, "devices: 3", small, "--json").exits(exitOK).stdout)
	id := func(n int) string { return fmt.Sprintf("uuid: %v", driver.UUID{byte(n)}) }
	p2pOn(t, "devices: [{}, {"+id(1)+", without: usm-p2p}, {}]", good).exits(exitCheckFailed).
		endsWith("4 links changed", "All are links of device 1 (", "the route was direct and is now staged")
	twin := fmt.Sprintf("devices: [{%s}, {%s}, {%s}]\n", id(1), id(2), id(3))
	p2pOn(t, twin, good).exits(exitOK).endsWith("Of 12 links compared").prints("no matching UUID for devices 0, 1, 2")
	p2pOn(t, twin+"links: [{from: 2, to: 0, atomics: false}]", good).exits(exitCheckFailed).endsWith("2 -> 0: it has lost its atomics")
}

func TestAVerdictWithNoHistory(t *testing.T) {
	t.Parallel()
	const slow = "{devices: 3, links: [{from: 2, to: 1, bandwidth: 2GB/s}]}"
	p2pOn(t, slow, small).exits(exitOK).endsWith("2 -> 1: its copies reach 2.00 GB/s, where others of its kind reach 100").prints("2.00~", "and the one through the host")
	p2pOn(t, slow, small, "--fail-on=no-access").exits(exitOK)
	p2pOn(t, slow, small, "--fail-on=slower-than-staged").exits(exitCheckFailed).endsWith("2 -> 1: the direct route reaches 2.00 GB/s")
	p2pOn(t, slow, small, "--min-speed=3GB/s").exits(exitCheckFailed).endsWith("2 -> 1: 2.00 GB/s is below the minimum of 3.00")
	p2pOn(t, "devices: [{host_bandwidth: 3GB/s}]", small, "--min-host-speed=20").exits(exitCheckFailed).endsWith("0 -> host: 3.00 GB/s is below")
	p2pOn(t, "devices: 1", small, "--expect-devices=2", "--devices=0-1").exits(exitCheckFailed).endsWith("Expected 2 devices, but found 1")
	p2pOn(t, "{devices: 2, links: [{from: 0, to: 1, access: false, interconnect: NV4}]}", small, "--fail-on=all").exits(exitCheckFailed).
		endsWith("0 -> 1: the devices are joined by NV4, but have no peer access")
	for _, healthy := range []string{"islands", "no-peer"} {
		urgo(t, "p2p", "--timeout=1m", "--repeats=1", small, "--topology", healthy, "--fail-on=all", "--also=all").exits(exitOK)
	}
}

func TestBadValuesOfTheStricterFlags(t *testing.T) {
	for arg, want := range map[string]string{
		"--fail-on=fast": `"fast" is not one of slow, `, "--also=": "not one of at-once, kernels, ipc, all", "--min-speed=100Gb/s": "in GB/s",
		"--min-host-speed=0": "positive", "--min-speed=NaN": "positive", "--expect-devices=0": "must be positive", "--allow-missing": "needs --baseline",
	} {
		urgo(t, "p2p", "--adapter=null", arg).exits(exitCannotRun).complains(want)
	}
}

func TestLinksThatAreSlowOnlyTogether(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	const narrow = `{devices: [{host_bandwidth: 18GB/s}, {host_bandwidth: 18GB/s}, {host_bandwidth: 18GB/s}, {host_bandwidth: 18GB/s}],
		shared_bandwidth: {host: 18GB/s, peers: 120GB/s}}`
	p2pOn(t, narrow, small, "--fail-on=all").exits(exitOK)
	var r report.P2P
	p2pOn(t, narrow, small, "--fail-on=congested", "--also=at-once", "--json").exits(exitCheckFailed).decode(&r)
	for _, l := range r.All() {
		want := map[bool]float64{true: 4.5, false: 10}[l.IsHostLink()]
		g.Expect(l.AtOnce).NotTo(BeNil(), "%v, GBPerS %v", l.Name(), l.GBPerS)
		g.Expect(l.AtOnce.Median).To(BeNumerically(">=", want*0.99), "%v, GBPerS %v", l.Name(), l.GBPerS)
		g.Expect(l.AtOnce.Median).To(BeNumerically("<=", want*1.01), "%v, GBPerS %v", l.Name(), l.GBPerS)
	}
	g.Expect(r.Concerns).To(HaveLen(8 + 4))
}

func TestAGuessOfAccessIsCalledOne(t *testing.T) {
	p2pOn(t, "\tGPU0\tGPU1\nGPU0\tX\tPHB\nGPU1\tPHB\tX\n", small, "--fail-on=all").exits(exitOK).prints("guess")
}

func TestCompareNamesTheOddNodes(t *testing.T) {
	g := NewWithT(t)
	var healthy report.P2P
	p2pOn(t, "devices: 3", small, "--json").exits(exitOK).decode(&healthy)
	node := func(name string, edit func(*report.P2P)) string {
		r := healthy
		r.Hostname, r.Devices, r.Links, r.HostLinks = name, slices.Clone(r.Devices), slices.Clone(r.Links), slices.Clone(r.HostLinks)
		for i := range r.Devices {
			r.Devices[i].UUID = driver.UUID{name[0], name[1], byte(i)}
		}
		edit(&r)
		data, err := json.Marshal(r)
		g.Expect(err).NotTo(HaveOccurred())
		return tempFile(t, string(data))
	}
	alike := []string{
		"compare", node("a1", func(*report.P2P) {}),
		node("a2", func(r *report.P2P) { r.Links[0].GBPerS = 85 }), node("a3", func(r *report.P2P) { r.Links[0].GBPerS = 300 }),
	}
	urgo(t, alike...).exits(exitOK).endsWith("All 3 nodes are alike").prints("SIMULATED")
	urgo(t, append(alike, "--tolerance=10%")...).exits(exitCheckFailed).endsWith("Odd nodes, 1 of 3: a2.")
	for want, edit := range map[string]func(*report.P2P){
		"0 -> 2 reaches 2.00 GB/s, where most reach 100": func(r *report.P2P) { r.Links[1].GBPerS = 2 },
		"host -> 0 reaches 12.0 GB/s":                    func(r *report.P2P) { r.HostLinks[1].GBPerS = 12 },
		"0 -> 1 is staged, where most are direct":        func(r *report.P2P) { r.Links[0].Route = driver.RouteStaged },
		"0 -> 1 has no atomics":                          func(r *report.P2P) { r.Links[0].Atomics = false },
		"0 -> 1 has the verdict corrupt":                 func(r *report.P2P) { r.Links[0].Verdict, r.Links[0].GBPerS = report.Corrupt, 0 },
		"its run was interrupted":                        func(r *report.P2P) { r.Interrupted = true },
		"its speeds do not compare":                      func(r *report.P2P) { r.Size *= 2 },
		"too many":                                       func(r *report.P2P) { r.Concerns = []report.Concern{{Fails: true, Detail: "too many"}} },
		"it lacks device 7 of its own baseline":          func(r *report.P2P) { r.Baseline = &report.Comparison{Missing: []report.Identity{{Index: 7}}} },
		"0 -> 1 has changed since its own baseline": func(r *report.P2P) {
			r.Baseline = &report.Comparison{Changes: []report.Change{{Path: report.Path{To: 1}}}}
		},
		"it lacks what is device 1 (0000:01:00.0) on most": func(r *report.P2P) {
			r.Devices, r.HostLinks, r.Links = []report.Device{r.Devices[0], r.Devices[2]}, r.HostLinks[:2], nil
		},
	} {
		// The odd one comes first, where it must not pass for the typical one.
		urgo(t, slices.Insert(slices.Clone(alike), 1, node("odd", edit))...).exits(exitCheckFailed).endsWith("Odd nodes, 1 of 4: odd.").prints(want)
	}
	var fleet report.Fleet
	dead := tempFile(t, urgo(t, "p2p", "--json").stdout)
	urgo(t, append(alike, tempFile(t, ""), dead, "--json")...).exits(exitCheckFailed).decode(&fleet)
	odd := fleet.OddNodes()
	g.Expect(odd).To(HaveLen(2), "%+v", fleet)
	g.Expect(odd[0].Reasons[0]).To(ContainSubstring("empty"), "%+v", fleet)
	g.Expect(odd[1].Reasons[0]).To(ContainSubstring("could not start"), "%+v", fleet)
	urgo(t, append(alike, "absent.json")...).exits(exitCannotRun).complains("absent.json")
	urgo(t, "compare", alike[1], dead).exits(exitCannotRun).complains("at least two reports")
	urgo(t, "compare", alike[1]).exits(exitCannotRun)
}
