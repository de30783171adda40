package null_test

import (
	"errors"
	"os"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/null"
	"github.com/urgo-project/urgo/ur/driver"
)

func TestFailHitsTheChosenCalls(t *testing.T) {
	r := newRig(t)
	fails := func() bool { return errors.Is(failure(r.devices[1].AvailableMemory()), driver.ErrOutOfResources) }
	fails()
	r.adapter.Fail(driver.OpDeviceAvailableMemory, 2, driver.ErrOutOfResources)
	r.Expect([]bool{fails(), fails(), fails()}).To(Equal([]bool{false, true, false}))
	r.adapter.Fail(driver.OpDeviceAvailableMemory, null.Always, driver.ErrOutOfResources)
	r.Expect([]bool{fails(), fails()}).To(Equal([]bool{true, true}))
	r.adapter.Fail(driver.OpDeviceAvailableMemory, null.Always, nil)
	r.Expect(fails()).To(BeFalse())
	r.Expect(r.adapter.Calls(driver.OpDeviceAvailableMemory)).To(Equal(7))
	r.Expect(func() { r.adapter.Fail(driver.OpDeviceFree, -1, nil) }).To(Panic())
}

func TestALostDeviceReallyStops(t *testing.T) {
	r := newRig(t)
	r.spin(0)
	r.adapter.Fail(driver.OpQueueIdle, 1, driver.ErrDeviceLost)
	r.fails(failure(r.queues[0].Idle()), driver.ErrDeviceLost)
	r.fails(r.queues[0].Finish(r.ctx), driver.ErrDeviceLost)
	r.ok(r.queues[1].Finish(r.ctx))
}

// A workload makes every call of the driver, and gives up what it has after the first failure.
type workload struct {
	err  error
	undo []func() error
}

type stopped struct{}

func (w *workload) do(err error, undo ...func() error) {
	w.err = err
	if err != nil {
		panic(stopped{})
	}
	w.undo = append(w.undo, undo...)
}

func (w *workload) run(r *rig, a *null.Adapter, foreign driver.Span) {
	defer func() {
		if cause := recover(); cause != nil && cause != (stopped{}) {
			panic(cause)
		}
		for _, undo := range slices.Backward(w.undo) {
			w.err = errors.Join(w.err, undo())
		}
	}()
	platforms, err := a.Open()
	w.do(err)
	d, peer := platforms[0].Devices()[0].(fullDevice), platforms[0].Devices()[1]
	w.do(d.Retain(), d.Release)
	w.do(failure(d.AvailableMemory()))
	w.do(failure(d.PeerInfo(peer)))
	w.do(d.EnablePeerAccess(peer), func() error { return d.DisablePeerAccess(peer) })
	w.do(failure(d.Register(foreign)), func() error { return d.Unregister(foreign) })
	x := driver.Span{Size: os.Getpagesize(), Kind: driver.MemoryDevice}
	x.Addr, err = d.Alloc(driver.AllocRequest{Kind: x.Kind, Size: x.Size})
	w.do(err, func() error { return d.Free(x) })
	w.do(failure(d.PointerInfo(x.Addr)))
	w.share(d, x)
	w.enqueue(r, d, x)
}

func (w *workload) share(d fullDevice, x driver.Span) {
	token, err := d.ExportMemory(x)
	w.do(err)
	opened, err := d.OpenMemory(token)
	w.do(err, func() error { return d.CloseMemory(opened) })
	dmaBuf, err := d.ExportDMABuf(x)
	w.do(err, dmaBuf.Close)
	w.do(d.FlushRDMAWrites(driver.RDMATargetDevice, driver.RDMAScopeOwner))

	w.do(failure(d.Granularity()))
	at := driver.Span{Size: granule}
	at.Addr, err = d.Reserve(granule, granule)
	w.do(err, func() error { return d.Unreserve(at) })
	made, err := d.NewPhysicalMemory(granule)
	w.do(err, func() error { return made.Close() })
	file, err := d.ExportPhysicalMemory(made)
	w.do(err, file.Close)
	imported, err := d.ImportPhysicalMemory(int(file.Fd()), granule)
	w.do(err, func() error { return imported.Close() })
	w.do(imported.Map(at), func() error { return imported.Unmap(at) })
	w.do(d.SetAccess(at, driver.AccessRead))
	next, err := d.(driver.PlacingDevice).ReserveAt(at.Addr+granule, granule, granule)
	w.do(err, func() error { return d.Unreserve(driver.Span{Addr: next, Size: granule}) })
}

