package vm

import (
	"slices"
	"unsafe"

	"github.com/urgo-project/urgo/adapters/null/internal/ptx/syntax"
)

// A stack is what one thread has taken with alloca in one frame. Each piece is a variable
// of its own, with addresses after those of the frame's others, so an overrun is caught.
type stack struct {
	layout
	data    []byte
	charged int // the most bytes that it has counted towards MaxWorkingSize
}

// stack decodes alloca, stacksave and stackrestore.
func (d *decoder) stack() {
	t := d.typ(".u32 .u64")
	d.allocates = true
	switch d.opcode {
	case "alloca":
		out, size, alignment := d.out(t), d.in(t), d.stackAlignment()
		d.emit(func(w *warp, active mask) {
			for lane := range active.all() {
				w.at(out)[lane] = w.push(lane, w.at(size)[lane]&ones(t.bits), alignment)
			}
		})
	case "stacksave":
		out := d.out(t)
		d.emit(func(w *warp, active mask) {
			for lane := range active.all() {
				w.at(out)[lane] = w.path.frame.base + w.path.frame.stacks[lane].end
			}
		})
	default:
		saved := d.in(t)
		d.emit(func(w *warp, active mask) {
			for lane := range active.all() {
				w.pop(lane, w.at(saved)[lane]&ones(t.bits))
			}
		})
	}
}

func (d *decoder) stackAlignment() int {
	if len(d.operands) == 0 {
		return 8
	}
	o := d.next()
	switch {
	case o.Kind != syntax.Integer || o.Bits&(o.Bits-1) != 0 || o.Bits > 1<<23:
		d.invalid("the alignment is not a power of two up to %d", 1<<23)
	case o.Bits == 0: // as compilers write for the default
		return 8
	}
	return int(o.Bits)
}

// push returns the local address of a new piece of a thread's stack.
func (w *warp) push(lane int, size uint64, alignment int) uint64 {
	fr := w.path.frame
	s := &fr.stacks[lane]
	if size > MaxLocalSize || fr.function.locals.size+s.size+int(size) > MaxLocalSize {
		w.fail(lane, "with an alloca of %d bytes, the local memory of %s is over the limit of %d bytes", size, fr.function.source.Name, MaxLocalSize)
	}
	s.end += -(fr.base + s.end + gap) % uint64(alignment) // the frame's base may be less aligned
	piece := s.add("from alloca", int(size), min(alignment, gap))
	if fr.base+s.end >= local.end() {
		w.fail(lane, "the calls and allocas have used up the addresses of local memory")
	}
	if need := s.size + len(s.segments)*int(unsafe.Sizeof(piece)); need > s.charged {
		w.block.charge(lane, need-s.charged)
		s.charged = need
	}
	s.data = slices.Grow(s.data[:min(len(s.data), s.size)], max(s.size-len(s.data), 0))[:s.size]
	return fr.base + piece.addr
}

// pop frees the pieces that a thread has taken since stacksave gave it a value.
func (w *warp) pop(lane int, saved uint64) {
	fr := w.path.frame
	s := &fr.stacks[lane]
	for len(s.segments) > 0 && fr.base+s.end > saved {
		s.keep(len(s.segments)-1, fr.function.locals.end)
	}
	if fr.base+s.end != saved {
		w.fail(lane, "%#x is not a value that stacksave gave in this call, or its allocas have been freed", saved)
	}
}

// keep drops all but the first n pieces. bottom is where the frame's other variables end.
func (s *stack) keep(n int, bottom uint64) {
	s.segments, s.end, s.size = s.segments[:n], bottom, 0
	if n > 0 {
		top := s.segments[n-1]
		s.end, s.size = top.addr+uint64(top.size), top.offset+top.size
	}
}

// end returns how far the local addresses of these lanes reach beyond the frame's base.
func (fr *frame) end(among mask) uint64 {
	end := fr.function.locals.end
	if fr.stacks != nil {
		for lane := range among.all() {
			end = max(end, fr.stacks[lane].end)
		}
	}
	return end
}
