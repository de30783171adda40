// Frontend builds a little of SYCL on urgo: a buffer that follows its kernels from
// device to device, with no copy or wait in the user's code. sycl.go is the frontend.
//
//	go run ./examples/frontend -simulate 3
package main

import (
	"context"
	"fmt"

	"github.com/urgo-project/urgo/examples/internal/demo"
	"github.com/urgo-project/urgo/ur"
)

func main() { demo.Main(run) }

func run(rt *ur.Runtime) error {
	c := demo.Must(rt.NewContext(rt.Platforms()[0].Devices()...))
	scale := demo.Must(demo.Must(c.LoadProgram(demo.PTX, demo.AMD)).Kernel("scale"))
	var queues []*ur.Queue
	for _, d := range c.Devices() {
		queues = append(queues, demo.Must(c.NewQueue(d)))
	}

	x := demo.Must(newBuffer(queues[0], []float32{1, 2, 3}))
	for _, q := range queues {
		demo.Check(parallelFor(q, scale, 3, []accessor{x}, ur.Val(float32(2)), ur.Val(int32(3))))
		fmt.Println("doubling on", x.memory.Device().Info().Name)
	}
	fmt.Println(demo.Must(x.read(context.Background(), queues[0])))
	return nil
}
