package corpus

import (
	"encoding/binary"
	"math"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/ur"
)

// used is a program in which a kernel branches on each word that prepare returns.
func used(name string, prepare func(r *rig) buffer) program {
	return program{name, unset, func(r *rig) {
		total, x := r.zeros(0), prepare(r)
		r.launch(r.a, "count_large", x.Len(), ur.Ptr(total), ur.Ptr(x))
	}}
}

// carried is a program that uses a copy of memory which only its twin has set.
func carried(name string, carry func(r *rig, to, from buffer)) program {
	return used(name, func(r *rig) buffer {
		to, from := r.zeros(0), r.fresh(1, words)
		if r.fixed {
			r.write(r.a, from, 1)
		}
		carry(r, to, from)
		return to
	})
}

func TestUnsetMemoryFromTheHostsCommands(t *testing.T) {
	check(t, schedules,
		used("a Write is one word short", func(r *rig) buffer {
			x, n := r.fresh(0, words), words-either(r, 1, 0)
			Check(ur.Write(r.a, x.Slice(0, n), make([]uint32, n)))
			return x
		}),
		used("a fill counts bytes for words", func(r *rig) buffer {
			x := r.fresh(0, words)
			Check(r.a.Fill(x.Memory.Slice(0, either(r, words, 4*words)), []byte{0}))
			return x
		}),
		used("a 2D copy leaves gaps", func(r *rig) buffer {
			x, rect := r.fresh(0, words), rows
			rect.Width -= either(r, 4, 0)
			Check(r.a.Copy2D(x.Memory, r.zeros(0).Memory, rect))
			return x
		}),
		used("freed memory comes back", func(r *rig) buffer {
			Check(r.zeros(0).Free())
			return either(r, func(x buffer) buffer { return x }, r.zeroed)(r.fresh(0, words))
		}),
		used("Queue.Alloc takes memory over", func(r *rig) buffer {
			Check(r.a.Free(r.zeroed(r.queueAlloc()).Memory))
			return either(r, func(x buffer) buffer { return x }, r.zeroed)(r.queueAlloc())
		}),
		used("far into a large allocation", func(r *rig) buffer {
			const far = 1 << 30
			x := r.fresh(0, 2*far)
			r.write(r.a, x.Slice(far, far+words), 1)
			start := far + either(r, 1, 0)
			return x.Slice(start, start+words)
		}),
		carried("through a copy", func(r *rig, to, from buffer) { Check(ur.Copy(r.a, to, from)) }),
		carried("through a 2D copy", func(r *rig, to, from buffer) { Check(r.a.Copy2D(to.Memory, from.Memory, rows)) }),
		carried("through a staged copy", func(r *rig, to, from buffer) { Check(r.a.CopyVia(ur.RouteStaged, to.Memory, from.Memory)) }),
		carried("through a kernel", func(r *rig, to, from buffer) { r.launch(r.a, "move", words, ur.Ptr(to), ur.Ptr(from)) }),
		program{"bit fields are set one by one", harmless, func(r *rig) {
			x := r.fresh(0, words)
			r.launch(r.a, "set_low", words, ur.Ptr(x))
			r.launch(r.a, "set_high", words, ur.Ptr(x))
			r.launch(r.a, "use_low", words, ur.Ptr(r.zeros(0)), ur.Ptr(x))
		}},
		program{"the host has set shared memory", harmless, func(r *rig) {
			x := Must(ur.AllocShared[uint32](r.Context, r.devices[0], words))
			clear(Must(x.Host()))
			r.launch(r.a, "count_large", words, ur.Ptr(r.zeros(0)), ur.Ptr(x))
		}},
		program{"the host sets a staging buffer that held unset bytes", harmless, func(r *rig) {
			x := r.fresh(0, words)
			pinned, host := r.pinned(words, 0)
			Check(ur.Copy(r.a, pinned, x))
			r.finish(r.a)
			clear(host)
			Check(ur.Copy(r.a, x, pinned))
			r.launch(r.a, "count_large", words, ur.Ptr(r.zeros(0)), ur.Ptr(x))
		}},
	)
}

func TestFreshMemoryHoldsJunk(t *testing.T) {
	check(t, schedules[:1], program{"", harmless, func(r *rig) {
		Check(r.zeros(0).Free())
		for _, x := range []buffer{
			r.fresh(0, words),
			r.fresh(0, 1<<30).Slice(1<<29, 1<<29+words),
			Must(ur.AllocHost[uint32](r.Context, words)),
			Must(ur.AllocShared[uint32](r.Context, r.devices[0], words)),
		} {
			values := make([]uint32, words)
			Check(ur.Read(r.ctx, r.a, values, x))
			NewWithT(t).Expect(slices.Contains(values, 0)).To(BeFalse(), "%v holds zeros", x)
		}
	}})
}

func TestAnIntegerForAFloat(t *testing.T) {
	two := func(r *rig) ur.Arg { return either(r, ur.Val(int32(2)), ur.Val(float32(2))) }
	check(t, schedules,
		program{"int32 for float", integer, func(r *rig) { r.launch(r.a, "scale", words, ur.Ptr(r.zeros(0)), two(r)) }},
		program{"an untyped constant for double", integer, func(r *rig) {
			r.launch(r.a, "scale_double", words, ur.Ptr(r.zeros(0)), word(words/2), either(r, ur.Val(2), ur.Val(2.0)))
		}},
		program{"a negative integer", integer, func(r *rig) {
			r.launch(r.a, "scale", words, ur.Ptr(r.zeros(0)), either(r, ur.Val(int32(-1)), ur.Val(float32(-1))))
		}},
		program{"in a command buffer", integer, func(r *rig) {
			x := r.zeros(0)
			replay(r, r.a, func(b *ur.CommandBuffer) error {
				return ErrOf(b.Launch(r.kernel("scale"), ur.Range(words), ur.Ptr(x), two(r)))
			})
		}},
		program{"in an update", integer, func(r *rig) {
			x := r.zeros(0)
			replay(r, r.a, func(b *ur.CommandBuffer) error {
				launch := Must(b.Launch(r.kernel("scale"), ur.Range(words), ur.Ptr(x), ur.Val(float32(1))))
				return b.Update(launch, ur.Range(words), ur.Ptr(x), two(r))
			})
		}},
		program{"unusual floats", harmless, func(r *rig) {
			for _, factor := range []ur.Arg{
				ur.Val(float32(0)), ur.Val(float32(math.NaN())), ur.Val(float32(math.Inf(-1))), ur.Val(float32(1e-40)),
				ur.Raw(binary.LittleEndian.AppendUint32(nil, math.Float32bits(2))),
			} {
				r.launch(r.a, "scale", words, ur.Ptr(r.zeros(0)), factor)
			}
		}},
	)
}
