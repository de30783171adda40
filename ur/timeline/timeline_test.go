package timeline_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"
	"time"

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
	var out bytes.Buffer
	var events []event
	w := timeline.NewWriter(&out)
	work(w)
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	w.Trace(&ur.Trace{})
	if err := errors.Join(w.Close(), json.Unmarshal(out.Bytes(), &events)); err != nil {
		t.Fatalf("%v in %s", err, &out)
	}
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
	calls, groups := record(t, func(w *timeline.Writer) {
		rt, err := ur.Config{Tracer: w.Trace}.Open(null.New())
		if err != nil {
			t.Fatal(err)
		}
		a, b := rt.Devices()[0], rt.Devices()[1]
		if err := errors.Join(b.EnablePeerAccess(a), a.DisablePeerAccess(b), rt.Close()); !errors.Is(err, ur.ErrPeerAccessNotEnabled) {
			t.Fatal(err)
		}
	})
	var got []string
	for _, e := range calls {
		got = append(got, strings.Fields(groups[e.Pid])[0]+" "+e.Name+" "+e.Args["peer"])
	}
	want := []string{"null:1 Device.EnablePeerAccess null:0", "null:0 Device.DisablePeerAccess null:1", "host Runtime.Close "}
	if !reflect.DeepEqual(got, want) || !strings.Contains(calls[1].Args["error"], "not enabled") || !strings.Contains(groups[calls[0].Pid], "simulated") {
		t.Errorf("got %q from %v in %v", got, calls, groups)
	}
}

func TestOverlappingCallsTakeDifferentTracks(t *testing.T) {
	calls, _ := record(t, func(w *timeline.Writer) {
		now := time.Now()
		for _, start := range []time.Duration{0, 5, 11} {
			w.Trace(&ur.Trace{Call: ur.CallQueueFinish, Start: now.Add(start * time.Millisecond), Duration: 10 * time.Millisecond})
		}
	})
	if calls[0].Tid == calls[1].Tid || calls[0].Tid != calls[2].Tid || calls[0].Dur != 10_000 || int(calls[1].Ts-calls[0].Ts+0.5) != 5000 {
		t.Errorf("got %+v", calls)
	}
}

func TestEmptyTimeline(t *testing.T) {
	if calls, _ := record(t, func(*timeline.Writer) {}); calls != nil {
		t.Errorf("got %v", calls)
	}
}

func TestCloseReportsAFailedWrite(t *testing.T) {
	reader, writer := io.Pipe()
	if err := errors.Join(reader.Close(), timeline.NewWriter(writer).Close()); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}
