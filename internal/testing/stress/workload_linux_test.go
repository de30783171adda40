package stress

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"syscall"

	"github.com/urgo-project/urgo/internal/kernels"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/ur"
	"github.com/urgo-project/urgo/ur/driver"
)

// A run is one pass of a workload, during which a driver's call may fail. It tries a
// failed step again, so its results must be right all the same.
type run struct {
	ctx     context.Context
	foreign ur.IPCHandle // of another machine; its memory holds noise(0, small)
	pages   []byte       // to register
	tracer  func(*ur.Trace)
	errs    []error // all that the calls returned
	wrong   error   // the first wrong result

	foreignEvent ur.IPCHandle // of that machine too, or nil if it has no IPC events

	rt   *ur.Runtime
	a, b *ur.Device
	c    *ur.Context
	q    *ur.Queue // on a
}

const small = 256

// givingUp ends a run in which a step has failed twice.
type givingUp struct{}

// note keeps the error of a step that cannot be tried again, such as a Close.
func (r *run) note(err error) bool {
	if err != nil {
		r.errs = append(r.errs, err)
	}
	return err != nil
}

func (r *run) do(step func() error) {
	for range 2 {
		if !r.note(step()) {
			return
		}
	}
	panic(givingUp{})
}

func get[T any](r *run, step func() (T, error)) (value T) {
	r.do(func() (err error) {
		value, err = step()
		return err
	})
	return value
}

// perform runs a workload on the adapter, and leaves it to Close to release the rest.
func (r *run) perform(adapter driver.Adapter, workload func(*run)) {
	defer func() {
		if cause := recover(); cause != nil && cause != (givingUp{}) {
			panic(cause)
		}
		if r.rt != nil {
			r.note(r.rt.Close())
		}
	}()
	r.rt = get(r, func() (*ur.Runtime, error) { return ur.Config{Tracer: r.tracer}.Open(adapter) })
	r.a, r.b = r.rt.Devices()[0], r.rt.Devices()[1]
	r.c = get(r, func() (*ur.Context, error) { return r.rt.NewContext(r.a, r.b) })
	r.q = get(r, func() (*ur.Queue, error) { return r.c.NewQueue(r.a) })
	workload(r)
	r.finish()
}

func (r *run) finish() { r.do(func() error { return r.q.Finish(r.ctx) }) }

func (r *run) alloc(d *ur.Device, size int, flags ...ur.AllocFlags) ur.Memory {
	return get(r, func() (ur.Memory, error) { return r.c.AllocDevice(d, size, flags...) })
}

func (r *run) write(m ur.Memory, seed uint64) []byte {
	data := noise(seed, m.Size())
	r.do(func() error { return r.q.Write(m, data) })
	return data
}

func (r *run) copy(dst, src ur.Memory) { r.do(func() error { return r.q.Copy(dst, src) }) }

func (r *run) expect(m ur.Memory, want []byte) {
	got := make([]byte, m.Size())
	r.do(func() error { return r.q.Read(r.ctx, got, m) })
	// A lost device takes the earlier commands with it, and reading again does not bring them back.
	warned := errors.Is(errors.Join(r.errs...), ur.ErrDeviceLost)
	if err := mismatch(got, want); err != nil && r.wrong == nil && !warned {
		r.wrong = fmt.Errorf("%v: %w", m, err)
	}
}

// everyFeature reaches every call that a driver has.
func everyFeature(r *run) {
	for _, part := range []func(){r.copies, r.peers, r.kernels, r.events, r.ordering, r.libraries, r.otherCode, r.sharing, r.virtualMemory} {
		part()
	}
	r.note(r.c.TrimPools(r.ctx))
	if r.a.Supports(ur.CapabilityQueueCancel) {
		r.do(r.q.Cancel)
	}
}

var bulkData = sync.OnceValue(func() []byte { return noise(1, 6<<20+1) })

// bulk moves enough for lanes of staging buffers, and to go round a staged copy's ring.
func bulk(r *run) {
	data := bulkData()
	near, far := r.alloc(r.a, len(data)), r.alloc(r.b, len(data))
	r.do(func() error { return r.q.Write(near, data) })
	r.copy(far, near)
	r.expect(far, data)
}

