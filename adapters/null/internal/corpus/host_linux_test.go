//go:build amd64 || arm64

package corpus

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"

	"github.com/urgo-project/urgo/internal/raw"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/ur"
)

// load is the host's read of an address, which the compiler cannot leave out.
func load(addr uintptr) { atomic.LoadUint32((*uint32)(raw.Pointer(addr))) }

func store(addr uintptr) { *(*uint32)(raw.Pointer(addr)) = 7 }

// inUse is a program whose host accesses pinned memory, and has not waited for the command.
func inUse(name string, access func(uintptr), command func(r *rig, pinned, device buffer)) program {
	return program{name, touch, func(r *rig) {
		pinned, _ := r.pinned(words, 1)
		command(r, pinned, r.zeros(0))
		r.finish(either(r, r.a2, r.a))
		access(pinned.Addr() + 4*(words-1))
	}}
}

// afterFree is a program whose host keeps the address of memory that it frees.
func afterFree(name string, access func(uintptr), alloc func(r *rig) (buffer, error)) program {
	return program{name, touch, func(r *rig) {
		x, y := Must(alloc(r)), Must(alloc(r))
		addr := either(r, x, y).Addr()
		Check(x.Free())
		access(addr)
	}}
}

// mapped returns the first words of each of n mappings of one physical memory.
func (r *rig) mapped(n int) (views []buffer) {
	size := Must(r.devices[0].Granularity()).Minimum
	physical := Must(r.NewPhysicalMemory(r.devices[0], size))
	for range n {
		addresses := Must(r.Reserve(size))
		Check(addresses.Map(physical))
		Check(addresses.SetAccess(r.devices[0], ur.AccessReadWrite))
		views = append(views, Must(ur.View[uint32](addresses)).Slice(0, words))
	}
	return views
}

func TestHostAccesses(t *testing.T) {
	upload := func(r *rig, pinned, device buffer) { Check(ur.Copy(r.a, device, pinned)) }
	download := func(r *rig, pinned, device buffer) { Check(ur.Copy(r.a, pinned, device)) }
	pinned := func(r *rig) (buffer, error) { return ur.AllocHost[uint32](r.Context, words) }
	shared := func(r *rig) (buffer, error) { return ur.AllocShared[uint32](r.Context, r.devices[0], words) }
	check(t, schedules,
		program{"a read of device memory", touch, func(r *rig) { load(either(r, r.zeros(0), Must(shared(r))).Addr()) }},
		program{"a write to device memory", touch, func(r *rig) { store(either(r, r.zeros(1), Must(pinned(r))).Addr()) }},
		program{"a copy from virtual memory", touch, func(r *rig) {
			x := either(r, r.mapped(1)[0], Must(pinned(r)))
			copy(make([]byte, x.Size()), raw.Bytes(x.Addr(), x.Size()))
		}},
		afterFree("a read of freed pinned memory", load, pinned),
		afterFree("a write to freed shared memory", store, shared),
		inUse("a write to a copy's source", store, upload),
		inUse("a read of a copy's target", load, download),
		inUse("a write to a copy's target", store, download),
		inUse("a read of a fill's target", load, func(r *rig, pinned, _ buffer) { r.write(r.a, pinned, 2) }),
		inUse("a read of a 2D copy's target", load, func(r *rig, pinned, device buffer) {
			Check(r.a.Copy2D(pinned.Memory, device.Memory, rows))
		}),
		inUse("a write to a replay's source", store, func(r *rig, pinned, device buffer) {
			replay(r, r.a, func(b *ur.CommandBuffer) error { return b.Copy(device.Memory, pinned.Memory) })
		}),
		inUse("a read of a kernel's result", load, func(r *rig, pinned, _ buffer) { r.launch(r.a, "set", words, ur.Ptr(pinned), word(2)) }),
		inUse("a write to a kernel's input", store, func(r *rig, pinned, device buffer) {
			r.launch(r.a, "move", words, ur.Ptr(device), ur.Ptr(pinned))
		}),
		inUse("an update of a kernel's input", func(addr uintptr) { load(addr); store(addr) }, func(r *rig, pinned, device buffer) {
			r.launch(r.a, "move", words, ur.Ptr(device), ur.Ptr(pinned))
		}),
		program{"after another queue's wait for a counter was canceled", touch, func(r *rig) {
			gate, _ := r.pinned(2, 0)
			Check(r.a2.WaitValue(gate.Memory, 1))
			Check(r.a2.Cancel())
			_ = r.a2.Finish(r.ctx) // the wait may have gone already
			x, host := r.pinned(words, 1)
			upload(r, x, r.fresh(0, words))
			r.finish(either(r, r.b, r.a))
			host[0] = 2
		}},
		program{"goroutines have pinned memory of their own", harmless, func(r *rig) {
			const page, pages = 1024, 8
			kernel, errs := r.kernel("go_set"), make([]error, 4)
			var all sync.WaitGroup
			for i := range errs {
				q, device := r.queue(0), r.fresh(0, page)
				x, host := r.pinned(pages*page, 0)
				all.Go(func() {
					for range 10 {
						errs[i] = errors.Join(errs[i], q.Launch(kernel, ur.Range(1), ur.Ptr(x), word(1)))
						for at := page; at < len(host); at += page {
							host[at] = 3
							errs[i] = errors.Join(errs[i], ur.Copy(q, device, x.Slice(at, at+page)))
						}
						errs[i] = errors.Join(errs[i], q.Finish(r.ctx))
					}
				})
			}
			all.Wait()
			NewWithT(t).Expect(errors.Join(errs...)).To(Succeed())
		}},
		program{"a read of a copy's source", harmless, func(r *rig) {
			x, _ := r.pinned(words, 1)
			upload(r, x, r.zeros(0))
			load(x.Addr())
		}},
		program{"the bytes beside a copy", harmless, func(r *rig) {
			const n = 5000
			x, host := r.pinned(3*n, 1)
			download(r, x.Slice(n, 2*n), r.zeroed(r.fresh(0, n)))
			clear(host[:n])
			clear(host[2*n:])
		}},
		program{"the gaps of a 2D copy", harmless, func(r *rig) {
			x, host := r.pinned(8192, 1)
			Check(r.a.Copy2D(x.Memory, r.zeros(0).Memory, ur.Rect{Width: 32, Height: 8, DstPitch: 4096, SrcPitch: 32}))
			host[1024+8] = 2
		}},
		program{"the bytes beside a kernel's", harmless, func(r *rig) {
			x, host := r.pinned(2*words, 1)
			r.launch(r.a, "set", words, ur.Ptr(x), word(2))
			clear(host[words:])
		}},
		program{"a wait for a queue that waits for the copy", harmless, func(r *rig) {
			x, host := r.pinned(words, 1)
			download(r, x, r.zeros(0))
			r.wait(r.b, r.a)
			r.finish(r.b)
			clear(host)
		}},
	)
}

