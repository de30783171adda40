package stress

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"flag"
	"os"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/urgo-project/urgo/adapters/null"
	"github.com/urgo-project/urgo/internal/kernels"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/internal/testing/testbed"
	"github.com/urgo-project/urgo/ur"
)

func TestMain(m *testing.M) {
	// The command line is parsed later, so it can still choose others.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "25", "rapid.steps": "80", "rapid.nofailfile": "true"} {
		Check(flag.Set(name, value))
	}
	os.Exit(m.Run())
}

const (
	modelDevices = 3
	onHost       = -1 // the owner of memory that every device reaches
)

// A buffer is the model of an allocation, or of an import, which shares its bytes.
type buffer struct {
	memory   ur.Memory
	bytes    []byte
	owner    int
	root     *buffer // the buffer itself, unless it is an import
	start    int     // in the root
	private  bool
	unusable bool
}

// A view is a part of a buffer.
type view struct {
	of     *buffer
	offset int
	size   int
}

func (v view) memory() ur.Memory { return v.of.memory.Slice(v.offset, v.offset+v.size) }
func (v view) bytes() []byte     { return v.of.bytes[v.offset:][:v.size] }

func (v view) overlaps(other view) bool {
	a, b := v.of.start+v.offset, other.of.start+other.offset
	return v.of.root == other.of.root && a < b+other.size && b < a+v.size
}

type export struct {
	handle ur.IPCHandle
	view
}

// A model says what a runtime must do. Each command takes effect in it at once. On the
// machine the commands pile up, chained by events, and seldom does the host wait.
type model struct {
	ctx     context.Context
	rt      *ur.Runtime
	enabled [modelDevices][modelDevices]bool
	buffers []*buffer // with some of the dead
	exports []export
	made    uint64 // counts the buffers, to give each its own bytes

	c       *ur.Context
	program *ur.Program
	kernel  *ur.Kernel
	queues  [modelDevices]*ur.Queue
	last    *ur.Event // after the latest command
	// aside is outside the chain. If new memory is still in use, what this queue writes gets mixed up.
	aside *ur.Queue
}

// lazy is a kind of simulator that runs nothing until it is waited for, so that a
// missing wait shows on every run.
func lazy(name string, simulate func(...null.Option) *testbed.Machine) testbed.Kind {
	return testbed.Kind{Name: name, New: func(_ testing.TB, devices int) *testbed.Machine {
		return simulate(null.Devices(devices), null.Lag(time.Hour))
	}}
}

func TestAgainstTheModel(t *testing.T) {
	testbed.Each(t, func(t *testing.T, kind testbed.Kind) {
		machine := kind.New(t, modelDevices)
		before := machine.Census()
		var made callSet
		rapid.Check(t, func(t *rapid.T) {
			m := &model{ctx: t.Context(), rt: Must(ur.Config{Tracer: made.note}.Open(machine.Adapter))}
			defer func() {
				expect(t, m.rt.Close(), nil)
				expect(t, machine.Settle(before), nil)
			}()
			m.open()
			actions := map[string]func(*rapid.T){
				"allocate": m.allocate, "free": m.free, "enable": m.enable, "disable": m.disable,
				"copy": m.copy, "launch": m.launch, "write": m.write, "fill": m.fill, "read": m.read,
				"export": m.export, "import": m.doImport, "close": m.close, "": m.checkLeaks,
				"move": m.move, "blocks": m.copyBlocks, "hand over": m.handOver, "call host": m.callHost, "ask": m.ask,
			}
			t.Repeat(actions)
			for _, b := range m.buffers {
				m.compare(t, m.aside.Device().Index(), view{b, 0, len(b.bytes)})
			}
		})
		if machine.Simulator != nil && !t.Failed() { // only the simulator has every capability
			made.expectAdded(t)
		}
	}, lazy("null", testbed.Simulate), lazy("pooled-null", testbed.SimulatePooled), testbed.CUDA, testbed.HIP)
}

// expect holds err to the result that the model gives, and reports whether that is success.
func expect(t *rapid.T, err, want error) bool {
	t.Helper()
	NewWithT(t).Expect(errors.Is(err, want)).To(BeTrue(), "got %v, want %v", err, want)
	return want == nil
}

func when(condition bool, result error) error {
	if condition {
		return result
	}
	return nil
}

