package ur_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/urgo-project/urgo/adapters/null"
	"github.com/urgo-project/urgo/internal/kernels"
	"github.com/urgo-project/urgo/ur"
)

// One device scales memory that lives on another. On hardware, open cuda.New() and
// hip.New() in place of the simulator. A failed call returns a nil handle, which
// every later call refuses, so a short program can collect its errors.
func Example() {
	rt, err := ur.Open(null.New(null.Devices(2)))
	if err != nil {
		log.Fatal(err)
	}
	a, b := rt.Devices()[0], rt.Devices()[1]
	values := []float32{1, 2, 3}

	c, err1 := rt.NewContext(a, b)
	x, err2 := ur.AllocDevice[float32](c, b, len(values))
	q, err3 := c.NewQueue(a)
	program, err4 := c.LoadProgram(kernels.Images()...)
	scale, err5 := program.Kernel("scale")

	err = errors.Join(err1, err2, err3, err4, err5,
		a.EnablePeerAccess(b),
		ur.Write(q, x, values),
		q.Launch(scale, ur.Range(x.Len()), ur.Ptr(x), ur.Val(float32(2)), ur.Val(int32(x.Len()))),
		ur.Read(context.Background(), q, values, x),
		rt.Close(),
	)
	fmt.Println(values, err)
	// Output: [2 4 6] <nil>
}

func ExampleQueue_Route() {
	rt, _ := ur.Open(null.New(null.Devices(2)))
	defer rt.Close()
	a, b := rt.Devices()[0], rt.Devices()[1]
	c, _ := rt.NewContext(a, b)
	q, _ := c.NewQueue(a)
	here, _ := c.AllocDevice(a, 1024)
	there, _ := c.AllocDevice(b, 1024)

	fmt.Println(q.Route(there, here))
	fmt.Println(q.CopyVia(ur.RouteDirect, there, here))
	fmt.Println(a.EnablePeerAccess(b))
	fmt.Println(q.Route(there, here))
	// Output:
	// staged <nil>
	// Queue.CopyVia on null:0: peer access not enabled: from null:0 to null:1
	// <nil>
	// direct <nil>
}

func ExampleError() {
	rt, _ := ur.Open(null.New())
	defer rt.Close()
	c, _ := rt.NewContext(rt.Devices()[0])
	q, _ := c.NewQueue(rt.Devices()[0])
	x, _ := ur.AllocHost[int32](c, 4)

	err := ur.Write(q, x, []int32{1, 2, 3})
	detail, _ := errors.AsType[*ur.Error](err)
	fmt.Println(errors.Is(err, ur.ErrInvalidSize), detail.Argument)
	fmt.Println(err)
	// Output:
	// true src
	// Queue.Write on null:0: invalid size: src has 12 bytes, but dst has 16
}

func ExampleCommandBuffer() {
	rt, _ := ur.Open(null.New())
	defer rt.Close()
	d, values := rt.Devices()[0], make([]float32, 2)
	c, _ := rt.NewContext(d)
	q, _ := c.NewQueue(d)
	x, _ := ur.AllocDevice[float32](c, d, 2)
	program, _ := c.LoadProgram(kernels.Images()...)
	scale, _ := program.Kernel("scale")

	buffer, _ := c.NewCommandBuffer(d)
	launch, err := buffer.Launch(scale, ur.Range(2), ur.Ptr(x), ur.Val(float32(2)), ur.Val(int32(2)))
	err = errors.Join(err,
		ur.Fill(q, x, 1),
		q.Replay(buffer),
		q.Replay(buffer),
		buffer.Update(launch, ur.Range(1), ur.Ptr(x), ur.Val(float32(10)), ur.Val(int32(1))),
		q.Replay(buffer),
		ur.Read(context.Background(), q, values, x),
	)
	fmt.Println(values, err)
	// Output: [40 4] <nil>
}