func (w *workload) enqueue(r *rig, d fullDevice, x driver.Span) {
	program, err := d.LoadProgram([][]byte{[]byte(".version 7.0\n.target sm_50\n.address_size 64\n.visible .global .u32 word;\n.visible .entry idle() { ret; }\n")})
	w.do(err, func() error { return program.Close() })
	w.do(failure(program.Global("word")))
	kernel, err := program.Kernel("idle")
	w.do(err)
	w.do(failure(kernel.(driver.OccupancyKernel).Occupancy(1, 0)))
	urgent, err := d.(driver.PriorityDevice).NewQueueWithPriority(driver.PriorityHigh)
	w.do(err, func() error { return urgent.Close() })
	launch := driver.Command{Kind: driver.CommandLaunch, Kernel: kernel, Grid: driver.Grid{Groups: [3]int{1, 1, 1}, GroupSize: [3]int{1, 1, 1}}}
	g, err := d.NewGraph([]driver.Command{launch})
	w.do(err, func() error { return g.Close() })
	w.do(g.Update(0, launch))
	made, err := d.NewQueue()
	w.do(err, func() error { return made.Close() })
	e, err := d.NewEvent(true)
	w.do(err, func() error { return e.Close() })

	q, low, high := made.(fullQueue), part(x, 0, 8), part(x, 8, 16)
	w.do(q.Launch(kernel, launch.Grid, nil))
	w.do(q.LaunchGraph(g))
	w.do(q.Copy(low, high))
	w.do(q.Copy2D(low, high, driver.Rect{Width: 4, Height: 2, DstPitch: 4, SrcPitch: 4}))
	w.do(q.Fill(x, 0, 1))
	w.do(q.Prefetch(x, driver.MigrateToHost))
	w.do(q.Advise(x, driver.AdviceSetReadMostly))
	w.do(q.Record(e))
	w.do(q.WaitFor(e))
	w.do(e.Wait(r.ctx))
	w.do(failure(e.Done()))
	w.do(failure(e.(driver.TimedEvent).Since(e)))
	w.do(q.Finish(r.ctx))
	w.do(failure(q.Idle()))
	w.do(q.Cancel())
	w.do(failure(d.NativeContext()))
	adopted, err := d.AdoptQueue(q.Native())
	w.do(err, func() error { return adopted.Close() })
	foreign, err := d.AdoptEvent(e.(driver.NativeHandle).Native())
	w.do(err, func() error { return foreign.Close() })
	w.order(r, d, made, low)
	w.lend(r, d, made, x)
}

func (w *workload) lend(r *rig, d driver.Device, q driver.Queue, x driver.Span) {
	byDefault, err := d.(driver.DefaultStreamDevice).DefaultQueue()
	w.do(err, func() error { return byDefault.Close() })
	w.do(q.(driver.BlockCopyQueue).CopyBlocks(x, x, []driver.Block{{Src: 8, Size: 8}}))
	w.do(q.Finish(r.ctx))
	_, previous, err := q.(driver.NativeCommandQueue).Enter()
	w.do(err, func() error { return q.(driver.NativeCommandQueue).Leave(previous) })
	captured := q.(driver.GraphCaptureQueue)
	w.do(captured.BeginCapture())
	w.do(failure(captured.Capturing()))
	w.do(q.Fill(x, 0, 1))
	g, err := captured.EndCapture()
	w.do(err, func() error { return g.Close() })
	empty, _, err := d.(driver.NativeGraphDevice).NewNativeGraph()
	w.do(err, func() error { return empty.Close() })
}

func TestEveryCallCanFailAndLeaksNothing(t *testing.T) {
	r := newRig(t)
	r.needs(driver.CapabilityIPC)
	foreign, injected := r.alloc(0, 8, 0), errors.New("injected")
	var healthy workload
	healthy.run(r, null.New(), foreign)
	r.ok(healthy.err)
	for _, op := range driver.OpValues() {
		if op == driver.OpDivisibleDeviceDivide || op == driver.OpNativeCallQueueNativeCalls {
			continue // a simulated device has no such call
		}
		var w workload
		adapter := null.New()
		adapter.Fail(op, 1, injected)
		w.run(r, adapter, foreign)
		r.Expect(w.err).To(MatchError(injected), "%v", op)
		r.Expect(adapter.Usage()).To(BeZero(), "%v", op)
	}
}

func TestUsageCountsWhatIsAlive(t *testing.T) {
	r := newRig(t, null.Devices(2))
	r.enable(1, 0)
	x := r.alloc(0, 10, 0)
	r.graph(r.command(0, "bump", x, x))
	e := r.record(r.queues[0], 0)
	r.Expect(r.adapter.Usage()).To(Equal(null.Usage{Allocations: 1, Bytes: 10, Queues: 2, Events: 1, Programs: 1, Graphs: 1, Retained: 2, Links: 1}))
	r.ok(e.Close())
	r.fails(e.Close(), driver.ErrInvalidOperation, "twice")
}

func TestADeviceWorksOnlyWhileItIsRetained(t *testing.T) {
	g := NewWithT(t)
	d := got(null.New().Open())[0].Devices()[0]
	g.Expect(failure(d.NewQueue())).To(MatchError(ContainSubstring("not retained")))
	g.Expect(d.Release()).To(MatchError(driver.ErrInvalidOperation))
}
