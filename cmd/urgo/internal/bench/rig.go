package bench

import (
	"bytes"
	"context"
	"errors"

	"github.com/urgo-project/urgo/internal/kernels"
	"github.com/urgo-project/urgo/ur"
)

// A rig is what the cases work on.
type rig struct {
	ctx                   context.Context // can always be canceled
	d                     *ur.Device
	c                     *ur.Context
	queues                [threads]*ur.Queue
	kernel                *ur.Kernel // nil if the device runs none
	prepared              *ur.PreparedLaunch
	recorded              *ur.CommandBuffer
	pinned, device, other ur.Memory
	slice                 []byte
}

func (r *rig) open(rt *ur.Runtime, size int) (err error) {
	if r.c, err = rt.NewContext(r.d); err != nil {
		return err
	}
	if err = r.prepare(size); err != nil {
		return errors.Join(err, r.c.Close())
	}
	return nil
}

func (r *rig) prepare(size int) (err error) {
	for i := range r.queues {
		if r.queues[i], err = r.c.NewQueue(r.d); err != nil {
			return err
		}
	}
	for _, m := range []*ur.Memory{&r.device, &r.other} {
		if *m, err = r.c.AllocDevice(r.d, size); err != nil {
			return err
		}
	}
	if r.pinned, err = r.c.AllocHost(size); err != nil {
		return err
	}
	r.slice = bytes.Repeat([]byte{1}, size) // untouched pages would all be the one zero page
	if !r.d.Supports(ur.CapabilityKernels) {
		return nil
	}
	return r.record()
}

func (r *rig) record() error {
	program, err := r.c.LoadProgram(kernels.Images()...)
	if err != nil {
		return err
	}
	if r.kernel, err = program.Kernel("nop"); err != nil {
		return err
	}
	if r.prepared, err = r.kernel.Prepare(r.d, ur.Range(1), ur.Ptr(r.device), ur.Later(), ur.Val(int32(1))); err != nil {
		return err
	}
	r.recorded, err = r.c.NewCommandBuffer(r.d)
	for i := 0; i < replayLaunches && err == nil; i++ {
		_, err = r.recorded.Launch(r.kernel, ur.Range(1), ur.Ptr(r.device), ur.Val(float32(2)), ur.Val(int32(1)))
	}
	return err
}

// wait is the timed wait, which like C's cannot be canceled.
func (r *rig) wait() error { return r.queues[0].Finish(context.Background()) }

// finish is the wait between batches.
func (r *rig) finish() error {
	for _, q := range r.queues {
		if err := q.Finish(r.ctx); err != nil {
			return err
		}
	}
	return r.ctx.Err()
}
