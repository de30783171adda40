package null_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/null"
	"github.com/urgo-project/urgo/internal/raw"
	"github.com/urgo-project/urgo/ur/driver"
)

const (
	granule = 2 << 20
	// patience is only ever used up by a test that fails.
	patience = time.Minute
)

// fullDevice is every interface of a simulated device.
type fullDevice interface {
	driver.PeerDevice
	driver.ProgramDevice
	driver.GraphDevice
	driver.PointerDevice
	driver.RegisterDevice
	driver.IPCDevice
	driver.VirtualDevice
	driver.SharingDevice
	driver.RDMADevice
	driver.DMABufDevice
	driver.NativeDevice
}

type fullQueue interface {
	driver.LaunchQueue
	driver.CancelQueue
	driver.HintQueue
	driver.GraphQueue
	driver.NativeHandle
}

// A rig drives the adapter as package ur would, without ur's checks in between. It
// closes what it made, and then expects nothing to be left.
type rig struct {
	*WithT
	t       *testing.T
	ctx     context.Context
	adapter *null.Adapter
	devices []fullDevice
	queues  []fullQueue
}

// wordKernels each make one access of one kind.
var wordKernels = []null.Option{
	null.Kernel("move", func(_ *null.Item, dst, src null.Ptr[uint32]) { dst.Store(0, src.Load(0)) }),
	null.Kernel("bump", func(_ *null.Item, dst, _ null.Ptr[uint32]) { null.AtomicAdd(dst, 1) }),
	null.Kernel("await", func(_ *null.Item, dst, src null.Ptr[uint32]) {
		null.AtomicStore(dst, 1)
		for null.AtomicLoad(src) == 0 {
			time.Sleep(time.Millisecond)
		}
	}),
}

func newRig(t *testing.T, options ...null.Option) *rig {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	r := &rig{WithT: NewWithT(t), t: t, ctx: ctx, adapter: null.New(append(options, wordKernels...)...)}
	t.Cleanup(func() { r.Expect(r.adapter.Usage()).To(BeZero()) })
	for _, d := range got(r.adapter.Open())[0].Devices() {
		r.ok(d.Retain())
		r.later(d.Release)
		r.devices, r.queues = append(r.devices, d.(fullDevice)), append(r.queues, r.newQueue(d))
	}
	return r
}

