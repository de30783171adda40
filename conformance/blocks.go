package conformance

import (
	"math"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/ur"
)

// shuffledBlocks moves the start of each of count pages to another page. Count is no multiple of 7.
func shuffledBlocks(count, size, page int) (blocks []ur.Block) {
	for i := range count {
		blocks = append(blocks, ur.Block{Dst: (7*i + 3) % count * page, Src: i * page, Size: size})
	}
	return blocks
}

// expectBlocks checks that the blocks, and no other bytes, have been copied into b.
func (b buffer) expectBlocks(src buffer, blocks []ur.Block, where ...any) {
	GinkgoHelper()
	for _, block := range blocks {
		copy(b.want[block.Dst:], src.want[block.Src:][:block.Size])
	}
	b.check(where...)
}

func (r *rig) checkBlocks(q *ur.Queue, dst, src buffer, blocks []ur.Block) {
	GinkgoHelper()
	given := slices.Clone(blocks)
	Expect(q.CopyBlocks(dst.Memory, src.Memory, given)).To(Succeed())
	clear(given)
	r.finish(q)
	dst.expectBlocks(src, blocks, "from %v to %v", src.Memory, dst.Memory)
}

const raggedSize = 256 << 10

// raggedBlocks has every alignment, and sizes around those at which a device may change its method.
func raggedBlocks() (blocks []ur.Block) {
	at := 0
	for i, size := range []int{1, 0, 15, 16, 17, 255, 4096, 4099, 5000, 16384 + 20, 65536 + 33, 20000, 3} {
		skew := [][2]int{{0, 0}, {4, 8}, {1, 2}}[(i+2)%3]
		blocks = append(blocks, ur.Block{Dst: raggedSize - at - (size+47)&^15 + skew[0], Src: at + skew[1], Size: size})
		at += (size + 47) &^ 15
	}
	return append(blocks, ur.Block{Dst: 0, Src: raggedSize - 20500, Size: 20500}, ur.Block{Dst: 20500, Src: 0, Size: 64})
}

func blockSpecs(t *topic) {
	t.it("move blocks of any size and alignment between all kinds of memory", func(r *rig) {
		for _, to := range r.kinds() {
			for _, from := range r.kinds() {
				r.checkBlocks(r.q, r.buffer(to, r.d, raggedSize), r.buffer(from, r.d, raggedSize), raggedBlocks())
			}
		}
	})

	t.it("work without block copies", func(r *rig) {
		if r.d.Supports(ur.CapabilityBlockCopies) && r.d.Supports(ur.CapabilityKernels) {
			r = r.basic()
		}
		r.checkBlocks(r.q, r.buffer(ur.MemoryDevice, r.d, raggedSize), r.buffer(ur.MemoryHost, r.d, raggedSize), raggedBlocks())
	})

	t.it("move pages within one allocation", func(r *rig) {
		const count, page = 32, 512
		b, blocks := r.buffer(ur.MemoryDevice, r.d, 2*count*page), shuffledBlocks(count, page, 2*page)
		for i := range blocks {
			blocks[i].Dst += page
		}
		r.checkBlocks(r.q, b, b, blocks)
	})

	t.it("keep their place in a busy queue, and their lists", func(r *rig) {
		const count, page = 8, 256
		a, b, c := r.buffer(ur.MemoryDevice, r.d, count*page), r.buffer(ur.MemoryDevice, r.d, count*page), r.buffer(ur.MemoryDevice, r.d, count*page)
		first, second := shuffledBlocks(count, 200, page), shuffledBlocks(count, 240, page)
		r.checkBlocks(r.q, c, a, first) // a driver may load a kernel now
		g := r.gate(r.q)
		Expect(r.q.CopyBlocks(b.Memory, a.Memory, first)).To(Succeed())
		Expect(r.q.CopyBlocks(c.Memory, b.Memory, second)).To(Succeed())
		g.release()
		b.expectBlocks(a, first)
		c.expectBlocks(b, second)
	})

	t.it("refuse a list with one bad block, and copy none of it", func(r *rig) {
		dst, src := r.buffer(ur.MemoryDevice, r.d, 2048), r.buffer(ur.MemoryDevice, r.d, 1024)
		for bad, want := range map[ur.Block]error{
			{Dst: -1, Size: 1}: ur.ErrInvalidSize, {Dst: 1024, Src: -1, Size: 1}: ur.ErrInvalidSize, {Dst: 1024, Size: -1}: ur.ErrInvalidSize,
			{Dst: 2041, Size: 8}: ur.ErrInvalidSize, {Dst: 1024, Src: 1017, Size: 8}: ur.ErrInvalidSize,
			{Dst: math.MaxInt, Src: math.MaxInt, Size: 2}: ur.ErrInvalidSize,
			{Dst: 128, Size: 64}:                          ur.ErrMemCopyOverlap, {Dst: 63, Size: 1}: ur.ErrMemCopyOverlap,
		} {
			err := r.q.CopyBlocks(dst.Memory, src.Memory, append(shuffledBlocks(8, 64, 128), bad))
			Expect(err).To(And(MatchError(want), MatchError(ContainSubstring("blocks[8]"))), "%+v", bad)
		}
		chain := []ur.Block{{Dst: 0, Src: 0, Size: 64}, {Dst: 1024 + 63, Src: 512, Size: 64}}
		Expect(r.q.CopyBlocks(dst.Memory, dst.Slice(1024, 2048), chain)).To(MatchError(ur.ErrMemCopyOverlap))
		Expect(r.q.CopyBlocks(dst.Memory, src.Memory, nil)).To(Succeed())
		dst.check()
	})

	t.multi("cross devices with and without peer access", func(r *rig) {
		r.eachPair(func(p pair) {
			check := func() {
				q, near := r.queueOf[p.from], r.buffer(ur.MemoryDevice, p.from, raggedSize)
				far, beside := r.buffer(ur.MemoryDevice, p.to, raggedSize), r.buffer(ur.MemoryDevice, p.to, raggedSize)
				r.checkBlocks(q, far, near, raggedBlocks())
				r.checkBlocks(q, beside, far, raggedBlocks())
				r.checkBlocks(q, near, beside, raggedBlocks())
			}
			if p.from != r.d {
				return
			}
			check()
			if p.Access {
				r.enable(p)
				check()
			}
		})
	})
}
