package vm

import (
	"io"

	"github.com/urgo-project/urgo/adapters/null/internal/ptx/cformat"
)

// maxString bounds a string that printf or assert reads.
const maxString = 1 << 20

// Heap is the memory that kernels allocate themselves. It must be safe for concurrent use.
type Heap interface {
	// Malloc returns the address of new global memory, or 0 if there is no room.
	Malloc(size uint64) uint64
	// Free gives back what Malloc returned. Any other address is an error.
	Free(addr uint64) error
}

// systemCall decodes a call of a function that the driver supplies.
func (d *decoder) systemCall(name string, site *callSite) {
	switch {
	case name == "vprintf" && len(site.args) == 2 && len(site.results) == 1:
		d.emit(func(w *warp, active mask) {
			for lane := range active.all() {
				w.printf(site, lane)
			}
		})
	case name == "malloc" && len(site.args) == 1 && len(site.results) == 1:
		d.emit(func(w *warp, active mask) {
			for lane := range active.all() {
				w.path.frame.set(site.results[0], lane, w.block.Heap.Malloc(w.path.frame.get(site.args[0], lane)))
			}
		})
	case name == "free" && len(site.args) == 1 && len(site.results) == 0:
		d.emit(func(w *warp, active mask) {
			for lane := range active.all() {
				if addr := w.path.frame.get(site.args[0], lane); addr != 0 {
					must(lane, w.block.Heap.Free(addr))
				}
			}
			w.block.forget()
		})
	case name == "__assertfail" && len(site.args) == 5:
		d.emit(func(w *warp, active mask) {
			lane := active.first()
			arg := func(i int) uint64 { return w.path.frame.get(site.args[i], lane) }
			text := func(i int) string { return (&reader{warp: w, lane: lane}).String(arg(i), maxString) }
			w.fail(lane, "%s:%d: %s: assertion `%s` failed", text(1), uint32(arg(2)), text(3), text(0))
		})
	default:
		d.unsupported("calling %s, which the module does not define", name)
	}
}

func (w *warp) printf(site *callSite, lane int) {
	const noFormat, outputFailed = -1, -2
	fr, result := w.path.frame, noFormat
	if format := fr.get(site.args[0], lane); format != 0 {
		r := &reader{warp: w, lane: lane, next: fr.get(site.args[1], lane)}
		text, err := cformat.Format(r.String(format, maxString), r)
		must(lane, err)
		result = r.taken
		if _, err := io.WriteString(w.block.Output, text); err != nil {
			result = outputFailed
		}
	}
	fr.set(site.results[0], lane, uint64(result))
}

// A reader takes one thread's arguments and strings from memory, with every check.
type reader struct {
	*warp
	lane  int
	next  uint64
	taken int
}

func (r *reader) read(addr uint64, size int) uint64 {
	value := r.block.staged(r.lane, size)
	r.loadOne(&reference{size: size}, r.lane, addr, value)
	return littleEndian(value)
}

func (r *reader) Next(size int) uint64 {
	addr := r.next + -r.next%uint64(size)
	r.next = addr + uint64(size)
	r.taken++
	return r.read(addr, size)
}

func (r *reader) String(addr uint64, most int) string {
	var text []byte
	for len(text) < most {
		c := byte(r.read(addr+uint64(len(text)), 1))
		if c == 0 {
			break
		}
		text = append(text, c)
		if len(text) == maxString {
			r.fail(r.lane, "the string at %#x is longer than the limit of %d bytes", addr, maxString)
		}
	}
	return string(text)
}