func TestTheHostMayTalkToAKernelThroughFlags(t *testing.T) {
	check(t, prompt(), program{"a question and its answer", harmless, func(r *rig) {
		x, host := r.pinned(3, 0)
		r.launch(r.a, "answer", 1, ur.Ptr(x), ur.Ptr(x.Slice(2, 3)))
		host[2] = 21
		atomic.StoreUint32(&host[0], 1)
		Await(t, "the kernel answers", func() bool { return atomic.LoadUint32(&host[1]) == 1 })
		NewWithT(t).Expect(host[2]).To(BeEquivalentTo(42))
	}}, program{"the host relays a flag", harmless, func(r *rig) {
		x, y := r.zeros(0), r.zeros(0)
		sent, seen := r.pinned(1, 0)
		relayed, raised := r.pinned(1, 0)
		r.launch(r.b, "go_receive", 1, ur.Ptr(y), ur.Ptr(x), ur.Ptr(relayed))
		r.launch(r.a, "go_send", 1, ur.Ptr(x), ur.Ptr(sent))
		Await(t, "the kernel sends", func() bool { return atomic.LoadUint32(&seen[0]) == 1 })
		atomic.StoreUint32(&raised[0], 1)
		time.Sleep(20 * time.Millisecond) // or the wait at the end would order the kernels
	}})
}

func TestOtherKindsOfMemory(t *testing.T) {
	pages := Must(unix.Mmap(-1, 0, 4096, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON))
	defer func() { Check(unix.Munmap(pages)) }()
	check(t, schedules,
		onTwoQueues("registered", func(r *rig) buffer { return Must(ur.View[uint32](Must(r.RegisterHost(pages)))) }),
		program{"two mappings of one physical memory", race, func(r *rig) {
			views := r.mapped(2)
			r.write(r.a, views[0], 1)
			r.fix(r.a2, r.a)
			r.read(r.a2, views[1])
		}},
		used("physical memory", func(r *rig) buffer {
			views := r.mapped(2)
			r.write(r.a, views[0].Slice(either(r, 1, 0), words), 1)
			return views[1]
		}),
	)
}
