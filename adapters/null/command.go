package null

import (
	"cmp"
	"context"
	"encoding/binary"
	"time"

	"github.com/urgo-project/urgo/adapters/null/internal/fabric"
	"github.com/urgo-project/urgo/adapters/null/internal/stream"
	"github.com/urgo-project/urgo/ur/driver"
)

// A command is work for a queue, and the check that it must pass to be submitted.
type command struct {
	check func() error
	work  stream.Work
	cost  time.Duration // what timed events see, or 0 for the time that it really takes
}

func (d *device) launchCommand(k driver.Kernel, grid driver.Grid, args []byte) command {
	return command{check: func() error { return nil }, work: newLaunch(d, k.(*kernel), grid, args).run}
}

func row(memory driver.Span) driver.Rect { return driver.Rect{Width: memory.Size, Height: 1} }

func (d *device) copy(dst, src driver.Span, rect driver.Rect) command {
	to, from := d.route(dst), d.route(src)
	check := func() error {
		return cmp.Or(to.Check(fabric.Write, dst.Addr, dst.Size), from.Check(fabric.Read, src.Addr, src.Size))
	}
	bytes := rect.Width * rect.Height
	return d.transfer("copy", max(to.Cost(dst.Addr, bytes), from.Cost(src.Addr, bytes)), check, func(ctx context.Context) error {
		return to.Copy(ctx, dst.Addr, &from, src.Addr, rect)
	})
}

func (d *device) fill(dst driver.Span, pattern uint32, width int) command {
	to := d.route(dst)
	check := func() error { return to.Check(fabric.Write, dst.Addr, dst.Size) }
	return d.transfer("fill", to.Cost(dst.Addr, dst.Size), check, func(ctx context.Context) error {
		return to.Fill(ctx, dst.Addr, dst.Size, binary.LittleEndian.AppendUint32(nil, pattern)[:width])
	})
}

func (d *device) hint(memory driver.Span) command {
	to := d.route(memory)
	check := func() error { return to.Check(fabric.Read, memory.Addr, memory.Size) }
	return d.transfer("prefetch", to.Cost(memory.Addr, memory.Size), check, func(context.Context) error { return nil })
}

func (d *device) route(memory driver.Span) fabric.Route {
	return d.machine.fabric.Route(d.index, memory.Addr)
}

// transfer returns a command that checks again when it starts, so that memory freed or
// a link disabled too early is a fault.
func (d *device) transfer(name string, cost time.Duration, check func() error, work stream.Work) command {
	return command{check: check, cost: cost, work: func(ctx context.Context) error {
		err := check()
		if err == nil {
			err = work(ctx)
		}
		if err != nil {
			return d.fault(name, err)
		}
		return nil
	}}
}
