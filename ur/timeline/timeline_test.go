package timeline_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/null"
	"github.com/urgo-project/urgo/ur"
	"github.com/urgo-project/urgo/ur/timeline"
)

type event struct {
	Name, Ph string
	Pid, Tid int
	Ts, Dur  float64
	Args     map[string]string
}

// record returns the calls of a timeline, and the name of each group.
func record(t *testing.T, work func(*timeline.Writer)) (calls []event, groups map[int]string) {
	t.Helper()
	g := NewWithT(t)
	var out bytes.Buffer
	var events []event
	w := timeline.NewWriter(&out)
	work(w)
	g.Expect(w.Close()).To(Succeed())
	w.Trace(&ur.Trace{})
	g.Expect(errors.Join(w.Close(), json.Unmarshal(out.Bytes(), &events))).To(Succeed(), "%+v", &out)
	groups = map[int]string{}
	for _, e := range events {
		if e.Ph == "X" {
			calls = append(calls, e)
		} else {
			groups[e.Pid] = e.Args["name"]
		}
	}
	return calls, groups
}

func TestCallsAreGroupedByDevice(t *testing.T) {
	g := NewWithT(t)
	calls, groups := record(t, func(w *timeline.Writer) {
		rt, err := ur.Config{Tracer: w.Trace}.Open(null.New())
		g.Expect(err).NotTo(HaveOccurred())
		a, b := rt.Devices()[0], rt.Devices()[1]
		g.Expect(errors.Join(b.EnablePeerAccess(a), a.DisablePeerAccess(b), rt.Close())).To(MatchError(ur.ErrPeerAccessNotEnabled))
	})
	var got []string
	for _, e := range calls {
		got = append(got, strings.Fields(groups[e.Pid])[0]+" "+e.Name+" "+e.Args["peer"])
	}
	want := []string{"null:1 Device.EnablePeerAccess null:0", "null:0 Device.DisablePeerAccess null:1", "host Runtime.Close "}
	g.Expect(got).To(Equal(want), "%+v, %+v", calls, groups)
	g.Expect(calls[1].Args["error"]).To(ContainSubstring("not enabled"), "%+v, %+v", calls, groups)
	g.Expect(groups[calls[0].Pid]).To(ContainSubstring("simulated"), "%+v, %+v", calls, groups)
}

func TestOverlappingCallsTakeDifferentTracks(t *testing.T) {
	g := NewWithT(t)
	calls, _ := record(t, func(w *timeline.Writer) {
		now := time.Now()
		for _, start := range []time.Duration{0, 5, 11} {
			w.Trace(&ur.Trace{Call: ur.CallQueueFinish, Start: now.Add(start * time.Millisecond), Duration: 10 * time.Millisecond})
		}
	})
	g.Expect(calls[0].Tid).NotTo(Equal(calls[1].Tid), "%+v", calls)
	g.Expect(calls[0].Tid).To(Equal(calls[2].Tid), "%+v", calls)
	g.Expect(calls[0].Dur).To(BeNumerically("==", 10_000), "%+v", calls)
	g.Expect(int(calls[1].Ts-calls[0].Ts+0.5)).To(Equal(5000), "%+v", calls)
}

func TestEmptyTimeline(t *testing.T) {
	calls, _ := record(t, func(*timeline.Writer) {})
	NewWithT(t).Expect(calls).To(BeNil())
}

func TestCloseReportsAFailedWrite(t *testing.T) {
	reader, writer := io.Pipe()
	NewWithT(t).Expect(errors.Join(reader.Close(), timeline.NewWriter(writer).Close())).To(MatchError(io.ErrClosedPipe))
}
