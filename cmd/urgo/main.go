// Command urgo lists GPUs and checks the links between them.
// See docs/command-line.md, or run `urgo help`.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks for a clean stop, and a second one kills.
	context.AfterFunc(ctx, stop)
	a := newApp(os.Stdout, os.Stderr)
	a.colour = wantsColour(os.Stdout)
	os.Exit(a.run(ctx, os.Args[1:]))
}
