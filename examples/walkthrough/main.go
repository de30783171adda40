// Squares adds the squares of two slices on two NVIDIA GPUs, or on the halves of one.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"

	"github.com/urgo-project/urgo/adapters/cuda"
	"github.com/urgo-project/urgo/adapters/logical"
	"github.com/urgo-project/urgo/ur"
)

func main() {
	split := flag.Bool("split", false, "use one GPU as two")
	flag.Parse()
	adapter := cuda.New()
	if *split {
		adapter = logical.Split(adapter, 2)
	}
	rt, err := ur.Open(adapter)
	if err != nil {
		log.Fatal(err)
	}
	for _, d := range rt.Devices() {
		fmt.Println(d, d.Info().Name)
	}
	sums, err := sumOfSquares(context.Background(), rt, []float32{3, 5, 8}, []float32{4, 12, 15})
	if err := errors.Join(err, rt.Close()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(sums)
}