// got is for calls that a test relies on, not for those that it tests.
func got[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func failure[T any](_ T, err error) error { return err }

func (r *rig) ok(err error) {
	r.t.Helper()
	r.Expect(err).NotTo(HaveOccurred())
}

func (r *rig) fails(err, result error, words ...string) {
	r.t.Helper()
	r.Expect(err).To(MatchError(result))
	for _, word := range words {
		r.Expect(err.Error()).To(ContainSubstring(word))
	}
}

// later gives something up at the end, unless the test has done so by then.
func (r *rig) later(undo func() error) { r.t.Cleanup(func() { _ = undo() }) }

func (r *rig) needs(c driver.Capability) {
	if reason := r.devices[0].Info().Unsupported[c]; reason != "" {
		r.t.Skip(reason)
	}
}

func (r *rig) newQueue(d driver.Device) fullQueue {
	q := got(d.NewQueue()).(fullQueue)
	r.later(func() error {
		_ = q.Cancel()
		return q.Close()
	})
	return q
}

func (r *rig) allocFor(device int, request driver.AllocRequest) driver.Span {
	memory := driver.Span{Addr: got(r.devices[device].Alloc(request)), Size: request.Size, Kind: request.Kind}
	r.later(func() error { return r.devices[device].Free(memory) })
	return memory
}

// alloc returns device memory that holds one value in every byte.
func (r *rig) alloc(device, size int, value byte) driver.Span {
	return paint(r.allocFor(device, driver.AllocRequest{Kind: driver.MemoryDevice, Size: size}), value)
}

func (r *rig) enable(from, to int) {
	r.ok(r.devices[from].EnablePeerAccess(r.devices[to]))
	r.later(func() error { return r.devices[from].DisablePeerAccess(r.devices[to]) })
}

func (r *rig) record(q driver.Queue, device int) driver.TimedEvent {
	e := got(r.devices[device].NewEvent(true))
	r.later(e.Close)
	r.ok(q.Record(e))
	return e.(driver.TimedEvent)
}

func (r *rig) copy(device int, dst, src driver.Span) error {
	if err := r.queues[device].Copy(dst, src); err != nil {
		return err
	}
	return r.queues[device].Finish(r.ctx)
}

// read returns memory as the copies of one device see it.
func (r *rig) read(device int, memory driver.Span) []byte {
	host := r.allocFor(device, driver.AllocRequest{Kind: driver.MemoryHost, Size: memory.Size})
	r.ok(r.copy(device, host, memory))
	return bytesAt(host)
}

// command returns a launch of one of the wordKernels.
func (r *rig) command(device int, name string, dst, src driver.Span) driver.Command {
	program := got(r.devices[device].LoadProgram([][]byte{null.Image()}))
	r.later(program.Close)
	return driver.Command{
		Kind:   driver.CommandLaunch,
		Kernel: got(program.Kernel(name)),
		Grid:   driver.Grid{Groups: [3]int{1, 1, 1}, GroupSize: [3]int{1, 1, 1}},
		Args:   raw.BytesOf([]uintptr{dst.Addr, src.Addr}),
	}
}

func (r *rig) start(device int, name string, dst, src driver.Span) {
	c := r.command(device, name, dst, src)
	r.ok(r.queues[device].Launch(c.Kernel, c.Grid, c.Args))
}

func (r *rig) launch(device int, name string, dst, src driver.Span) error {
	r.start(device, name, dst, src)
	return r.queues[device].Finish(r.ctx)
}

// spin keeps a kernel running in the device's queue until the result is called.
func (r *rig) spin(device int) (release func()) {
	flags := paint(r.allocFor(device, driver.AllocRequest{Kind: driver.MemoryHost, Size: 8}), 0)
	r.start(device, "await", flags, part(flags, 4, 8))
	hurry, cancel := context.WithCancel(r.ctx)
	cancel()
	r.fails(r.queues[device].Finish(hurry), context.Canceled)
	r.Eventually(func() uint32 { return wordAt(flags) }, patience).Should(Equal(uint32(1)))
	return func() { paint(part(flags, 4, 8), 1) }
}

func (r *rig) reserve(granules int) driver.Span {
	r.needs(driver.CapabilityVirtualMemory)
	size := granules * granule
	memory := driver.Span{Addr: got(r.devices[0].Reserve(size, granule)), Size: size, Kind: driver.MemoryDevice}
	r.later(func() error { return r.devices[0].Unreserve(memory) })
	return memory
}

// mapNew puts new memory of owner behind at, and opens it to the users.
func (r *rig) mapNew(at driver.Span, owner int, users ...int) driver.PhysicalMemory {
	p := got(r.devices[owner].NewPhysicalMemory(at.Size))
	r.later(p.Close)
	r.mapAt(at, p, users...)
	return p
}

func (r *rig) mapAt(at driver.Span, p driver.PhysicalMemory, users ...int) {
	r.ok(p.Map(at))
	r.later(func() error { return p.Unmap(at) })
	for _, user := range users {
		r.ok(r.devices[user].SetAccess(at, driver.AccessReadWrite))
	}
}

// bytesAt looks behind the simulator's back: all of its memory is the host's.
func bytesAt(memory driver.Span) []byte { return raw.Bytes(memory.Addr, memory.Size) }

func wordAt(memory driver.Span) uint32 { return binary.LittleEndian.Uint32(bytesAt(memory)) }

func paint(memory driver.Span, value byte) driver.Span {
	copy(bytesAt(memory), repeated(value, memory.Size))
	return memory
}

func repeated(value byte, n int) []byte { return bytes.Repeat([]byte{value}, n) }

// only counts the bytes of memory that hold value, which keeps a failure's message short.
func only(memory driver.Span, value byte) int { return bytes.Count(bytesAt(memory), []byte{value}) }

func part(memory driver.Span, from, to int) driver.Span {
	memory.Addr, memory.Size = memory.Addr+uintptr(from), to-from
	return memory
}

func topologyFile(t *testing.T, text string) null.Option {
	path := filepath.Join(t.TempDir(), "machine.yml")
	NewWithT(t).Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
	return null.Topology(path)
}