func (m *model) open() {
	m.c = Must(m.rt.NewContext(m.rt.Devices()...))
	m.program = Must(m.c.LoadProgram(kernels.Images()...))
	m.kernel = Must(m.program.Kernel("copy_words"))
	for i, d := range m.rt.Devices() {
		m.queues[i] = Must(m.c.NewQueue(d))
	}
	m.aside = Must(m.c.NewQueue(m.rt.Devices()[0]))
	m.last = Must(m.aside.Record())
}

// chained runs work on a device's queue, after all earlier commands.
func (m *model) chained(device int, work func(*ur.Queue) error) error {
	q := m.queues[device]
	Check(q.WaitFor(m.last))
	err := work(q)
	Check(m.last.Close())
	m.last = Must(q.Record())
	return err
}

func (m *model) reaches(device int, b *buffer) bool {
	return b.owner == onHost || b.owner == device || m.enabled[device][b.owner]
}

func drawDevice(t *rapid.T) int { return rapid.IntRange(0, modelDevices-1).Draw(t, "device") }

// drawBuffer prefers the latest, which are the likeliest to be alive.
func (m *model) drawBuffer(t *rapid.T) *buffer {
	if len(m.buffers) == 0 {
		t.Skip("nothing is allocated")
	}
	return m.buffers[len(m.buffers)-1-rapid.IntRange(0, len(m.buffers)-1).Draw(t, "age")]
}

// drawViews returns n views of one size. Sizes and addresses are multiples of unit.
func (m *model) drawViews(t *rapid.T, n, unit, limit int) []view {
	views := make([]view, n)
	for i := range views {
		views[i].of = m.drawBuffer(t)
		limit = min(limit, len(views[i].of.bytes))
	}
	size := limit - rapid.IntRange(0, limit/unit-1).Draw(t, "shortfall")*unit
	for i := range views {
		views[i].size = size
		views[i].offset = rapid.IntRange(0, (len(views[i].of.bytes)-size)/unit).Draw(t, "offset") * unit
	}
	return views
}

func refusal(views ...view) error {
	return when(slices.ContainsFunc(views, func(v view) bool { return v.of.unusable }), ur.ErrInvalidMemObject)
}

// Few sizes make reuse likely. They lie on both sides of the pool's limits.
var sizes = []int{4, 256, 1000, 4096, 300 << 10}

const anySize = 1 << 20

func (m *model) allocate(t *rapid.T) {
	m.add(t, drawHow(t), drawDevice(t), rapid.SampledFrom(sizes).Draw(t, "size"))
}

func drawHow(t *rapid.T) string {
	return rapid.SampledFrom([]string{"pooled", "in order", "host", "exportable", "shared"}).Draw(t, "how")
}

// move is the steps that tempt a runtime to reuse memory too soon, which chance seldom
// puts in a row: copy a buffer, free it, and ask for its like.
func (m *model) move(t *rapid.T) {
	how, device, size := drawHow(t), drawDevice(t), rapid.SampledFrom(sizes).Draw(t, "size")
	dst, src := m.add(t, drawHow(t), drawDevice(t), size), m.add(t, how, device, size)
	m.copyViews(t, view{dst, 0, size}, view{src, 0, size})
	m.freeBuffer(t, src)
	m.add(t, how, device, size)
}

func (m *model) add(t *rapid.T, how string, device, size int) *buffer {
	m.made++
	d, b := m.rt.Devices()[device], &buffer{owner: device, bytes: noise(m.made, size)}
	m.buffers = append(m.buffers, b)
	b.root = b
	write := func(q *ur.Queue) error { return q.Write(b.memory, b.bytes) }
	switch how {
	case "pooled":
		b.memory = Must(m.c.AllocDevice(d, size))
	case "exportable":
		b.memory, b.private = Must(m.c.AllocDevice(d, size, ur.AllocExportable)), true
	case "host":
		b.memory, b.owner = Must(m.c.AllocHost(size)), onHost
	case "shared":
		b.memory, b.owner = Must(m.c.AllocShared(d, size)), onHost
	case "in order":
		b.memory = Must(m.queues[device].Alloc(size))
		expect(t, m.chained(device, write), nil)
		return b
	}
	if b.owner == onHost {
		copy(Must(b.memory.Host()), b.bytes)
	} else {
		expect(t, errors.Join(write(m.aside), m.aside.Finish(m.ctx)), nil)
	}
	return b
}