func (r *run) copies() {
	x := get(r, func() (ur.Memory, error) { return r.q.Alloc(small) })
	host := get(r, func() (ur.Memory, error) { return r.c.AllocHost(2*small, ur.AllocUnpooled) })
	shared := get(r, func() (ur.Memory, error) { return r.c.AllocShared(r.a, small) })
	data := r.write(x, 1)
	r.do(func() error { return r.q.Advise(shared, ur.AdviceSetReadMostly) })
	r.do(func() error { return r.q.Prefetch(shared, ur.MigrateToDevice) })
	r.copy(host.Slice(0, small), x)
	r.copy(host.Slice(small, 2*small), host.Slice(0, small))
	r.copy(shared, host.Slice(small, 2*small))
	r.note(host.Free())
	for _, pattern := range [][]byte{{1}, {1, 2}, {1, 2, 3, 4}, {1, 2, 3, 4, 5, 6, 7, 8}} {
		r.do(func() error { return r.q.Fill(x, pattern) })
	}
	r.do(func() error { return r.q.Copy2D(shared, x, ur.Rect{Width: 8, Height: 2, DstPitch: 16, SrcPitch: 8}) })
	r.note(r.q.Free(x))
	r.note(r.q.FreeExclusive(get(r, func() (ur.Memory, error) { return r.q.Alloc(small) })))
	copy(data, "\x01\x02\x03\x04\x05\x06\x07\x08")
	copy(data[16:], data[:8])
	r.expect(shared, data)
	r.note(shared.Free())
	get(r, r.a.AvailableMemory)
}

func (r *run) peers() {
	near, far := r.alloc(r.a, small), r.alloc(r.b, small)
	data := r.write(far, 2)
	r.copy(near, far)
	r.expect(near, data)
	r.do(func() error { return r.a.EnablePeerAccess(r.b) })
	data = r.write(near, 3)
	r.do(func() error { return r.q.CopyVia(ur.RouteDirect, far, near) })
	r.expect(far, data)
	r.note(r.a.DisablePeerAccess(r.b))
	r.do(func() error { return r.b.EnablePeerAccess(r.a) })
	get(r, r.c.EnablePeerAccess)
	r.note(r.a.DisablePeerAccess(r.b))
}

func (r *run) kernels() {
	program := get(r, func() (*ur.Program, error) { return r.c.LoadProgram(kernels.Images()...) })
	kernel := get(r, func() (*ur.Kernel, error) { return program.Kernel("copy_words") })
	get(r, program.Kernels)
	get(r, func() (ur.Occupancy, error) { return kernel.Occupancy(r.a, 1, 0) })
	primes := get(r, func() (ur.Memory, error) { return program.Global(r.a, "primes") })
	x, y, z := r.alloc(r.a, 16), r.alloc(r.a, 16), r.alloc(r.a, 16)
	data := r.write(primes, 4)
	r.do(func() error { return copyWords(r.q, kernel, x.Slice(0, 8), primes) })
	rest := get(r, func() (*ur.PreparedLaunch, error) {
		return kernel.Prepare(r.a, ur.Range(1), ur.Ptr(x.Slice(8, 16)), ur.Later(), ur.Val(uint32(2)))
	})
	r.do(func() error { return r.q.LaunchPrepared(rest, ur.Ptr(primes.Slice(8, 16))) })

	b := get(r, func() (*ur.CommandBuffer, error) { return r.c.NewCommandBuffer(r.a) })
	launch := get(r, func() (int, error) { return b.Launch(kernel, ur.Range(1), ur.Ptr(y), ur.Ptr(x), ur.Val(uint32(1))) })
	r.do(func() error { return b.Copy(z, y) })
	r.do(func() error { return b.Fill(z.Slice(0, 4), []byte{9}) })
	r.do(func() error { return b.Fill(z.Slice(4, 10), []byte{7, 8, 9}) })
	r.do(func() error { return r.q.Replay(b) })
	r.do(func() error { return b.Update(launch, ur.Range(1), ur.Ptr(y), ur.Ptr(x), ur.Val(uint32(4))) })
	r.do(func() error { return r.q.Replay(b) })
	r.note(b.Close())
	r.note(program.Close())
	r.expect(z, append([]byte{9, 9, 9, 9, 7, 8, 9, 7, 8, 9}, data[10:]...))
}

