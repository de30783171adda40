package main

import (
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/cmd/urgo/internal/report"
	"github.com/urgo-project/urgo/internal/testing/terse"
)

func TestLogicalDevicesHaveNoRealLink(t *testing.T) {
	dir := t.TempDir()
	html, metrics := filepath.Join(dir, "html"), filepath.Join(dir, "metrics")
	p2pOn(t, "devices: 1", "--logical-devices=2", "--html", html, "--prometheus", metrics).exits(exitOK).
		prints("LOGICAL: ", "(logical 2 of 2)", "No real link was measured between devices")
	mustContain(t, terse.TextOf(html), "No real link was measured")
	mustContain(t, terse.TextOf(metrics), "_logical 1")
}

func TestOnlyLinksWithinAGPUAreLogical(t *testing.T) {
	g := NewWithT(t)
	g.Expect(p2pOn(t, "devices: 1", "--json").exits(exitOK).stdout).NotTo(ContainSubstring("logical"))
	t.Setenv("URGO_LOGICAL_DEVICES", "2")
	var r report.P2P
	saved := p2pOn(t, "devices: 2", "--json", "--devices=0-2").exits(exitOK)
	saved.decode(&r)
	g.Expect(r.Logical).To(BeTrue())
	g.Expect(r.Links).To(HaveLen(6))
	for _, l := range r.All() {
		want := l.From+l.To == 1 && !l.IsHostLink()
		g.Expect(l.Logical).To(Equal(want), l.Name())
	}
	p2pOn(t, "devices: 2", "--devices=0-2", "--baseline", tempFile(t, saved.stdout)).exits(exitOK).
		prints("No real link was measured for the 2 that")
}

func TestBadCountsOfLogicalDevices(t *testing.T) {
	for _, count := range []string{"0", "65", "two"} {
		urgo(t, "devices", "--adapter=null", "--logical-devices="+count).exits(exitCannotRun).complains("from 1 to 64")
	}
	t.Setenv("URGO_LOGICAL_DEVICES", "two")
	urgo(t, "devices", "--adapter=null").exits(exitCannotRun).complains(`URGO_LOGICAL_DEVICES is "two"`)
}
