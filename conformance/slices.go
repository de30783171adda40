package conformance

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/ur"
)

func sliceSpecs(t *topic) {
	for _, kind := range memoryKinds() {
		t.it(fmt.Sprintf("of any length go to and from %v memory", kind), func(r *rig) {
			for _, size := range []int{0, 1, 3, 255, 4096, 65_537, r.fitting(1<<20 + 1)} {
				r.checkSlices(r.q, r.buffer(kind, r.d, size+8), 3, size)
			}
		})
	}

	t.it("arrive at every size around a power of two", func(r *rig) {
		b := r.buffer(ur.MemoryDevice, r.d, r.fitting(8<<20)+2)
		for power := 4096; power < b.Size(); power *= 2 {
			r.checkRoundTrips(b, power-1, power, power+1)
		}
	})

	t.it("arrive when they exceed what a queue holds", func(r *rig) {
		size := r.fitting(65<<20) - 3
		r.checkRoundTrips(buffer{r.alloc(ur.MemoryDevice, r.d, size), r.noise(size), r, r.q}, size)
	})

	t.it("keep their own bytes while many writes are unfinished", func(r *rig) {
		b, data := r.buffer(ur.MemoryDevice, r.d, 200*501), make([]byte, 501)
		for i := range 200 {
			part := b.slice(501*i, 501*i+501)
			copy(part.want, r.noise(501))
			copy(data, part.want)
			Expect(r.q.Write(part.Memory, data)).To(Succeed())
		}
		b.check()
	})

	t.it("may be pinned memory, and are still read during the call", func(r *rig) {
		b, pinned := r.buffer(ur.MemoryDevice, r.d, 32<<10), r.buffer(ur.MemoryHost, r.d, 32<<10)
		for _, size := range []int{64, b.Size()} {
			pinned.scramble()
			data := must(pinned.Host())[:size]
			copy(b.want, data)
			Expect(r.q.Write(b.Slice(0, size), data)).To(Succeed())
			clear(data)
			b.check()
		}
	})

	t.it("may be changed, dropped and collected before the write runs", func(r *rig) {
		b := r.buffer(ur.MemoryDevice, r.d, 4096)
		g := r.gate(r.q)
		func() {
			data := r.noise(b.Size())
			copy(b.want, data)
			Expect(r.q.Write(b.Memory, data)).To(Succeed())
			clear(data)
		}()
		runtime.GC()
		for range 64 { // Have the heap hand the slice's memory out again.
			runtime.KeepAlive(r.noise(b.Size()))
		}
		g.release()
		b.check()
	})

	t.it("are read after the queue's earlier commands", func(r *rig) {
		for _, kind := range []ur.MemoryKind{ur.MemoryHost, ur.MemoryDevice} {
			b, got := r.buffer(kind, r.d, 4), make([]byte, 4)
			g := r.gate(r.q)
			Expect(r.q.Fill(b.Memory, []byte{7})).To(Succeed())
			g.releaseSoon(r)
			Expect(r.q.Read(r.ctx, got, b.Memory)).To(Succeed())
			Expect(got).To(Equal([]byte{7, 7, 7, 7}), "%v memory", kind)
			g.expectPassed()
		}
	})

	t.it("are left alone once a read has given up", func(r *rig) {
		b, got := r.buffer(ur.MemoryDevice, r.d, 4096), make([]byte, 4096)
		g := r.gate(r.q)
		r.expectBlocked(func(ctx context.Context) error { return r.q.Read(ctx, got, b.Memory) })
		clear(got)
		g.release()
		b.check()
		Expect(compare(got, make([]byte, 4096))).To(Succeed())
	})
}

// checkRoundTrips writes the end of b.want to the start of b and reads it back, at each size.
func (r *rig) checkRoundTrips(b buffer, sizes ...int) {
	GinkgoHelper()
	got := make([]byte, slices.Max(sizes))
	for _, size := range sizes {
		data := b.want[b.Size()-size:]
		Expect(r.q.Write(b.Slice(0, size), data)).To(Succeed())
		Expect(r.q.Read(r.ctx, got[:size], b.Slice(0, size))).To(Succeed())
		Expect(compare(got[:size], data)).To(Succeed())
	}
}
