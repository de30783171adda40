package adapter

import (
	"cmp"

	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"
	"github.com/urgo-project/urgo/internal/raw"
	"github.com/urgo-project/urgo/ur"
)

func (s site) memcpy(dst, src uintptr, size int) *work {
	return s.memcpy2D(dst, 0, src, 0, line(size))
}

func (s site) memcpy2D(dst uintptr, dstPitch int, src uintptr, srcPitch int, b box) *work {
	w := s.plan()
	return w.copy(w.pointerEnd(dst, b, b.at(abi.RectOffset{}, dstPitch, 0)), w.pointerEnd(src, b, b.at(abi.RectOffset{}, srcPitch, 0)), b)
}

func (s site) fillUSM(dst, pattern uintptr, patternSize, size int) *work {
	w := s.plan()
	return w.fill(w.usm(dst, size), pattern, patternSize)
}

// hint plans what changes only speed. It does nothing where it has no meaning.
func (s site) hint(addr uintptr, size int, give func(*ur.Queue, ur.Memory) error) *work {
	w := s.plan()
	w.skip()
	if m := w.usm(addr, size); m.Kind() == ur.MemoryShared && s.device.impl.Supports(ur.CapabilityUSMHints) {
		w.run, w.record = func(q *ur.Queue) error { return give(q, m) }, nil
	}
	return w
}

func (s site) prefetch(addr uintptr, size int, flags abi.USMMigrationFlags) *work {
	to := ur.MigrateToDevice
	if flags&abi.USMMigrationFlagDeviceToHost != 0 {
		to = ur.MigrateToHost
	}
	return s.hint(addr, size, func(q *ur.Queue, m ur.Memory) error { return q.Prefetch(m, to) })
}

// advices lacks those that neither vendor's driver takes.
var advices = []struct {
	flag   abi.USMAdviceFlags
	advice ur.Advice
}{
	{abi.USMAdviceFlagClearReadMostly | abi.USMAdviceFlagDefault, ur.AdviceClearReadMostly},
	{abi.USMAdviceFlagClearPreferredLocation | abi.USMAdviceFlagClearPreferredLocationHost | abi.USMAdviceFlagDefault, ur.AdviceClearPreferredLocation},
	{abi.USMAdviceFlagClearAccessedByDevice | abi.USMAdviceFlagDefault, ur.AdviceClearAccessedByDevice},
	{abi.USMAdviceFlagClearAccessedByHost | abi.USMAdviceFlagDefault, ur.AdviceClearAccessedByHost},
	{abi.USMAdviceFlagSetReadMostly, ur.AdviceSetReadMostly},
	{abi.USMAdviceFlagSetPreferredLocation, ur.AdviceSetPreferredLocation},
	{abi.USMAdviceFlagSetPreferredLocationHost, ur.AdviceSetPreferredLocationHost},
	{abi.USMAdviceFlagSetAccessedByDevice, ur.AdviceSetAccessedByDevice},
	{abi.USMAdviceFlagSetAccessedByHost, ur.AdviceSetAccessedByHost},
}

func (s site) advise(addr uintptr, size int, flags abi.USMAdviceFlags) *work {
	return s.hint(addr, size, func(q *ur.Queue, m ur.Memory) (err error) {
		for _, a := range advices {
			if flags&a.flag != 0 {
				err = cmp.Or(err, q.Advise(m, a.advice))
			}
		}
		return err
	})
}

// enqueueUSMMemcpy does what q.memcpy plans, but makes no garbage: programs copy a few bytes as often as they launch.
func enqueueUSMMemcpy(q *queue, blocking bool, dst, src uintptr, size int, after []*event, out *abi.Handle) error {
	o := order{abi.CommandUSMMemcpy, after, out, blocking}
	if size == 0 || dst == src {
		return q.perform(o, q.memcpy(dst, src, size))
	}
	w := work{site: q.site}
	defer w.forget()
	to, from := w.pointer(dst, size), w.pointer(src, size)
	if w.err != nil {
		return w.err
	}
	err := q.submitWork(o, to.pageable != nil, func(l *lane) error { return copyLine(l.Queue, &to, &from) })
	if err == nil && !blocking {
		q.offerCopy(&to, &from, out)
	}
	return err
}

func enqueueUSMMemcpy2D(q *queue, blocking bool, dst uintptr, dstPitch int, src uintptr, srcPitch, width, height int, after []*event, out *abi.Handle) error {
	return q.perform(order{abi.CommandUSMMemcpy2D, after, out, blocking}, q.memcpy2D(dst, dstPitch, src, srcPitch, box{width, height, 1}))
}

func enqueueUSMFill(q *queue, dst uintptr, patternSize int, pattern uintptr, size int, after []*event, out *abi.Handle) error {
	return q.perform(order{abi.CommandUSMFill, after, out, false}, q.fillUSM(dst, pattern, patternSize, size))
}

func enqueueUSMFill2D(q *queue, addr uintptr, pitch, patternSize int, pattern uintptr, width, height int, after []*event, out *abi.Handle) error {
	w, b := q.plan(), box{width, height, 1}
	rows := b.at(abi.RectOffset{}, pitch, 0)
	dst := end{place{memory: w.usm(addr, b.span(rows))}, rows}
	w.run = func(q *ur.Queue) error { return fillRows(q, dst, b, raw.Bytes(pattern, patternSize)) }
	return q.perform(order{abi.CommandUSMFill2D, after, out, false}, w)
}

func enqueueUSMPrefetch(q *queue, addr uintptr, size int, flags abi.USMMigrationFlags, after []*event, out *abi.Handle) error {
	return q.perform(order{abi.CommandUSMPrefetch, after, out, false}, q.prefetch(addr, size, flags))
}

func enqueueUSMAdvise(q *queue, addr uintptr, size int, flags abi.USMAdviceFlags, out *abi.Handle) error {
	return q.perform(order{abi.CommandUSMAdvise, nil, out, false}, q.advise(addr, size, flags))
}

func usmContextMemcpyExp(c *context, dst, src uintptr, size int) error {
	w := site{c, c.devices[0]}.memcpy(dst, src, size)
	defer w.forget()
	if w.err != nil {
		return w.err
	}
	return c.chore(w.device, w.run)
}
