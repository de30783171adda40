package main

import (
	"context"
	_ "embed"
	"errors"

	"github.com/urgo-project/urgo/ur"
)

//go:embed kernels.ptx
var ptx []byte

// sumOfSquares returns x[i]² + y[i]² for two slices of one length. Two GPUs square
// one slice each, and the first then adds the other's result over the peer link.
func sumOfSquares(ctx context.Context, rt *ur.Runtime, x, y []float32) ([]float32, error) {
	if len(rt.Devices()) < 2 {
		return nil, errors.New("this needs two devices")
	}
	a, b := rt.Devices()[0], rt.Devices()[1]
	if err := a.EnablePeerAccess(b); err != nil {
		return nil, err
	}
	defer func() { _ = a.DisablePeerAccess(b) }()

	c, err := rt.NewContext(a, b)
	if err != nil {
		return nil, err
	}
	defer c.Close() // and with it the program, the queues and the memory

	program, err := c.LoadProgram(ptx)
	if err != nil {
		return nil, err
	}
	square, errSquare := program.Kernel("square")
	add, errAdd := program.Kernel("add")
	qa, errA := c.NewQueue(a)
	qb, errB := c.NewQueue(b)
	onA, errX := ur.AllocDevice[float32](c, a, len(x))
	onB, errY := ur.AllocDevice[float32](c, b, len(y))
	if err := errors.Join(errSquare, errAdd, errA, errB, errX, errY); err != nil {
		return nil, err
	}

	threads, n := ur.Range(len(x)).Padded(), ur.Val(int32(len(x)))
	sums := make([]float32, len(x))
	err = errors.Join(
		ur.Write(qa, onA, x),
		ur.Write(qb, onB, y),
		qa.Launch(square, threads, ur.Ptr(onA), n),
		qb.Launch(square, threads, ur.Ptr(onB), n),
		qa.WaitForQueue(qb),
		qa.Launch(add, threads, ur.Ptr(onA), ur.Ptr(onB), n),
		ur.Read(ctx, qa, sums, onA), // the only call that waits
	)
	return sums, err
}
