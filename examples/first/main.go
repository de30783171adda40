// First runs one kernel on the first device.
//
//	go run ./examples/first -simulate 1
package main

import (
	"context"
	"fmt"

	"github.com/urgo-project/urgo/examples/internal/demo"
	"github.com/urgo-project/urgo/ur"
)

func main() { demo.Main(run) }

func run(rt *ur.Runtime) error {
	values := []float32{1, 2, 3, 4}
	d := rt.Devices()[0]
	c := demo.Must(rt.NewContext(d)) // closing the runtime closes all of this
	q := demo.Must(c.NewQueue(d))
	x := demo.Must(ur.AllocDevice[float32](c, d, len(values)))
	program := demo.Must(c.LoadProgram(demo.PTX, demo.AMD)) // the device takes the image that fits
	scale := demo.Must(program.Kernel("scale"))

	demo.Check(ur.Write(q, x, values))
	demo.Check(q.Launch(scale, ur.Range(x.Len()), ur.Ptr(x), ur.Val(float32(2)), ur.Val(int32(x.Len()))))
	demo.Check(ur.Read(context.Background(), q, values, x))
	fmt.Println(d.Info().Name, "computed", values)
	return nil
}
