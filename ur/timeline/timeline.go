// Package timeline writes a runtime's calls in the Trace Event format, which Perfetto
// opens. It shows the time that each call took on the host.
//
//	w := timeline.NewWriter(file)
//	rt, err := ur.Config{Tracer: w.Trace}.Open(cuda.New())
//	...
//	err = errors.Join(rt.Close(), w.Close())
package timeline

import (
	"bufio"
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/urgo-project/urgo/ur"
)

// Writer turns traces into a timeline. It is safe for concurrent use.
type Writer struct {
	mu        sync.Mutex
	out       *bufio.Writer
	start     time.Time
	groups    map[string]*group
	separator string
	closed    bool
	err       error
}

// A group is the tracks of one device. Calls that overlap take different ones.
type group struct {
	id   int
	ends []time.Time // of the latest call on each track
}

type event struct {
	Name     string            `json:"name"`
	Phase    string            `json:"ph"`
	Group    int               `json:"pid"`
	Track    int               `json:"tid"`
	Start    float64           `json:"ts"`
	Duration float64           `json:"dur"`
	Args     map[string]string `json:"args"`
}

// tracksPerGroup keeps track numbers apart, which viewers take to be thread ids.
const tracksPerGroup = 100_000

// NewWriter starts a timeline on w.
func NewWriter(w io.Writer) *Writer {
	return &Writer{out: bufio.NewWriter(w), start: time.Now(), groups: map[string]*group{}, separator: "[\n"}
}

// Trace adds one call. It is a [ur.Tracer], and does nothing after Close.
func (w *Writer) Trace(t *ur.Trace) {
	args := map[string]string{}
	for _, attr := range t.Args {
		args[attr.Key] = attr.Value.String()
	}
	if t.Err != nil {
		args["error"] = t.Err.Error()
	} else {
		for _, attr := range t.Results {
			args[attr.Key] = attr.Value.String()
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return
	}
	g := w.group(t.Device)
	w.write(event{t.Call.String(), "X", g.id, g.id*tracksPerGroup + g.place(t), microseconds(t.Start.Sub(w.start)), microseconds(t.Duration), args})
}

// Close ends the timeline and returns the first error of writing it. It does not
// close the underlying writer.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.closed {
		w.group(nil) // so that even an empty timeline has its opening bracket
		_, err := w.out.WriteString("\n]\n")
		w.closed, w.err = true, cmp.Or(w.err, err, w.out.Flush())
	}
	return w.err
}

func (w *Writer) group(d *ur.Device) *group {
	name := "host"
	if d != nil {
		name = d.String() + " " + d.Info().Name
	}
	if w.groups[name] == nil {
		w.groups[name] = &group{id: len(w.groups) + 1}
		w.write(event{Name: "process_name", Phase: "M", Group: w.groups[name].id, Args: map[string]string{"name": name}})
	}
	return w.groups[name]
}

func (g *group) place(t *ur.Trace) (track int) {
	track = slices.IndexFunc(g.ends, t.Start.After)
	if track < 0 {
		track, g.ends = len(g.ends), append(g.ends, time.Time{})
	}
	g.ends[track] = t.Start.Add(t.Duration)
	return track
}

func (w *Writer) write(e event) {
	data, err := json.Marshal(e)
	if err == nil {
		_, err = w.out.WriteString(w.separator + string(data))
	}
	w.separator, w.err = ",\n", cmp.Or(w.err, err)
}

func microseconds(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }
