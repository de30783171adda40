package adapter

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"sync"

	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"
	"github.com/urgo-project/urgo/internal/round"
	"github.com/urgo-project/urgo/ur"
)

// A launch is a kernel and its arguments in ur's terms.
type launch struct {
	kernel *ur.Kernel
	size   ur.NDRange
	args   []ur.Arg
	uses   []use
	made   []byte // the values of the arguments that the program did not give as bytes

	locals      []local
	localMemory int
}

// A local is an argument's part of a group's local memory.
type local struct{ size, offset int }

var launches = sync.Pool{New: func() any { return new(launch) }}

func (l *launch) prepare(at site, k *kernel, arguments []abi.Argument, s *shape) (err error) {
	if k.program.context != at.context {
		return fail(abi.ErrInvalidKernel, "%s belongs to another context", k.name)
	}
	e, err := k.on(at.device)
	if err != nil {
		return err
	}
	if l.size, err = k.rangeOf(e, s); err != nil {
		return err
	}
	l.kernel, l.args, l.uses, l.made = e.impl, l.args[:0], l.uses[:0], l.made[:0]
	l.locals, l.localMemory = l.locals[:0], s.scratch
	for i := range arguments {
		switch a := &arguments[i]; a.Kind {
		case abi.ArgumentValue:
			l.args = append(l.args, ur.Raw(a.Bytes()))
		case abi.ArgumentLocal:
			l.addLocal(a)
		case abi.ArgumentBuffer:
			err = l.addBuffer(at, a)
		default:
			err = fail(abi.ErrInvalidKernelArgs, "argument %d of %s is not set", i, k.name)
		}
		if err != nil {
			return err
		}
	}
	l.size = l.size.LocalMemory(l.localMemory)
	if s.cooperative {
		l.size = l.size.Cooperative()
	}
	if s.offset == [3]int{} {
		return nil
	}
	if max(s.offset[0], s.offset[1], s.offset[2]) > math.MaxUint32 {
		return fail(abi.ErrInvalidValue, "the global offset %v does not fit 32 bits", s.offset)
	}
	l.addNumbers(4, s.offset[:]...)
	if l.kernel, err = e.withOffset(); err != nil {
		return fail(abi.ErrAdapterSpecific, "%s was compiled without support for a global offset: %v", k.name, err)
	}
	return nil
}

// addNumbers adds one argument that holds numbers of a width.
func (l *launch) addNumbers(width int, numbers ...int) {
	start := len(l.made)
	for _, n := range numbers {
		l.made = binary.LittleEndian.AppendUint64(l.made, uint64(n))[:len(l.made)+width]
	}
	l.args = append(l.args, ur.Raw(l.made[start:]))
}

func (l *launch) addLocal(a *abi.Argument) {
	const widest = 128
	size := a.LocalSize.Int()
	offset := round.Up(l.localMemory, min(widest, 1<<bits.Len(uint(size-1))))
	l.addNumbers(a.Size, offset)
	l.locals, l.localMemory = append(l.locals, local{size, offset}), min(offset+size, abi.MaxSize)
}

func (l *launch) addBuffer(at site, a *abi.Argument) error {
	if a.Buffer == 0 {
		l.addNumbers(a.Size, 0)
		return nil
	}
	b := lookupAlive[*buffer](at.context.adapter, a.Buffer)
	if b == nil {
		return fail(abi.ErrInvalidMemObject, "a buffer among the arguments has been released")
	}
	m, err := b.on(at)
	l.addNumbers(a.Size, int(m.Addr()))
	l.uses = append(l.uses, use{b, only(a.Access != abi.MemFlagReadOnly, writes)})
	return err
}

func enqueueKernelLaunch(q *queue, k *kernel, axes int, offset, global, group *abi.Size, properties []abi.KernelLaunchProperty, after []*event, out *abi.Handle) error {
	var s shape
	if err := cmp.Or(s.read(axes, offset, global, group), s.readProperties(properties)); err != nil {
		return err
	}
	return q.launch(k, k.signature.Arguments, &s, after, out)
}

// launch keeps nothing of its arguments.
func (q *queue) launch(k *kernel, arguments []abi.Argument, s *shape, after []*event, out *abi.Handle) error {
	l := launches.Get().(*launch)
	defer launches.Put(l)
	if err := l.prepare(q.site, k, arguments, s); err != nil {
		return k.explain(err, q.device, s)
	}
	err := q.submit(order{abi.CommandKernelLaunch, after, out, false}, func(on *lane) error {
		return on.using(l.uses, func() error { return on.Launch(l.kernel, l.size, l.args...) })
	})
	if err == nil {
		q.offerLaunch(k, s, l, out)
	}
	return k.explain(err, q.device, s)
}
