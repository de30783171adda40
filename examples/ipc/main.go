// Ipc is a producer and a consumer in two processes. The producer fills device memory
// and starts the consumer, which opens half of it by a handle and scales that in place.
//
//	go run ./examples/ipc -simulate 1
package main

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"

	"github.com/urgo-project/urgo/examples/internal/demo"
	"github.com/urgo-project/urgo/ur"
)

var consumer = flag.Bool("consume", false, "be the consumer, and read a handle from standard input")

func main() {
	demo.Main(func(rt *ur.Runtime) error {
		d := rt.Devices()[0]
		c := demo.Must(rt.NewContext(d))
		if *consumer {
			return consume(demo.Must(c.NewQueue(d)))
		}
		return produce(demo.Must(c.NewQueue(d)))
	})
}

func produce(q *ur.Queue) error {
	ctx, values := context.Background(), []float32{1, 2, 3, 4, 5, 6}
	x := demo.Must(ur.AllocDevice[float32](q.Context(), q.Device(), len(values), ur.AllocExportable))
	demo.Check(ur.Write(q, x, values))
	demo.Check(q.Finish(ctx)) // a handle shares memory, not the order of commands
	handle := demo.Must(x.Slice(3, 6).ExportIPC())

	child := exec.Command(demo.Must(os.Executable()), append(os.Args[1:], "-consume")...)
	child.Stdin, child.Stdout, child.Stderr = bytes.NewReader(handle), os.Stdout, os.Stderr
	demo.Check(child.Run())

	demo.Check(ur.Read(ctx, q, values, x))
	fmt.Println("the producer on", q.Device().Info().Name, "reads", values)
	return x.Free()
}

func consume(q *ur.Queue) error {
	memory, attribution, err := q.Context().OpenIPC(q.Device(), demo.Must(io.ReadAll(os.Stdin)))
	if err != nil {
		return err
	}
	x := demo.Must(ur.View[float32](memory))
	fmt.Println("the consumer opened", x.Len(), "values, attributed", attribution)

	scale := demo.Must(demo.Must(q.Context().LoadProgram(demo.PTX, demo.AMD)).Kernel("scale"))
	demo.Check(q.Launch(scale, ur.Range(x.Len()), ur.Ptr(x), ur.Val(float32(10)), ur.Val(int32(x.Len()))))
	demo.Check(q.Finish(context.Background()))
	return x.Free()
}