func (m *model) free(t *rapid.T) { m.freeBuffer(t, m.drawBuffer(t)) }

func (m *model) freeBuffer(t *rapid.T, b *buffer) {
	free := ur.Memory.Free
	switch device := drawDevice(t); rapid.SampledFrom([]string{"plain", "in order", "exclusive"}).Draw(t, "how") {
	case "in order":
		free = m.queues[device].Free
	case "exclusive": // in the chain, the queue waits for every use by another
		free = func(memory ur.Memory) error {
			return m.chained(device, func(q *ur.Queue) error { return q.FreeExclusive(memory) })
		}
	}
	expect(t, free(b.memory), when(b.unusable, ur.ErrInvalidMemObject))
	if b.unusable {
		m.buffers = slices.DeleteFunc(m.buffers, func(other *buffer) bool { return other == b })
	}
	b.unusable = true
}

func (m *model) enable(t *rapid.T) {
	if rapid.IntRange(0, 7).Draw(t, "all") == 7 {
		m.enableAll(t)
		return
	}
	from, to := drawDevice(t), drawDevice(t)
	want := cmp.Or(when(from == to, ur.ErrInvalidDevice), when(m.enabled[from][to], ur.ErrPeerAccessAlreadyEnabled))
	if expect(t, m.rt.Devices()[from].EnablePeerAccess(m.rt.Devices()[to]), want) {
		m.enabled[from][to] = true
	}
}

func (m *model) disable(t *rapid.T) {
	from, to := drawDevice(t), drawDevice(t)
	if m.enabled[from][to] {
		expect(t, m.last.Wait(m.ctx), nil)
	}
	want := cmp.Or(when(from == to, ur.ErrInvalidDevice), when(!m.enabled[from][to], ur.ErrPeerAccessNotEnabled))
	expect(t, m.rt.Devices()[from].DisablePeerAccess(m.rt.Devices()[to]), want)
	m.enabled[from][to] = false
}

func (m *model) copy(t *rapid.T) {
	views := m.drawViews(t, 2, 1, anySize)
	m.copyViews(t, views[0], views[1])
}

func (m *model) copyViews(t *rapid.T, dst, src view) {
	device := drawDevice(t)
	direct := m.reaches(device, dst.of) && m.reaches(device, src.of)
	if route, err := m.queues[device].Route(dst.memory(), src.memory()); expect(t, err, refusal(dst, src)) {
		isDirect := route == ur.RouteDirect
		NewWithT(t).Expect(isDirect).To(Equal(direct), "the route is %v", route)
	}
	route := rapid.SampledFrom([]ur.Route{0, ur.RouteDirect, ur.RouteStaged}).Draw(t, "route")
	err := m.chained(device, func(q *ur.Queue) error {
		if route == 0 {
			return q.Copy(dst.memory(), src.memory())
		}
		return q.CopyVia(route, dst.memory(), src.memory())
	})
	if expect(t, err, cmp.Or(refusal(dst, src), when(dst.overlaps(src), ur.ErrMemCopyOverlap), when(route == ur.RouteDirect && !direct, ur.ErrPeerAccessNotEnabled))) {
		copy(dst.bytes(), src.bytes())
	}
}

func (m *model) launch(t *rapid.T) {
	views := m.drawViews(t, 2, 4, 1000)
	dst, src := views[0], views[1]
	var able []int
	for device := range modelDevices {
		if m.reaches(device, dst.of) && m.reaches(device, src.of) {
			able = append(able, device)
		}
	}
	if able == nil || dst.overlaps(src) {
		t.Skip("the kernel would misbehave")
	}
	submit := m.drawLaunch(t)
	err := m.chained(rapid.SampledFrom(able).Draw(t, "device"), func(q *ur.Queue) error { return submit(q, dst.memory(), src.memory()) })
	if expect(t, err, refusal(dst, src)) {
		copy(dst.bytes(), src.bytes())
	}
}

func (m *model) write(t *rapid.T) {
	dst := m.drawViews(t, 1, 1, anySize)[0]
	data := noise(rapid.Uint64().Draw(t, "contents"), dst.size)
	if expect(t, m.chained(drawDevice(t), func(q *ur.Queue) error { return q.Write(dst.memory(), data) }), refusal(dst)) {
		copy(dst.bytes(), data)
	}
	clear(data)
}

