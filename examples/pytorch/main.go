// Pytorch is a producer in Go with a consumer in Python. They share device memory, and an event
// that says when it is ready, by the vendor's own handles. It needs an NVIDIA GPU and PyTorch.
//
//	go run ./examples/pytorch
package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/urgo-project/urgo/examples/internal/demo"
	"github.com/urgo-project/urgo/ur"
)

//go:embed consumer.py
var consumer string

var python = flag.String("python", "python3", "the `interpreter` that has PyTorch")

func main() { demo.Main(run) }

func run(rt *ur.Runtime) error {
	d := rt.Devices()[0]
	if d.Platform().Adapter().Info().Name != "cuda" {
		return fmt.Errorf("the consumer can open only the memory of an NVIDIA GPU, not that of %v", d)
	}
	c := demo.Must(rt.NewContext(d))
	q, ready := demo.Must(c.NewQueue(d)), demo.Must(c.NewIPCEvent(d))
	x := demo.Must(ur.AllocDevice[float32](c, d, 4096, ur.AllocExportable)).Slice(1000, 2000)

	child := exec.Command(*python, "-c", consumer)
	child.Stderr = os.Stderr
	requests, sums := demo.Must(child.StdinPipe()), demo.Must(child.StdoutPipe())
	demo.Check(child.Start())
	demo.Check(json.NewEncoder(requests).Encode([]ur.NativeIPCHandle{
		demo.Must(demo.Must(x.ExportIPC()).Native()),
		demo.Must(demo.Must(ready.ExportIPC()).Native()),
	}))

	for round := 1; round <= 3; round++ {
		demo.Check(q.CallHost(slowWork))
		demo.Check(ur.Fill(q, x, float32(round)))
		demo.Check(q.RecordIPCEvent(ready))
		demo.Must(fmt.Fprintln(requests)) // says that the round is submitted, not that it has run

		var sum float64
		if _, err := fmt.Fscan(sums, &sum); err != nil {
			return fmt.Errorf("the consumer gave no sum: %w", errors.Join(err, requests.Close(), child.Wait()))
		}
		if want := float64(round * x.Len()); sum != want {
			return fmt.Errorf("PyTorch found the sum %v, not %v", sum, want)
		}
		fmt.Printf("round %d: PyTorch found the sum %v\n", round, sum)
	}
	return errors.Join(requests.Close(), child.Wait())
}

// slowWork holds the queue up, so that a consumer which did not wait would find the old values.
func slowWork(context.Context) error {
	time.Sleep(100 * time.Millisecond)
	return nil
}
