package corpus

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/null"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/ur"
)

// sites collects the places that a report must name.
type sites []string

// next adds the line after the caller's.
func (s *sites) next() {
	_, _, line, _ := runtime.Caller(1)
	*s = append(*s, fmt.Sprintf("report_test.go:%d", line+1))
}

// lineOf returns the place of the first statement that follows a declaration in testdata.
func lineOf(file, declaration, statement string) string {
	source := string(Must(os.ReadFile("testdata/" + file)))
	start := strings.Index(source, "("+declaration+",")
	return fmt.Sprintf("%s:%d", file, 1+strings.Count(source[:start+strings.Index(source[start:], statement)], "\n"))
}

func TestARaceBetweenQueuesNamesBothSides(t *testing.T) {
	for _, s := range schedules {
		var want sites
		err := play(func(r *rig) {
			values := make([]uint32, words)
			want.next()
			x := Must(ur.AllocDevice[uint32](r.Context, r.devices[2], words))
			want.next()
			Check(ur.Fill(r.a, x, 1))
			want.next()
			Check(ur.Read(r.ctx, r.b, values, x))
		}, s, false, null.Sanitize())
		NewWithT(t).Expect(err).To(FailWith(ur.ErrDeviceFault, append(want, race, "null:0", "null:1", "null:2", "queue", "256 bytes", "wait")...))
	}
}

func TestARaceInAKernelNamesBothThreadsLines(t *testing.T) {
	const name = "warp_branches_race"
	err := play(kernelNamed(name).body("nvcc"), schedules[0], false, null.Sanitize())
	NewWithT(t).Expect(err).To(FailWith(ur.ErrDeviceFault, race, name, "shared", "thread (3, 0, 0)", "thread (20, 0, 0)",
		lineOf("shared.cuh", name, "s[0] = in[t]"), lineOf("shared.cuh", name, "out[0] = s[0]"), "kernel_test.go:"))
}

func TestAUseOfUnsetMemoryNamesItsThreadAndLine(t *testing.T) {
	const name = "last_element_is_unset"
	err := play(kernelNamed(name).body("nvcc"), schedules[0], false, null.Sanitize())
	NewWithT(t).Expect(err).To(FailWith(ur.ErrDeviceFault, unset, name, "thread (63, 0, 0)", lineOf("unset.cuh", name, "3 * fresh[t]"), "rig_test.go:"))
}

// thrice runs a kernel's mistake three times over, and returns what was printed.
func thrice(name string, options ...null.Option) (string, error) {
	var printed bytes.Buffer
	err := play(func(r *rig) {
		for range 3 {
			kernelNamed(name).body("nvcc")(r)
			r.finish(r.a)
		}
	}, schedules[0], false, append(options, null.SanitizeWarn(&printed))...)
	return printed.String(), err
}

func TestWarnPrintsEachFindingOnceAndGoesOn(t *testing.T) {
	g := NewWithT(t)
	for _, name := range []string{"warp_branches_race", "later_block_reads", "unset_decides_a_branch", "read_past_the_end", "shared_read_past_the_end"} {
		printed, err := thrice(name)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(strings.Count(printed, kernelNamed(name).finding)).To(Equal(1))
		g.Expect(printed).To(ContainSubstring(name))
	}

	for _, s := range schedules {
		var printed bytes.Buffer
		expect(t, s, play(func(r *rig) {
			for range 3 {
				x := r.zeros(0)
				Check(ur.Fill(r.a, x, 1))
				Check(ur.Fill(r.b, x, 2))
				r.launch(r.a, "scale", words, ur.Ptr(r.zeros(0)), word(2))
			}
		}, s, false, null.SanitizeWarn(&printed)), harmless)
		text := printed.String()
		g.Expect(strings.Count(text, race)).To(Equal(1), text)
		g.Expect(strings.Count(text, integer)).To(Equal(1), text)
	}
}

type panicking struct{}

func (panicking) Write([]byte) (int, error) { panic("the log is closed") }

func TestAWriterThatPanicsHoldsNothingUp(t *testing.T) {
	var ended atomic.Bool
	go func() {
		defer ended.Store(true)
		_ = play(func(r *rig) {
			x := r.zeros(0)
			for i, q := range []*ur.Queue{r.a, r.b, r.queue(2)} {
				r.write(q, x, uint32(i))
				time.Sleep(20 * time.Millisecond)
			}
		}, schedules[0], false, null.SanitizeWarn(panicking{}))
	}()
	Await(t, "the program ends", ended.Load)
}

func TestWarnStillStopsAWriteOutOfBounds(t *testing.T) {
	_, err := thrice("write_past_the_end")
	NewWithT(t).Expect(err).To(FailWith(ur.ErrDeviceFault, bounds))
}

func TestSilenceGoesByTheKernelsName(t *testing.T) {
	silence := null.SanitizeSilence("warp_*", "unset_decides_a_branch_wrong", "shared_read_past_*")
	for name, finding := range map[string]string{
		"warp_branches_race": harmless, "unset_decides_a_branch": harmless, "shared_read_past_the_end": harmless,
		"shared_read_after_write": race, "unset_is_an_index": unset, "read_past_the_end": bounds,
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			expect(t, schedules[0], play(kernelNamed(name).body("nvcc"), schedules[0], false, null.Sanitize(), silence), finding)
			printed, err := thrice(name, silence)
			g.Expect(err).NotTo(HaveOccurred(), printed)
			silent := printed == ""
			g.Expect(silent).To(Equal(finding == harmless), printed)
		})
	}
}

func TestTheSanitizerIsOffByDefault(t *testing.T) {
	for _, name := range []string{"shared_read_after_write", "unset_decides_a_branch"} {
		expect(t, schedules[0], play(kernelNamed(name).body("nvcc"), schedules[0], false), harmless)
	}
}
