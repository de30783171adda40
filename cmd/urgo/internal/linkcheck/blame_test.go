package linkcheck

import (
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/cmd/urgo/internal/report"
	"github.com/urgo-project/urgo/ur"
)

func lastLine(r *report.P2P) string {
	var text strings.Builder
	r.WriteText(&text, false)
	lines := strings.Split(strings.TrimSpace(text.String()), "\n")
	return lines[len(lines)-1]
}

// expectCulprit wants the chosen links to have the verdict and be put down to the device, and all others to be OK.
func expectCulprit(t *testing.T, r *report.P2P, device report.Endpoint, verdict report.Verdict, chosen func(report.Path) bool) {
	t.Helper()
	g := NewWithT(t)
	links := r.ByPath()
	for _, path := range r.Paths() {
		l := links[path]
		blamed := l.Verdict == verdict && l.Culprit != nil && *l.Culprit == device
		if chosen(path) {
			g.Expect(blamed).To(BeTrue(), "%v, %+v, %+v", path.Name(), l.Finding, l.Culprit)
		}
		if !chosen(path) {
			g.Expect(l.Verdict).To(Equal(report.OK), "%v, %+v, %+v", path.Name(), l.Finding, l.Culprit)
		}
	}
	g.Expect(lastLine(r)).To(HavePrefix("The fault is in device " + device.String()))
}

func countDetails(r *report.P2P, part string) (n int) {
	for _, l := range r.Failures() {
		if strings.Contains(l.Detail, part) {
			n++
		}
	}
	return n
}

// These spend their time waiting, so they all run at once, which t.Parallel would not let them.
func TestHangs(t *testing.T) {
	t.Parallel()
	var all sync.WaitGroup
	defer all.Wait()
	for name, test := range map[string]func(*testing.T){
		"confirmed":      testATimeoutCountsOnlyOnceItIsConfirmed,
		"device":         testAHungDeviceCostsTheTimeOfOneLink,
		"peer links":     testOnlyTheFirstOfADevicesHungLinksIsWaitedOut,
		"some links":     testAHealthyLinkBesideHungOnesPasses,
		"first queue":    testADriversFirstUseIsNotPartOfABriefTry,
		"late start":     testALateDeviceGetsASecondTry,
		"start":          testADeviceThatHangsAsItStartsCostsOnlyItsLinks,
		"holding memory": testMemoryThatHungChecksHoldIsNoError,
	} {
		all.Go(func() { t.Run(name, test) })
	}
}

func testATimeoutCountsOnlyOnceItIsConfirmed(t *testing.T) {
	g := NewWithT(t)
	r := check(t, "the first worker is stuck", Options{Size: quick.Size, Timeout: hangLimit})
	l := r.Links[0]
	g.Expect(r.Passed()).To(BeTrue(), "%+v", l.Finding)
	g.Expect(l.Notes).To(HaveLen(1), "%+v", l.Finding)
	g.Expect(l.Notes[0]).To(ContainSubstring("timed out once"), "%+v", l.Finding)
}

func testAHungDeviceCostsTheTimeOfOneLink(t *testing.T) {
	g := NewWithT(t)
	r := check(t, "device 1 hangs", Options{Size: quick.Size, Timeout: hangLimit})
	expectCulprit(t, r, 1, report.Timeout, func(p report.Path) bool { return p.Joins(1) })
	untried := countDetails(r, "not tried, as the link 1 -> host timed out")
	g.Expect(untried).To(Equal(5))
	g.Expect(r.ByPath()[forward].Access).To(BeTrue())
}

func testOnlyTheFirstOfADevicesHungLinksIsWaitedOut(t *testing.T) {
	r := check(t, "the peer links of device 2 hang", Options{Size: quick.Size, Timeout: hangLimit})
	expectCulprit(t, r, 2, report.Timeout, func(p report.Path) bool { return p.Joins(2) && !p.IsHostLink() })
	NewWithT(t).Expect(countDetails(r, "within "+(hangLimit/briefShare).String()) + countDetails(r, "not tried")).NotTo(BeZero())
}

func TestADeviceIsGivenUpOnlyAfterMuchWaiting(t *testing.T) {
	g := NewWithT(t)
	r := run{report: &report.P2P{}, Options: Options{Timeout: time.Second}}
	add := func(from, to report.Endpoint, v report.Verdict) {
		r.report.Add(report.Link{Path: report.Path{From: from, To: to}, Access: true, Finding: report.Finding{Verdict: v}})
	}
	expect := func(from, to report.Endpoint, want string) {
		t.Helper()
		r.claims = map[report.Path]driverClaim{{From: from, To: to}: {PeerInfo: ur.PeerInfo{Access: true}}}
		got := r.hopeless(report.Path{From: from, To: to})
		g.Expect(got).To(ContainSubstring(want), "from %v, to %v", from, to)
		worthATry := got == ""
		g.Expect(worthATry).To(Equal(want == ""), "from %v, to %v", from, to)
	}
	for from := range report.Endpoint(enoughHangs) {
		add(from, 7, report.Timeout)
	}
	expect(6, 7, "")
	r.hangTime = hangBudget * r.Timeout
	expect(7, 0, "of device 7")
	expect(0, 6, "")
	add(7, 0, report.OK)
	expect(7, 1, "")
	expect(6, 7, "to device 7")
}

