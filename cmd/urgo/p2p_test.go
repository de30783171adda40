package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/cmd/urgo/internal/report"
	"github.com/urgo-project/urgo/internal/testing/terse"
)

// p2pOn runs `urgo p2p` on a topology, with a time limit that a busy machine does not reach.
func p2pOn(t *testing.T, topology string, args ...string) outcome {
	return urgo(t, append([]string{"p2p", "--timeout=1m", "--repeats=3", "--topology", tempFile(t, topology)}, args...)...)
}

func TestTheFixedJSONFields(t *testing.T) {
	g := NewWithT(t)
	var doc struct {
		Schema         int
		Simulated      bool
		Devices, Links []map[string]any
	}
	p2pOn(t, `
devices: 3
links:
  - {from: 0, to: 1, access: false}
  - {from: 0, to: 2, atomics: false}
  - {from: 2, to: 1, fault: corrupt}
`, "--json").exits(exitCheckFailed).complains("Checking 12 links of 3 simulated devices").decode(&doc)
	var got []string
	for _, l := range doc.Links {
		_, hasSpeed := l["gb_per_s"].(float64)
		got = append(got, fmt.Sprintf("%v %v %v %v %v %v %v", l["from"], l["to"], l["access"], l["atomics"], l["route"], l["verdict"], hasSpeed))
	}
	g.Expect(got).To(Equal([]string{
		"0 1 false false staged ok true",
		"0 2 true false direct ok true",
		"1 0 true true direct ok true",
		"1 2 true true direct ok true",
		"2 0 true true direct ok true",
		"2 1 true true direct corrupt false",
	}))
	d := doc.Devices[2]
	g.Expect(doc.Schema).To(Equal(1), "%+v", d)
	g.Expect(doc.Simulated).To(BeTrue(), "%+v", d)
	g.Expect(d["index"]).To(Equal(2.0), "%+v", d)
	g.Expect(d["name"]).NotTo(BeNil(), "%+v", d)
	g.Expect(d["uuid"]).NotTo(BeNil(), "%+v", d)
	g.Expect(d["memory_bytes"]).To(Equal(float64(16<<30)), "%+v", d)
}

func TestARunThatCannotStartHasTheFixedFields(t *testing.T) {
	for _, arg := range []string{"--baseline=absent.json", "--devices=9"} {
		p2pOn(t, "devices: 2", "--json", arg).exits(exitCannotRun).
			prints(`"schema": 1`, `"simulated": true`, `"devices": [`, `"links": []`, `"interrupted": false`, `"error": `)
	}
	urgo(t, "p2p", "--json", "--fast").exits(exitCannotRun).prints(`"links": []`)
}

func TestSummary(t *testing.T) {
	p2pOn(t, "devices: 1").exits(exitOK).prints("Host links", "Both host links moved the right bytes.")
	p2pOn(t, "devices: 2").exits(exitOK).prints("All 2 peer links and 4 host links moved the right bytes.")
	p2pOn(t, "{devices: 2, links: [{from: 1, to: 0, fault: drop}]}").exits(exitCheckFailed).
		prints("1 -> 0 corrupt", "first bad offset 0", "IOMMU", "1 of 6 links failed: 1 -> 0.")
}

func TestFlagsChooseDevicesSizeAndRepeats(t *testing.T) {
	g := NewWithT(t)
	var r report.P2P
	p2pOn(t, "{devices: 8, links: [{from: 0, to: 1, fault: corrupt}]}", "--devices", "6, 1-2,2", "--size", "64 KiB", "--repeats=2", "--json").
		exits(exitOK).decode(&r)
	g.Expect(r.Devices).To(HaveLen(3))
	g.Expect(r.Links).To(HaveLen(6))
	g.Expect(r.Links[5].Name()).To(Equal("6 -> 2"))
	g.Expect(r.Size).To(Equal(64 << 10))
	g.Expect(r.Links[0].Bandwidth.Samples).To(Equal(2))
	p2pOn(t, "devices: [{memory: 1MiB}]", "--size=2MiB").exits(exitCannotRun).complains("a copy of 2 MiB does not fit device 0")
}

func TestAMistakeInATopologyHasItsLine(t *testing.T) {
	p2pOn(t, "devices: 2\nlinks:\n  - {from: 0, to: 5}\n").exits(exitCannotRun).complains("file:3: ")
}

