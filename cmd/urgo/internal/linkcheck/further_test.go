package linkcheck

import (
	"runtime"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/cmd/urgo/internal/report"
)

// These are of the further tests, which a run makes only on request.

func TestKernelSpeeds(t *testing.T) {
	g := NewWithT(t)
	r := check(t, "one way", Options{Size: quick.Size, Kernels: true})
	for _, l := range r.All() {
		want := l.Path == back
		g.Expect(r.Passed()).To(BeTrue(), "%v, %+v, %+v", l.Name(), l.Finding, l.Speeds)
		g.Expect(l.Loads != nil).To(Equal(want), "%v, %+v, %+v", l.Name(), l.Finding, l.Speeds)
		g.Expect(l.Stores != nil).To(Equal(want), "%v, %+v, %+v", l.Name(), l.Finding, l.Speeds)
	}
}

func TestEachLinkBetweenTwoProcesses(t *testing.T) {
	g := NewWithT(t)
	if runtime.GOOS != "linux" {
		t.Skip("the simulator has IPC only on Linux")
	}
	for machine, want := range map[string]report.Verdict{
		"healthy": report.OK, "no kernels or timing": report.OK, "no IPC": report.Skipped,
		"IPC handles do not open": report.Error, "IPC maps other memory": report.Corrupt,
	} {
		for _, l := range check(t, machine, Options{Size: quick.Size, IPC: true}).Links {
			g.Expect(l.IPC).NotTo(BeNil(), "%v, %v, %+v", machine, l.Name(), l.Finding)
			g.Expect(l.IPC.Verdict).To(Equal(want), "%v, %v, %+v", machine, l.Name(), l.Finding)
			g.Expect(strings.HasPrefix(l.Detail, "between two processes")).To(Equal(want.Failed()), "%v, %v, %+v", machine, l.Name(), l.Finding)
			unmeasured := l.GBPerS == 0
			g.Expect(unmeasured).To(Equal(want.Failed()), "%v, %v, %+v", machine, l.Name(), l.Finding)
		}
	}
	r := check(t, "IPC maps other memory", quick)
	g.Expect(r.Passed()).To(BeTrue(), "IPC is checked unasked")
}

func TestAllLinksAtOnce(t *testing.T) {
	g := NewWithT(t)
	together := Options{Size: quick.Size, AtOnce: true}
	for _, l := range check(t, "healthy", together).All() {
		g.Expect(l.AtOnce).NotTo(BeNil(), "%v, GBPerS %v", l.Name(), l.GBPerS)
		g.Expect(l.AtOnce.Median).To(BeNumerically(">=", l.GBPerS*0.99), "%v, GBPerS %v", l.Name(), l.GBPerS)
		g.Expect(l.AtOnce.Median).To(BeNumerically("<=", l.GBPerS*1.01), "%v, GBPerS %v", l.Name(), l.GBPerS)
	}
	r := check(t, "copies vanish while both links are open", together)
	failures := r.Failures()
	g.Expect(failures).To(HaveLen(2))
	g.Expect(failures[0].Verdict).To(Equal(report.Corrupt))
	g.Expect(lastLine(r)).To(ContainSubstring("with all links busy at once"))
	r = check(t, "copies fail while both links are open", together)
	g.Expect(r.Passed()).To(BeFalse())
	g.Expect(r.Failures()).To(BeEmpty())
	g.Expect(lastLine(r)).To(ContainSubstring("0 -> 1, 1 -> 0: error with these links busy at once"))
	r = check(t, "one peer slot", together)
	first, second := r.Links[0], r.Links[1]
	g.Expect(r.Passed()).To(BeTrue(), "%+v, %+v", first, second)
	g.Expect(first.AtOnce).NotTo(BeNil(), "%+v, %+v", first, second)
	g.Expect(second.AtOnce).To(BeNil(), "%+v, %+v", first, second)
	g.Expect(second.Notes[0]).To(ContainSubstring("peer limit"), "%+v, %+v", first, second)
}