func testAHealthyLinkBesideHungOnesPasses(t *testing.T) {
	g := NewWithT(t)
	r := check(t, "two links of device 0 hang", Options{Size: quick.Size, Timeout: hangLimit})
	failures := r.Failures()
	g.Expect(failures).To(HaveLen(2))
	g.Expect(failures[0].Culprit).To(BeNil())
	g.Expect(lastLine(r)).To(ContainSubstring("failed: 0 -> 1, 0 -> 2."))
}

func testADriversFirstUseIsNotPartOfABriefTry(t *testing.T) {
	r := check(t, "a hang, and first queues are slow", Options{Size: quick.Size, Timeout: hangLimit})
	g := NewWithT(t)
	g.Expect(r.ByPath()[forward].Verdict).To(Equal(report.Timeout))
	g.Expect(r.ByPath()[forward.Reverse()].Verdict).To(Equal(report.OK))
}

func TestLinksThatAllFailAtOneDeviceAreItsFault(t *testing.T) {
	r := check(t, "the links to device 1 are corrupt", quick)
	expectCulprit(t, r, 1, report.Corrupt, func(p report.Path) bool { return p.To == 1 && (p.From == 0 || p.From == 2) })
	l := check(t, "corrupt", quick).Links[0]
	NewWithT(t).Expect(l.Culprit).To(BeNil())
}

func withLateDevice(t *testing.T, machine string) *report.P2P {
	t.Helper()
	c := open(t, machine)
	c.startTime = hangLimit
	r, err := c.Run(t.Context(), c.Machine, Options{Size: quick.Size, Repeats: 1, Timeout: ample})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return r
}

func testALateDeviceGetsASecondTry(t *testing.T) {
	r := withLateDevice(t, "device 1 is late once")
	NewWithT(t).Expect(r.Passed()).To(BeTrue())
}

func testADeviceThatHangsAsItStartsCostsOnlyItsLinks(t *testing.T) {
	expectCulprit(t, withLateDevice(t, "device 1 hangs as it starts"), 1, report.Error, func(p report.Path) bool { return p.Joins(1) })
}

func TestTheReportSaysInWhichDirectionTheDataIsBad(t *testing.T) {
	for machine, want := range map[string]string{
		"loads are wrong": "Data from 1 to 0 is bad, and data from 0 to 1 is sound.",
		"stores vanish":   "Data from 0 to 1 is bad, and data from 1 to 0 is sound.",
		"corrupt":         "(first bad offset 0).",
	} {
		NewWithT(t).Expect(lastLine(check(t, machine, quick))).To(HaveSuffix(want), machine)
	}
}

func TestALinkIsNotBlamedForCopiesThatItsPeerMakes(t *testing.T) {
	g := NewWithT(t)
	links := check(t, "the source's engine copies", quick).ByPath()
	l := links[forward]
	g.Expect(l.Verdict).To(Equal(report.OK))
	g.Expect(l.GBPerS).NotTo(BeZero())
	g.Expect(l.BothWays).To(BeNil())
	g.Expect(strings.Join(l.Notes, "")).To(ContainSubstring("over the link 1 -> 0"))
	l = links[back]
	g.Expect(l.Verdict).To(Equal(report.Corrupt))
	g.Expect(l.Directions).To(Equal(report.Directions{Writes: report.Corrupt, Reads: report.OK}))
}

func TestAnErrorHasLikelyCauses(t *testing.T) {
	g := NewWithT(t)
	for machine, want := range map[string]string{
		"the BAR is small": "a BAR is too small", "no memory can be pinned": "ulimit", "disabling fails": "urgo doctor", "device 1 does not start": "kernel log",
	} {
		l := check(t, machine, quick).Failures()[0]
		causes := strings.Join(l.LikelyCauses, " ")
		g.Expect(l.Verdict).To(Equal(report.Error), "%v, %+v", machine, l.Finding)
		g.Expect(causes).To(ContainSubstring(want), "%v, %+v", machine, l.Finding)
		g.Expect(causes).NotTo(ContainSubstring("Other programs"), "%v, %+v", machine, l.Finding)
		g.Expect(l.Culprit != nil).To(Equal(machine == "device 1 does not start"), "%s: the culprit is %v", machine, l.Culprit)
	}
}
