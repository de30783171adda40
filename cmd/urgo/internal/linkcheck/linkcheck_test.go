package linkcheck

import (
	"context"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/cmd/urgo/internal/report"
	"github.com/urgo-project/urgo/cmd/urgo/internal/sysfs"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/ur"
)

const (
	// ample is a time limit that no test should reach, and hangLimit one that some must.
	ample     = time.Minute
	hangLimit = 3 * time.Second
)

var quick = Options{Size: 16 << 10}

var forward, back = report.Path{From: 0, To: 1}, report.Path{From: 1, To: 0}

func open(t *testing.T, machine string) *Checker {
	t.Helper()
	c, err := Open(t.Context(), workerOn(t, machine), ample)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(c.Close)
	return c
}

func check(t *testing.T, machine string, opts Options) *report.P2P {
	t.Helper()
	if opts.Timeout == 0 {
		opts.Timeout = ample
	}
	opts.Repeats = max(opts.Repeats, 3)
	c := open(t, machine)
	r, err := c.Run(t.Context(), c.Machine, opts)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return r
}

// letters gives each mechanism a word, with the initial of the verdict on each kind of memory.
func letters(l *report.Link) string {
	var text strings.Builder
	for i, c := range l.Checks {
		if i > 0 && c.Memory == report.Plain {
			text.WriteByte(' ')
		}
		text.WriteByte(c.Verdict[0])
	}
	return text.String()
}

func TestAVerdictForEachMechanismAndMemory(t *testing.T) {
	t.Parallel()
	var hanging sync.WaitGroup
	defer hanging.Wait()
	for _, c := range []struct {
		machine string
		verdict report.Verdict
		// checks are those of the link 0 -> 1: copy, load, store, atomics.
		checks, cause string
	}{
		{"hang", report.Timeout, "ttt ttt ttt ttt", "ACS blocks"},
		{"loads hang", report.Timeout, "ooo ttt ooo ooo", "ACS blocks"},
		{"hangs and faults", report.Timeout, "too oeo oot eoo", "ACS blocks"},
		{"driver is stuck", report.Timeout, "ooo ooo ooo ttt", "ACS blocks"},
		{"driver crashes", report.Error, "ooo ooo ooo eee", "driver crashed"},
		{"loads fault", report.Error, "ooo eee ooo ooo", "device faulted"},
		{"corrupt", report.Corrupt, "ccc ccc ccc ccc", "ACS misroutes"},
		{"drop", report.Corrupt, "ccc ccc ccc ccc", "ACS discards"},
		{"loads are wrong", report.Corrupt, "ooo ccc ooo ooo", "ACS misroutes"},
		{"stores vanish", report.Corrupt, "ooo ooo ccc ooo", "ACS discards"},
		{"atomics vanish", report.Corrupt, "ooo ooo ooo ccc", "ACS discards"},
		{"pooled memory is wrong", report.Corrupt, "oco oco oco oco", "ACS misroutes"},
		{"virtual copies are wrong", report.Corrupt, "ooc ooo ooo ooo", "ACS misroutes"},
		{"healthy", report.OK, "ooo ooo ooo ooo", ""},
		{"no virtual memory", report.OK, "oos oos oos oos", ""},
		{"no kernels or timing", report.OK, "ooo sss sss sss", ""},
		{"little memory", report.OK, "oos oos oos oos", ""},
		{"one way", report.OK, "ooo sss sss sss", ""},
		{"no peer slot", report.OK, "ooo sss sss sss", ""},
		{"one peer slot", report.OK, "ooo ooo ooo ooo", ""},
	} {
		test := func(t *testing.T) {
			g := NewWithT(t)
			opts := quick
			if c.verdict == report.Timeout {
				opts.Timeout = hangLimit
			}
			r := check(t, c.machine, opts)
			g.Expect(r.All()).To(HaveLen(len(r.Paths())))
			for path, l := range r.ByPath() {
				if path != forward {
					g.Expect(l.Verdict).To(Equal(report.OK), "the healthy link %s is %+v", l.Name(), l.Finding)
				}
				ok := l.Verdict == report.OK
				g.Expect(ok).To(Equal(l.GBPerS > 0), l.Name())
				g.Expect(ok).To(Equal(l.Latency != nil), l.Name())
			}
			l := r.ByPath()[forward]
			g.Expect(l.Verdict).To(Equal(c.verdict), "%+v, %+v", l.Finding, l.LikelyCauses)
			g.Expect(letters(l)).To(Equal(c.checks), "%+v, %+v", l.Finding, l.LikelyCauses)
			g.Expect(strings.Join(l.LikelyCauses, "")).To(ContainSubstring(c.cause), "%+v, %+v", l.Finding, l.LikelyCauses)
		}
		if c.verdict == report.Timeout {
			hanging.Go(func() { t.Run(c.machine, test) })
		} else {
			t.Run(c.machine, test)
		}
	}
}

