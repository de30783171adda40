// Command example surrounds the lines in docs/spec.md that use the new call.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/urgo-project/urgo/adapters/null"
	"github.com/urgo-project/urgo/ur"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	ctx := context.Background()
	rt, err := ur.Open(null.New())
	check(err)
	defer rt.Close()
	device := rt.Devices()[0]
	c, err := rt.NewContext(device)
	check(err)
	q, err := c.NewQueue(device)
	check(err)
	memory, err := c.AllocDevice(device, 4)
	check(err)

	// The manual's lines go here.
}
