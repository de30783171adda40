// Race is the README's program without its wait, for the sanitizer to find.
//
//	go run ./examples/race -simulate 2 -sanitize
package main

import (
	"context"
	"errors"

	"github.com/urgo-project/urgo/examples/internal/demo"
	"github.com/urgo-project/urgo/ur"
)

func main() { demo.Main(run) }

func run(rt *ur.Runtime) error {
	if len(rt.Devices()) < 2 {
		return errors.New("this needs two devices")
	}
	values := []float32{1, 2, 3, 4}
	a, b := rt.Devices()[0], rt.Devices()[1]
	demo.Check(a.EnablePeerAccess(b))
	c := demo.Must(rt.NewContext(a, b))
	qa, qb := demo.Must(c.NewQueue(a)), demo.Must(c.NewQueue(b))
	x := demo.Must(ur.AllocDevice[float32](c, b, len(values)))
	program := demo.Must(c.LoadProgram(demo.PTX, demo.AMD))
	scale := demo.Must(program.Kernel("scale"))

	demo.Check(ur.Write(qb, x, values))
	// qa.WaitForQueue(qb) belongs here.
	demo.Check(qa.Launch(scale, ur.Range(x.Len()), ur.Ptr(x), ur.Val(float32(2)), ur.Val(int32(x.Len()))))
	return ur.Read(context.Background(), qa, values, x)
}