func testMemoryThatHungChecksHoldIsNoError(t *testing.T) {
	g := NewWithT(t)
	l := check(t, "hangs use up the memory", Options{Size: quick.Size, Timeout: hangLimit}).Links[0]
	g.Expect(l.Verdict).To(Equal(report.Timeout), "%+v", l.Finding)
	g.Expect(strings.ContainsAny(letters(&l), "eoc")).To(BeFalse(), "%+v", l.Finding)
}

func TestTheFirstBadOffsetIsExact(t *testing.T) {
	g := NewWithT(t)
	l := check(t, "one word is wrong", quick).Links[0]
	for _, f := range []report.Finding{l.Finding, l.Checks[3].Finding, l.Checks[8].Finding} {
		g.Expect(f.Verdict).To(Equal(report.Corrupt))
		g.Expect(*f.FirstBadOffset).To(Equal(300*4 + 1))
	}
}

func TestRoutes(t *testing.T) {
	g := NewWithT(t)
	links := check(t, "one way", quick).ByPath()
	l := links[forward]
	g.Expect(l.Access).To(BeFalse(), "%+v", l)
	g.Expect(l.OneWay).To(BeFalse(), "%+v", l)
	g.Expect(l.Route).To(Equal(ur.RouteStaged), "%+v", l)
	g.Expect(l.BothWays).To(BeNil(), "%+v", l)
	g.Expect(l.Staged.Median).To(Equal(l.GBPerS), "%+v", l)
	l = links[back]
	g.Expect(l.Access).To(BeTrue(), "%+v", l)
	g.Expect(l.OneWay).To(BeTrue(), "%+v", l)
	g.Expect(l.Route).To(Equal(ur.RouteDirect), "%+v", l)
	first := check(t, "no peer slot", quick).Links[0]
	g.Expect(first.Access).To(BeTrue())
	g.Expect(first.Route).To(Equal(ur.RouteStaged))

}

// Null's events follow a model: 100 GB/s each way between peers, and 50 to or from the host.
func TestSpeeds(t *testing.T) {
	g := NewWithT(t)
	r := check(t, "healthy", Options{Repeats: 5})
	l := r.Links[0]
	for want, got := range map[float64]*report.Stat{100: l.Bandwidth, 200: l.BothWays, 25: l.Staged, 50: r.HostLinks[0].Bandwidth} {
		g.Expect(got.Median).To(BeNumerically(">=", want*0.99), "want %v", want)
		g.Expect(got.Median).To(BeNumerically("<=", want*1.01), "want %v", want)
		g.Expect(got.Samples).To(Equal(5), "want %v", want)
	}
}

func TestASlowLinkGetsFewerSamplesAndNoTimeout(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	l := check(t, "slow", Options{Repeats: 1000, Timeout: 2 * hangLimit}).Links[0]
	g.Expect(l.Verdict).To(Equal(report.OK), "%+v", l.Finding)
	g.Expect(l.GBPerS).To(BeNumerically("==", 0.02), "%+v", l.Finding)
	g.Expect(l.Bandwidth.Samples).To(BeNumerically("<", 1000), "%+v", l.Finding)
}

func TestOddSizes(t *testing.T) {
	g := NewWithT(t)
	for _, size := range []int{report.MinCopySize, 23, 1<<16 + 5} {
		r := check(t, "healthy", Options{Size: size})
		g.Expect(r.Passed()).To(BeTrue())
		g.Expect(r.Size).To(Equal(size))
		l := check(t, "corrupt", Options{Size: size}).Links[0]
		g.Expect(letters(&l)).To(Equal("ccc ccc ccc ccc"), "size %v", size)
	}
}

func TestABadHostLinkIsNotBlamedOnOthers(t *testing.T) {
	g := NewWithT(t)
	down, up := report.Path{From: 0, To: report.Host}, report.Path{From: report.Host, To: 0}
	for machine, want := range map[string]map[report.Path]report.Verdict{
		"downloads vanish": {down: report.Corrupt, up: report.Error, forward: report.Error},
		"uploads vanish":   {down: report.OK, up: report.Corrupt, forward: report.Error},
	} {
		links := check(t, machine, quick).ByPath()
		for path, verdict := range want {
			l := links[path]
			g.Expect(l.Verdict).To(Equal(verdict), "%v, %v, %+v", machine, path.Name(), l.Finding)
			if verdict == report.Error {
				g.Expect(l.Detail).To(ContainSubstring("cannot be verified"), "%v, %v, %+v", machine, path.Name(), l.Finding)
			}
		}
	}
}

