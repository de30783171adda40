package vm

import (
	"fmt"
	"math/bits"
	"runtime"
	"runtime/debug"
)

// A block that has only spun for this many rounds may be waiting for a block that has not started, so
// two more goroutines are started to run blocks. Doubling in that way starts a thousand in ten steps.
const roundsToHire = 64

// A block is the state of one goroutine. It serves one block of the grid after another.
type block struct {
	*run
	share    share
	memory   Memory
	check    *checker // nil unless the launch is checked
	position [3]int
	warps    []*warp
	running  *warp
	live     int // warps that have not ended
	barriers [barrierCount]barrier
	inUse    uint16 // the barriers at which a warp has arrived
	shared   []byte
	pools    []*pool // by function
	progress bool    // whether a thread has done more than wait in this round
	rounds   int
	stamps   uint64 // the last that was given out
	epoch    uint64 // the stamp of the sites that can be trusted

	// What one instruction works in.
	result   *register // apart, so that it is aligned
	addrs    lanes
	view     view
	matrices *matrices
	staging  [warpSize * maxAccessSize]byte
}

func newBlock(r *run, s share) *block {
	b := &block{
		run:    r,
		share:  s,
		result: new(register),
		memory: r.Memory(r.ctx),
		shared: make([]byte, r.kernel.shared.size+r.SharedSize),
		pools:  make([]*pool, len(r.kernel.module.program.functions)),
	}
	if r.Checked != nil {
		b.check = newChecker(b)
	}
	var thread [3]uint64
	for i := range volume(r.Block) {
		if i%warpSize == 0 {
			b.warps = append(b.warps, &warp{block: b, check: b.check, index: len(b.warps)})
		}
		w := b.warps[i/warpSize]
		w.threads |= 1 << (i % warpSize)
		for axis, at := range thread {
			w.thread[axis].lanes[i%warpSize] = at
		}
		for axis := range thread {
			thread[axis]++
			if thread[axis] < uint64(r.Block[axis]) {
				break
			}
			thread[axis] = 0
		}
	}
	for _, w := range b.warps {
		for axis := range w.thread {
			w.thread[axis].findLine(w.threads)
		}
	}
	b.forget()
	return b
}

// A failure is the panic that unwinds a block.
type failure struct {
	lane  int
	cause error
}

func (w *warp) fail(lane int, format string, args ...any) {
	panic(failure{lane, fmt.Errorf(format, args...)})
}

func must(lane int, err error) {
	if err != nil {
		panic(failure{lane, err})
	}
}

// work runs blocks until none is left.
func (b *block) work() (err error) {
	debug.SetPanicOnFault(true) // memory can be unmapped between a check and the access
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			err = b.running.fault(r.lane, r.cause)
		case error:
			err = b.running.fault(b.running.path.lanes.first(), r)
		default:
			panic(r)
		}
	}()
	if b.check != nil {
		defer b.check.Close()
	}
	for b.ctx.Err() == nil {
		if b.share.next == b.share.end {
			b.share = b.take()
			if b.share.next >= b.share.end {
				break
			}
		}
		b.begin(point(int(b.share.next), b.Grid))
		b.share.next++
		b.finish()
		if b.check != nil {
			b.check.End()
		}
	}
	return nil
}

// begin starts a block of the grid.
func (b *block) begin(position [3]int) {
	b.position, b.live = position, len(b.warps)
	for b.inUse != 0 {
		b.resetBarrier(bits.TrailingZeros16(b.inUse))
	}
	if b.check != nil {
		b.check.begin()
	}
	clear(b.shared[b.kernel.reserved.offset:][:b.kernel.reserved.size])
	for _, w := range b.warps {
		w.reset()
	}
}

func (w *warp) fault(lane int, cause error) *Fault {
	k := w.block.kernel
	return &Fault{
		Kernel: k.entry.source.Name,
		Block:  w.block.position,
		Thread: point(w.index*warpSize+lane, w.block.Block),
		Place:  k.module.program.place(w.path.last()),
		Cause:  cause,
	}
}

// finish gives the warps turns until all have ended.
func (b *block) finish() {
	for spins, hired := 0, false; b.live > 0 && b.ctx.Err() == nil; {
		b.progress = false
		switch spinning := b.round(); {
		case b.progress:
			spins = 0
		case spinning:
			spins++
			if spins >= roundsToHire && !hired {
				hired = true
				b.hire(&b.share)
				b.hire(&b.share)
			}
			runtime.Gosched()
		}
	}
}

// round gives a turn to each warp that can take one, and reports whether any spun.
func (b *block) round() (spinning bool) {
	b.rounds++
	if b.rounds%roundsToForget == 0 {
		b.forget()
	}
	stuck := true
	for _, w := range b.warps {
		if w.live == 0 || w.parked {
			continue
		}
		b.running, stuck = w, false
		switch w.takeTurn() {
		case ended:
			b.live--
			b.releaseBarriers()
		case arrived:
			b.count(w, w.arrival)
		case blocked:
			w.parked = true
			b.arrive(w)
		case spun:
			spinning = true
		case preempted:
			b.progress = true
			b.forget()
			if b.ctx.Err() != nil {
				return false
			}
		}
	}
	if stuck {
		b.reportDeadlock()
	}
	return spinning
}
