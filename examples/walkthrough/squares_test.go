package main

import (
	"flag"
	"testing"

	"github.com/urgo-project/urgo/adapters/cuda"
	"github.com/urgo-project/urgo/adapters/logical"
	"github.com/urgo-project/urgo/adapters/null"
	"github.com/urgo-project/urgo/ur"
	"github.com/urgo-project/urgo/ur/driver"
)

var gpu = flag.Bool("gpu", false, "also test on an NVIDIA GPU")

func TestSimulated(t *testing.T) {
	check(t, null.New(null.Devices(2), null.Sanitize()), 1000)
}

func TestOnGPU(t *testing.T) {
	if !*gpu {
		t.Skip("needs -gpu")
	}
	check(t, logical.Split(cuda.New(), 2), 10_000_000)
}

func check(t *testing.T, adapter driver.Adapter, n int) {
	rt, err := ur.Open(adapter)
	if err != nil {
		t.Fatal(err)
	}
	defer func() {
		if err := rt.Close(); err != nil {
			t.Error(err)
		}
	}()
	x, y := make([]float32, n), make([]float32, n)
	for i := range n {
		x[i], y[i] = float32(i%1000), float32(i%7)
	}
	sums, err := sumOfSquares(t.Context(), rt, x, y)
	if err != nil {
		t.Fatal(err)
	}
	for i := range n {
		if want := x[i]*x[i] + y[i]*y[i]; sums[i] != want {
			t.Fatalf("sum %d is %v, want %v", i, sums[i], want)
		}
	}
}
