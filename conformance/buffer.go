package conformance

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/ur"
)

func memoryKinds() []ur.MemoryKind {
	return []ur.MemoryKind{ur.MemoryHost, ur.MemoryDevice, ur.MemoryShared}
}

// buffer is memory together with the bytes that it ought to hold. Specs work on
// slices of a buffer and check the whole, so a byte too many shows like one too few.
type buffer struct {
	ur.Memory
	want []byte
	r    *rig
	q    *ur.Queue // of the owner, so that checking uses no link between devices
}

// buffer allocates memory and fills it with noise.
func (r *rig) buffer(kind ur.MemoryKind, d *ur.Device, size int, flags ...ur.AllocFlags) buffer {
	GinkgoHelper()
	b := buffer{r.alloc(kind, d, size, flags...), make([]byte, size), r, r.queueOf[d]}
	b.scramble()
	return b
}

// expecting makes a buffer of memory that ought to hold data.
func (r *rig) expecting(m ur.Memory, data []byte) buffer {
	GinkgoHelper()
	Expect(m.Size()).To(Equal(len(data)), "the size of the memory")
	return buffer{m, bytes.Clone(data), r, cmp.Or(r.queueOf[m.Device()], r.q)}
}

// scrambled makes a buffer of existing memory, and fills it with noise.
func (r *rig) scrambled(m ur.Memory) buffer {
	GinkgoHelper()
	b := r.expecting(m, make([]byte, m.Size()))
	b.scramble()
	return b
}

// noise returns bytes that depend on their position and differ from call to call.
func (t *trial) noise(size int) []byte {
	data := make([]byte, size)
	_, _ = t.random.Read(data) // It never fails.
	return data
}

func (b buffer) slice(i, j int) buffer { return buffer{b.Slice(i, j), b.want[i:j], b.r, b.q} }

func (b buffer) scramble() {
	GinkgoHelper()
	b.set(b.r.noise(b.Size()))
}

// set stores data and waits until it has arrived.
func (b buffer) set(data []byte) {
	GinkgoHelper()
	copy(b.want, data)
	if b.Kind() != ur.MemoryDevice {
		copy(must(b.Host()), data)
		return
	}
	Expect(b.q.Write(b.Memory, data)).To(Succeed())
	b.r.finish(b.q)
}

// check compares the memory with want. The work on it must have ended.
func (b buffer) check(where ...any) {
	GinkgoHelper()
	var got []byte
	if b.Kind() == ur.MemoryDevice {
		got = make([]byte, b.Size())
		Expect(b.q.Read(b.r.ctx, got, b.Memory)).To(Succeed())
	} else {
		got = must(b.Host())
	}
	Expect(compare(got, b.want)).To(Succeed(), where...)
}

// compare names the first difference, where Gomega's Equal would print megabytes.
func compare(got, want []byte) error {
	if bytes.Equal(got, want) {
		return nil
	}
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			return fmt.Errorf("wrong data: byte %d of %d is %#02x, not %#02x", i, len(want), got[i], want[i])
		}
	}
	return fmt.Errorf("wrong data: %d bytes, not %d", len(got), len(want))
}

// encode returns the bytes of numbers as a kernel sees them.
func encode(numbers any) []byte {
	GinkgoHelper()
	return must(binary.Append(nil, binary.LittleEndian, numbers))
}

// extent is a range of two buffers.
type extent struct{ dst, src, size int }

// checkCopies has transfer copy each extent in turn, and checks both buffers.
func (r *rig) checkCopies(q *ur.Queue, dst, src buffer, extents []extent, transfer func(dst, src ur.Memory) error) {
	GinkgoHelper()
	for _, x := range extents {
		dst.scramble()
		to, from := dst.slice(x.dst, x.dst+x.size), src.slice(x.src, x.src+x.size)
		Expect(transfer(to.Memory, from.Memory)).To(Succeed(), "%+v", x)
		copy(to.want, from.want)
		r.finish(q)
		dst.check("the destination of %+v", x)
	}
	src.check("the source")
}

// checkCopy2D copies rows between views that start at odd offsets and end with
// their last row.
func (r *rig) checkCopy2D(q *ur.Queue, dst, src buffer, rect ur.Rect) {
	GinkgoHelper()
	dst.scramble()
	to := dst.slice(3, 3+(rect.Height-1)*rect.DstPitch+rect.Width)
	from := src.slice(5, 5+(rect.Height-1)*rect.SrcPitch+rect.Width)
	Expect(q.Copy2D(to.Memory, from.Memory, rect)).To(Succeed(), "%+v", rect)
	for row := range rect.Height {
		copy(to.want[row*rect.DstPitch:][:rect.Width], from.want[row*rect.SrcPitch:])
	}
	r.finish(q)
	dst.check("the destination of %+v", rect)
	src.check("the source of %+v", rect)
}

// checkFill fills part of dst with count copies of a new pattern.
func (r *rig) checkFill(q *ur.Queue, dst buffer, offset, width, count int) {
	GinkgoHelper()
	pattern := r.noise(width)
	part := dst.slice(offset, offset+width*count)
	copy(part.want, bytes.Repeat(pattern, count))
	Expect(q.Fill(part.Memory, pattern)).To(Succeed())
	clear(pattern) // The call must not have kept it.
	r.finish(q)
	dst.check("%d copies of %d bytes at offset %d", count, width, offset)
}

// checkSlices writes a Go slice to part of b through q, and reads another part.
func (r *rig) checkSlices(q *ur.Queue, b buffer, offset, size int) {
	GinkgoHelper()
	part, data := b.slice(offset, offset+size), r.noise(size)
	copy(part.want, data)
	Expect(q.Write(part.Memory, data)).To(Succeed())
	clear(data) // The call must not have kept it.
	r.finish(q)
	b.check("after writing %d bytes at offset %d", size, offset)

	got := make([]byte, size+1)
	Expect(q.Read(r.ctx, got[:size], b.Slice(1, 1+size))).To(Succeed())
	Expect(compare(got[:size], b.want[1:1+size])).To(Succeed(), "reading %d bytes", size)
	Expect(got[size]).To(BeZero(), "the byte after the slice")
}

// exercise has q use nearly all of b in every way: copies, fills, slices and kernels.
func (r *rig) exercise(q *ur.Queue, b buffer) {
	GinkgoHelper()
	size := b.Size()
	near := r.buffer(ur.MemoryDevice, q.Device(), size)
	r.checkCopies(q, near, b, []extent{{1, 2, size - 5}}, via(q, ur.RouteDirect))
	near.scramble()
	r.checkCopies(q, b, near, []extent{{2, 1, size - 5}}, via(q, ur.RouteDirect))
	r.checkFill(q, b, 4, 4, size/4-2)
	r.checkSlices(q, b, 3, size-7)
	if q.Device().Supports(ur.CapabilityKernels) {
		r.checkKernelCopy(q, near, b)
		near.scramble()
		r.checkKernelCopy(q, b, near)
	}
}

// fitting cuts a large size down to what a small device has room for.
func (r *rig) fitting(size int) int {
	for _, d := range r.devices {
		size = min(size, d.Info().MemorySize/4)
	}
	return size
}