func TestADeviceThatDoesNotStartCostsOnlyItsLinks(t *testing.T) {
	g := NewWithT(t)
	r := check(t, "device 1 does not start", quick)
	for path, l := range r.ByPath() {
		affected := path.From == 1 || path.To == 1
		g.Expect(affected).To(Equal(strings.HasPrefix(l.Detail, "device 1 did not start")), "%v, %+v", path.Name(), l.Finding)
		g.Expect(affected).To(Equal(l.Verdict.Failed()), "%v, %+v", path.Name(), l.Finding)
	}
}

func TestAFailedDisableIsTheLinksError(t *testing.T) {
	g := NewWithT(t)
	for _, l := range check(t, "disabling fails", Options{}).Links {
		g.Expect(l.Verdict).To(Equal(report.Error))
		g.Expect(l.Detail).To(ContainSubstring("it will not let go"))
	}
}

func TestRenumberedDevicesAreNotChecked(t *testing.T) {
	g := NewWithT(t)
	l := check(t, "a device is lost", quick).ByPath()[back]
	g.Expect(l.Verdict).To(Equal(report.Error), "%+v", l.Finding)
	g.Expect(l.Detail).To(ContainSubstring("devices have changed since the run began: device 0 ("), "%+v", l.Finding)
}

func TestADriverMayPrint(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("drivers run only on Linux")
	}
	r := check(t, "driver prints", quick)
	NewWithT(t).Expect(r.Passed()).To(BeTrue())
}

func TestAStartIsBounded(t *testing.T) {
	g := NewWithT(t)
	_, err := Open(t.Context(), workerOn(t, "driver does not start"), 50*time.Millisecond)
	g.Expect(err).To(HaveOccurred())
	g.Expect(err).To(MatchError(ContainSubstring("no answer within 50ms")))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	g.Expect(ErrOf(Open(ctx, workerOn(t, "driver does not start"), ample))).To(MatchError(context.Canceled))
}

func TestAnImpossibleLimitStillGivesEveryLinkAVerdict(t *testing.T) {
	g := NewWithT(t)
	r := check(t, "healthy", Options{Timeout: time.Nanosecond})
	for _, l := range r.All() {
		g.Expect(l.Verdict).To(Equal(report.Timeout), "%s is %+v", l.Name(), l.Finding)
	}
	g.Expect(r.All()).To(HaveLen(6))
}

func TestAnInterruptionIsNoVerdict(t *testing.T) {
	g := NewWithT(t)
	c := open(t, "hang")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r, err := c.Run(ctx, c.Machine, Options{Repeats: 1, Timeout: time.Hour, Progress: func(done, _ int) {
		if done == 4 {
			time.AfterFunc(100*time.Millisecond, cancel)
		}
	}})
	g.Expect(err).NotTo(HaveOccurred(), "%+v", r)
	g.Expect(r.Interrupted).To(BeTrue(), "%+v", r)
	g.Expect(r.HostLinks).To(HaveLen(4), "%+v", r)
	g.Expect(r.Links).To(BeEmpty(), "%+v", r)
	g.Expect(c.worker).To(BeNil(), "%+v", r)
}

func TestOnlyALinkThatStaysSlowIsBlamed(t *testing.T) {
	compare := func(r *report.P2P) {
		r.Baseline = (&report.Comparison{})
		if r.ByPath()[forward].GBPerS < 10 {
			r.Baseline.Changes = []report.Change{{Path: forward, Kind: report.Slower}}
		}
	}
	for machine, want := range map[string]int{"slow at first": 0, "slow": 1} {
		NewWithT(t).Expect(check(t, machine, Options{Size: 128 << 10, Assess: compare}).Changes()).To(HaveLen(want), machine)
	}
}

func TestFactsOfTheMachineAreOfferedAsCauses(t *testing.T) {
	g := NewWithT(t)
	c := open(t, "drop")
	c.Machine.Devices[0].PCI, c.Machine.Devices[1].PCI = &sysfs.Facts{IOMMU: sysfs.IOMMUTranslating}, &sysfs.Facts{}
	r, err := c.Run(t.Context(), c.Machine, Options{Repeats: 1, Timeout: ample})
	g.Expect(err).NotTo(HaveOccurred())
	got := r.Links[0].LikelyCauses
	g.Expect(got).To(HaveLen(2))
	g.Expect(got[1]).To(ContainSubstring("translates the transfers of device 0"))
}