func TestBaseline(t *testing.T) {
	g := NewWithT(t)
	machine := func(first, second, more string) string {
		return fmt.Sprintf("devices: 3\nlinks:\n- {from: 0, to: 1, bandwidth: %s}\n- {from: 1, to: 2, bandwidth: %s}\n%s", first, second, more)
	}
	good := tempFile(t, p2pOn(t, machine("10GB/s", "10GB/s", ""), "--json", "--size=128KiB").exits(exitOK).stdout)
	changes := func(status int, topology string, args ...string) (got string) {
		var r report.P2P
		p2pOn(t, topology, append(args, "--json", "--baseline", good)...).exits(status).decode(&r)
		g.Expect(r.Size).To(Equal(128<<10), "the size is %d, not the baseline's", r.Size)
		for _, c := range r.Changes() {
			got += fmt.Sprintf("%s %s;", c.Name(), c.Kind)
		}
		return got
	}
	for _, c := range [][2]string{
		{changes(exitOK, machine("9GB/s", "50GB/s", "")), ""},
		{changes(exitCheckFailed, machine("9GB/s", "5GB/s", "")), "1 -> 2 slower;"},
		{changes(exitCheckFailed, machine("9GB/s", "10GB/s", ""), "--tolerance=5%"), "0 -> 1 slower;"},
		{changes(exitCheckFailed, machine("10GB/s", "10GB/s", "- {from: 2, to: 0, access: false}")), "2 -> 0 route;"},
		{changes(exitOK, machine("10GB/s", "10GB/s", "visible: [2, 0, 1]")), ""},
		{changes(exitCheckFailed, machine("1GB/s", "10GB/s", "visible: [1, 0]")), "1 -> 0 slower;"},
	} {
		g.Expect(c[0]).To(Equal(c[1]))
	}
	p2pOn(t, machine("10GB/s", "5GB/s", ""), "--baseline", good).exits(exitCheckFailed).prints("1 -> 2: 50% slower, from 10.0 to 5.00 GB/s")
	p2pOn(t, "devices: 3", "--baseline", good, "--size=1MiB").exits(exitCannotRun).complains("was measured with --size 131072")
	p2pOn(t, "{devices: 4, visible: [3]}", "--baseline", good).exits(exitCannotRun).complains("another machine")
	p2pOn(t, "devices: 3", "--baseline", good, "--html", good).exits(exitCannotRun).complains("names the same file")
	p2pOn(t, "devices: 3", "--baseline", tempFile(t, "")).exits(exitCannotRun).complains("file:1: the file is empty")
}

func TestAReportMirrorsItsMachine(t *testing.T) {
	original := p2pOn(t, "{devices: 2, links: [{from: 0, to: 1, bandwidth: 7GB/s}, {from: 1, to: 0, access: false}]}", "--json").exits(exitOK).stdout
	p2pOn(t, original, "--baseline", tempFile(t, original), "--tolerance=1%").exits(exitOK).prints("7.00>")
}

func TestOutputFiles(t *testing.T) {
	g := NewWithT(t)
	dir := t.TempDir()
	page, metrics := filepath.Join(dir, "map.html"), filepath.Join(dir, "urgo.prom")
	p2pOn(t, "devices: [{name: <b>x</b>}]", "--html", page, "--prometheus", metrics).exits(exitOK)
	mustContain(t, terse.TextOf(page), "SIMULATED", "&lt;b&gt;x&lt;/b&gt;")
	mustContain(t, terse.TextOf(metrics), "urgo_p2p_success 1\n", "urgo_p2p_simulated 1\n")
	before, err := os.Stat(metrics)
	g.Expect(err).NotTo(HaveOccurred())
	urgo(t, "p2p", "--prometheus", metrics).exits(exitCannotRun)
	mustContain(t, terse.TextOf(metrics), "urgo_p2p_success 0\n")
	after, _ := os.Stat(metrics)
	if runtime.GOOS != "windows" {
		g.Expect(os.SameFile(before, after)).To(BeFalse())
		g.Expect(after.Mode()).To(BeEquivalentTo(0o644))
	}
	entries, _ := os.ReadDir(dir)
	g.Expect(entries).To(HaveLen(2))
}

func TestABadHeatMapPathLeavesNoStaleMetrics(t *testing.T) {
	metrics := tempFile(t, "urgo_p2p_success 1\n")
	p2pOn(t, "devices: 1", "--html", t.TempDir(), "--prometheus", metrics).exits(exitCannotRun)
	mustContain(t, terse.TextOf(metrics), "urgo_p2p_success 0\n")
}

func TestAnOutputFileMayNotReplaceTheResult(t *testing.T) {
	stdout, err := os.Create(tempFile(t, ""))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	defer stdout.Close()
	var stderr strings.Builder
	status := newApp(stdout, &stderr).run(t.Context(), []string{"p2p", "--topology=single", "--html", stdout.Name()})
	outcome{t: t, status: status, stderr: stderr.String()}.exits(exitCannotRun).complains("standard output goes there too")
}

func TestColourIsForTerminalsOnly(t *testing.T) {
	g := NewWithT(t)
	o := p2pOn(t, "devices: 1")
	g.Expect(o.stdout).NotTo(ContainSubstring("\x1b"))
	terminal, err := os.Open(os.DevNull) // a character device, as a terminal is
	g.Expect(err).NotTo(HaveOccurred())
	defer terminal.Close()
	file, err := os.Open(tempFile(t, ""))
	g.Expect(err).NotTo(HaveOccurred())
	defer file.Close()
	for _, c := range []struct {
		file           *os.File
		term, noColour string
		want           bool
	}{{terminal, "xterm", "", true}, {terminal, "xterm", "1", false}, {terminal, "dumb", "", false}, {file, "xterm", "", false}} {
		t.Setenv("TERM", c.term)
		t.Setenv("NO_COLOR", c.noColour)
		g.Expect(wantsColour(c.file)).To(Equal(c.want), "%+v", c)
	}
}