func (r *run) events() {
	other := get(r, func() (*ur.Queue, error) { return r.c.NewQueueWithPriority(r.a, ur.PriorityHigh) })
	x, y := r.alloc(r.a, small), r.alloc(r.a, small)
	start := get(r, r.q.RecordTimed)
	data := r.write(x, 5)
	written := get(r, r.q.RecordTimed)
	r.do(func() error { return other.WaitFor(written) })
	r.do(func() error { return other.Copy(y, x) })
	r.do(func() error { return r.q.WaitForQueue(other) })
	copied := get(r, other.Record)
	get(r, other.Idle)
	r.note(other.Close())
	r.do(func() error { return copied.Wait(r.ctx) })
	r.do(func() error { return ErrOf(written.Since(start)) })
	r.expect(y, data)
	r.note(start.Close())
}

// otherCode has a second context play other code in the process.
func (r *run) otherCode() {
	other := get(r, func() (*ur.Context, error) { return r.rt.NewContext(r.a) })
	get(r, func() (uintptr, error) { return other.Native(r.a) })
	x := r.alloc(r.a, small)
	data, stream := r.write(x, 6), get(r, r.q.Native)
	written := get(r, get(r, r.q.Record).Native)
	r.do(func() error { return askForNativeCalls(r.q) })

	q := get(r, func() (*ur.Queue, error) { return other.AdoptQueue(r.a, stream) })
	event := get(r, func() (*ur.Event, error) { return other.AdoptEvent(r.a, written) })
	adopted := get(r, func() (ur.Memory, error) { return other.AdoptMemory(x.Addr(), small) })
	clear(r.pages)
	registered := get(r, func() (ur.Memory, error) { return other.RegisterHost(r.pages) })
	r.do(func() error { return q.WaitFor(event) })
	r.do(q.IgnoreForeignWork)
	r.do(func() error { return q.Copy(registered.Slice(0, small), adopted) })
	r.do(func() error { return q.Finish(context.Background()) })
	if !bytes.HasPrefix(r.pages, data) {
		r.wrong = fmt.Errorf("registered memory: %w", mismatch(r.pages[:small], data))
	}
	r.note(other.Close())
}

func (r *run) open(handle ur.IPCHandle) ur.Memory {
	return get(r, func() (ur.Memory, error) {
		m, _, err := r.c.OpenIPC(r.a, handle)
		return m, err
	})
}

func (r *run) sharing() {
	x := r.alloc(r.a, small, ur.AllocExportable)
	alias := r.open(get(r, func() (ur.IPCHandle, error) { return x.ExportIPC() }))
	r.copy(x, r.open(r.foreign))
	Check(get(r, func() (*os.File, error) {
		file, _, err := x.ExportDMABuf()
		return file, err
	}).Close())
	r.do(func() error { return r.a.FlushRDMAWrites(ur.RDMATargetDevice, ur.RDMAScopeAllDevices) })
	r.note(x.Free())
	r.expect(alias, noise(0, small))
}

func (r *run) virtualMemory() {
	unit := get(r, r.a.Granularity).Minimum
	space := get(r, func() (ur.Memory, error) { return r.c.Reserve(2 * unit) })
	r.note(get(r, func() (ur.Memory, error) { return r.c.ReserveAt(space.Addr()+uintptr(2*unit), unit) }).Free())
	made := get(r, func() (*ur.PhysicalMemory, error) { return r.c.NewPhysicalMemory(r.a, unit) })
	file := get(r, made.Export)
	defer file.Close()
	imported := get(r, func() (*ur.PhysicalMemory, error) { return r.c.ImportPhysicalMemory(r.a, file, unit) })
	low, high := space.Slice(0, unit), space.Slice(unit, 2*unit)
	r.do(func() error { return low.Map(made) })
	r.do(func() error { return high.Map(imported) })
	r.do(func() error { return space.SetAccess(r.a, ur.AccessReadWrite) })
	r.note(made.Close())
	data := r.write(low.Slice(0, small), 7)
	r.finish()
	r.note(low.Unmap(r.ctx))
	r.expect(high.Slice(0, small), data)
}

// mapPages returns memory outside Go's heap, and what releases it.
func mapPages() (pages []byte, release func()) {
	pages = Must(syscall.Mmap(-1, 0, os.Getpagesize(), syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE))
	return pages, func() { Check(syscall.Munmap(pages)) }
}
