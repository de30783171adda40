package conformance

import (
	"errors"
	"runtime"
	"time"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/ur"
)

func threadSpecs(t *topic) {
	t.it("get the right data when 200 work on one device", checkCrowd)
	t.multi("get the right data when 200 work across devices", checkCrowd)

	t.it("that make an adapter's first calls at once see the same devices", func(r *rig) {
		adapter, seen := r.newAdapter(), make([][]ur.DeviceInfo, 16)
		Expect(r.together(len(seen), func(i int) error {
			rt, err := ur.Open(adapter)
			if err != nil {
				return err
			}
			for _, d := range rt.Devices() {
				seen[i] = append(seen[i], d.Info())
			}
			return errors.Join(errOf(rt.NewContext(rt.Devices()[0])), rt.Close())
		})).To(HaveEach(Succeed()))
		Expect(seen).To(HaveEach(And(HaveLen(len(r.rt.Devices())), Equal(seen[0]))))
	})

	t.it("are not delayed by others that wait", func(r *rig) {
		other := r.newQueue(r.d)
		src, first, second := r.buffer(ur.MemoryDevice, r.d, 256), r.buffer(ur.MemoryHost, r.d, 256), r.buffer(ur.MemoryHost, r.d, 256)
		r.checkKernelCopy(other, first, src)
		g := r.gate(r.q)
		e := r.record(r.q)
		waiters := []<-chan error{
			background(func() error { return r.q.Finish(r.ctx) }),
			background(func() error { return e.Wait(r.ctx) }),
		}
		time.Sleep(moment) // Let them get as far as the driver.

		// All this ends before the gate opens, which it cannot if it queues behind a waiter.
		Expect(r.copyWords(other, first.Memory, src.Memory)).To(Succeed())
		r.finish(other)
		Expect(r.copyWords(r.q, second.Memory, src.Memory)).To(Succeed())
		Expect(r.q.Idle()).To(BeFalse())
		Expect(e.Status()).To(Equal(ur.EventSubmitted))
		Expect(waiters).To(HaveEach(BeEmpty()))
		g.release()

		for _, waiter := range waiters {
			Expect(r.await(waiter)).To(Succeed())
		}
		r.finish(r.q)
		for _, b := range []buffer{first, second} {
			copy(b.want, src.want)
			b.check()
		}
	})

	t.it("that free the same memory have one winner", func(r *rig) {
		r.expectOneWinner(r.alloc(ur.MemoryDevice, r.d, 64).Free, ur.ErrInvalidMemObject)
	})

	t.it("that enable the same link have one winner", func(r *rig) {
		r.eachLink(func(p pair) {
			r.expectOneWinner(func() error { return p.from.EnablePeerAccess(p.to) }, ur.ErrPeerAccessAlreadyEnabled)
			r.expectOneWinner(func() error { return p.from.DisablePeerAccess(p.to) }, ur.ErrPeerAccessNotEnabled)
		})
	}, labelMultiGPU, labelP2P)
}

// together runs n goroutines from a common start and returns their results.
func (r *rig) together(n int, work func(i int) error) (errs []error) {
	start := make(chan struct{})
	var results []<-chan error
	for i := range n {
		results = append(results, background(func() error {
			<-start
			return work(i)
		}))
	}
	close(start)
	for _, result := range results {
		errs = append(errs, r.await(result))
	}
	return errs
}

func (r *rig) expectOneWinner(call func() error, lost error) {
	winners := 0
	for _, err := range r.together(16, func(int) error { return call() }) {
		if err == nil {
			winners++
		} else {
			Expect(err).To(MatchError(lost))
		}
	}
	Expect(winners).To(Equal(1))
}

// checkCrowd has each goroutine pass its own data through three allocations. Half of
// them share the devices' queues, and the others make their own.
func checkCrowd(r *rig) {
	const workers, size = 200, 1024
	kernel, data := r.kernel("copy_words"), r.noise(workers*size)
	errs := r.together(workers, func(i int) (err error) {
		// step yields, so that the next call may well run on another thread.
		step := func(stepErr error) bool {
			err = errors.Join(err, stepErr)
			runtime.Gosched()
			return err == nil
		}
		here, there := r.devices[i/2%len(r.devices)], r.devices[(i/2+1)%len(r.devices)]
		q := r.queueOf[here]
		if i%2 == 0 {
			var queueErr error
			if q, queueErr = r.c.NewQueue(here); !step(queueErr) {
				return err
			}
			defer func() { step(q.Close()) }()
		}
		var memory [3]ur.Memory
		for j, d := range []*ur.Device{here, here, there} {
			var allocErr error
			if memory[j], allocErr = r.c.AllocDevice(d, size); !step(allocErr) {
				return err
			}
			defer func() { step(memory[j].Free()) }()
		}
		want, got := data[i*size:(i+1)*size], make([]byte, size)
		if step(q.Write(memory[0], want)) &&
			step(q.Launch(kernel, ur.Range(8), ur.Ptr(memory[1]), ur.Ptr(memory[0]), ur.Val(uint32(size/4)))) &&
			step(q.Copy(memory[2], memory[1])) &&
			step(q.Read(r.ctx, got, memory[2])) {
			step(compare(got, want))
		}
		return err
	})
	for i, err := range errs {
		Expect(err).NotTo(HaveOccurred(), "goroutine %d", i)
	}
}
