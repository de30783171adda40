package vm

import (
	"math"
	"strings"
)

// Video instructions work on the bytes or half words of a register. CUDA's __vadd4 and its kin are these.

const videoTypes = ".u32 .s32"

// videoOperations work on elements that have been extended.
var videoOperations = map[string]func(a, b int64) int64{
	"vadd":     func(a, b int64) int64 { return a + b },
	"vsub":     func(a, b int64) int64 { return a - b },
	"vabsdiff": func(a, b int64) int64 { return max(a-b, b-a) },
	"vmin":     func(a, b int64) int64 { return min(a, b) },
	"vmax":     func(a, b int64) int64 { return max(a, b) },
	"vavrg":    func(a, b int64) int64 { return (a + b + int64(truth(a+b >= 0))) >> 1 },
}

var videoComparisons = map[string]func(a, b int64) bool{
	".eq": func(a, b int64) bool { return a == b },
	".ne": func(a, b int64) bool { return a != b },
	".lt": func(a, b int64) bool { return a < b },
	".le": func(a, b int64) bool { return a <= b },
	".gt": func(a, b int64) bool { return a > b },
	".ge": func(a, b int64) bool { return a >= b },
}

func (d *decoder) videoOperation(name string) func(a, b int64) int64 {
	switch name {
	case "vset":
		holds := videoComparisons[d.need(".eq .ne .lt .le .gt .ge")]
		return func(a, b int64) int64 { return int64(truth(holds(a, b))) }
	case "vshl", "vshr":
		clamp, left := d.need(".clamp .wrap") == ".clamp", name == "vshl"
		return func(a, b int64) int64 {
			n := choose(clamp, min(uint64(b), 32), uint64(b)&31)
			return int64(choose(left, uint64(a<<n<<30>>30), uint64(a>>n))) // a GPU keeps 34 bits
		}
	default:
		return videoOperations[name]
	}
}

// selector takes what follows the next register's name, such as the "b3210" of %r1.b3210.
func (d *decoder) selector() string {
	if len(d.operands) == 0 {
		return ""
	}
	o := d.operands[0]
	var selector string
	o.Name, selector, _ = strings.Cut(o.Name, ".")
	d.operands = append(append(d.operands[:0:0], o), d.operands[1:]...)
	return selector
}

// selected returns the indices that a selector lists, from its last to its first.
func (d *decoder) selected(selector string, bits, among uint64) (indices []uint64) {
	if len(selector) < 2 || selector[0] != "bh"[bits/16] {
		d.invalid("the selector .%s does not suit it", selector)
	}
	for i := len(selector) - 1; i > 0; i-- {
		indices = append(indices, uint64(selector[i]-'0'))
		if indices[len(indices)-1] >= among {
			d.invalid("the selector .%s does not suit it", selector)
		}
	}
	return indices
}

func (d *decoder) video() {
	name := strings.TrimRight(d.opcode, "24")
	to := u32
	if name != "vset" {
		to = d.typ(videoTypes)
	}
	first, second := d.typ(videoTypes), d.typ(videoTypes)
	operation, saturate := d.videoOperation(name), name != "vset" && d.flag(".sat")
	if name != d.opcode {
		to.bits = 32 / uint64(d.opcode[len(name)]-'0')
	}
	if least, most := to.limits(); saturate {
		if to == u32 && listed(d.opcode, "vadd vsub vabsdiff") {
			most = math.MaxInt64 // against the manual, a GPU lets these wrap at the top
		}
		exact := operation
		operation = func(a, b int64) int64 { return min(max(exact(a, b), least), int64(most)) }
	}
	if name == d.opcode {
		d.scalarVideo(operation, to, first, second)
	} else {
		d.packedVideo(operation, to.bits, first, second)
	}
}

func (d *decoder) scalarVideo(operation func(a, b int64) int64, to, first, second typ) {
	secondary := d.choice(".add .min .max")
	if d.selector() != "" {
		d.unsupported("a result in part of a register")
	}
	out := d.out(to)
	source := func(t typ) (operand, func(uint64) int64) {
		var shift uint64
		if selector := d.selector(); selector != "" {
			t.bits = choose(selector[0] == 'h', 16, 8)
			shift = d.selected(selector, t.bits, 32/t.bits)[0] * t.bits
		}
		e := t.extension()
		return d.in(b32), func(x uint64) int64 { return int64(e.of(x >> shift)) }
	}
	a, ofA := source(first)
	b, ofB := source(second)
	c, then := d.constant(0), combiner(".add", to)
	if secondary != "" {
		to.bits = 64 // a GPU compares the result's 32 bits with their sign extended, even if they have none
		c, then = d.in(b32), combiner(secondary, to)
	}
	ofC := typ{kind: to.kind, bits: 32}.extension()
	d.compute(func(a, b, c uint64) uint64 { return then(uint64(int32(operation(ofA(a), ofB(b)))), ofC.of(c), 0) }, out, a, b, c)
}

// packedVideo works on each element. The results replace those of c, or are added to it.
func (d *decoder) packedVideo(operation func(a, b int64) int64, bits uint64, first, second typ) {
	n, accumulate := 32/bits, d.flag(".add")
	// The elements of a and b are numbered together.
	choices := func(from, among uint64) (indices []uint64) {
		if selector := d.selector(); selector != "" {
			return d.selected(selector, bits, among)
		}
		for i := range n {
			indices = append(indices, from+i)
		}
		return indices
	}
	written, out := choices(0, n), d.out(b32)
	ofA, a := choices(0, 2*n), d.in(b32)
	ofB, b := choices(n, 2*n), d.in(b32)
	if len(ofA) != int(n) || len(ofB) != int(n) {
		d.invalid("a selector does not name %d elements", n)
	}
	first.bits, second.bits = bits, bits
	left, right, element := first.extension(), second.extension(), ones(bits)
	d.compute(func(a, b, c uint64) uint64 {
		both := a&ones(32) | b<<32
		for _, i := range written {
			x := uint64(operation(int64(left.of(both>>(ofA[i]*bits))), int64(right.of(both>>(ofB[i]*bits)))))
			if accumulate {
				c += x
			} else {
				c = c&^(element<<(i*bits)) | x&element<<(i*bits)
			}
		}
		return c
	}, out, a, b, d.in(b32))
}