func (m *model) fill(t *rapid.T) {
	dst, pattern := m.drawViews(t, 1, 1, anySize)[0], rapid.SliceOfN(rapid.ByteMax(2), 1, 12).Draw(t, "pattern")
	dst.size -= dst.size % len(pattern)
	if expect(t, m.chained(drawDevice(t), func(q *ur.Queue) error { return q.Fill(dst.memory(), pattern) }), refusal(dst)) {
		copy(dst.bytes(), bytes.Repeat(pattern, dst.size/len(pattern)))
	}
}

func (m *model) read(t *rapid.T) { m.compare(t, drawDevice(t), m.drawViews(t, 1, 1, anySize)[0]) }

func (m *model) compare(t *rapid.T, device int, v view) {
	got := make([]byte, v.size)
	if expect(t, m.chained(device, func(q *ur.Queue) error { return q.Read(m.ctx, got, v.memory()) }), refusal(v)) {
		expect(t, mismatch(got, v.bytes()), nil)
	}
}

func (m *model) export(t *rapid.T) {
	v, flags := m.drawViews(t, 1, 4, anySize)[0], rapid.SampledFrom([]ur.ExportFlags{ur.ExportWithNeighbors, 0}).Draw(t, "flags")
	handle, err := v.memory().ExportIPC(flags)
	if expect(t, err, cmp.Or(
		when(v.of.unusable || v.of.owner == onHost || v.of.root != v.of, ur.ErrInvalidMemObject),
		when(!v.of.private && flags == 0, ur.ErrExposesNeighbors),
		when(!m.rt.Devices()[0].Supports(ur.CapabilityIPC), ur.ErrUnsupportedFeature),
	)) {
		m.exports = append(m.exports, export{handle, v})
	}
}

func (m *model) doImport(t *rapid.T) {
	if m.exports == nil {
		t.Skip("nothing is exported")
	}
	e := m.exports[len(m.exports)-1-rapid.IntRange(0, len(m.exports)-1).Draw(t, "age")]
	memory, _, err := m.c.OpenIPC(m.rt.Devices()[drawDevice(t)], e.handle)
	if expect(t, err, when(e.of.unusable, ur.ErrInvalidIPCHandle)) {
		m.buffers = append(m.buffers, &buffer{memory: memory, bytes: e.bytes(), owner: e.of.owner, root: e.of, start: e.offset})
	}
}

// close closes something whose work may be unfinished, and makes a new one.
func (m *model) close(t *rapid.T) {
	switch what := rapid.IntRange(0, 9).Draw(t, "what"); {
	case what < 7:
		q := &m.queues[drawDevice(t)]
		expect(t, (*q).Close(), nil)
		expect(t, (*q).Finish(m.ctx), ur.ErrInvalidQueue)
		*q = m.drawQueue(t, (*q).Device())
	case what < 9:
		expect(t, m.program.Close(), nil)
		expect(t, m.aside.Launch(m.kernel, ur.Range(1)), ur.ErrInvalidKernel)
		m.program = Must(m.c.LoadProgram(kernels.Images()...))
		m.kernel = Must(m.program.Kernel("copy_words"))
	default:
		// Nothing could wait for this work later, before a link that it uses is disabled.
		if m.enabled != [modelDevices][modelDevices]bool{} {
			expect(t, m.last.Wait(m.ctx), nil)
		}
		expect(t, m.c.Close(), nil)
		expect(t, m.last.Close(), ur.ErrInvalidEvent)
		for _, b := range m.buffers {
			b.unusable = true
		}
		m.buffers = m.buffers[max(0, len(m.buffers)-1):]
		m.open()
	}
}

// checkLeaks holds the runtime's own list of what is open to the model's.
func (m *model) checkLeaks(t *rapid.T) {
	want := len(m.queues) + len([]any{m.c, m.program, m.aside, m.last})
	for _, b := range m.buffers {
		if !b.unusable {
			want++
		}
	}
	for _, row := range m.enabled {
		want += len(slices.DeleteFunc(row[:], func(enabled bool) bool { return !enabled }))
	}
	NewWithT(t).Expect(m.rt.Leaks()).To(HaveLen(want))
}
