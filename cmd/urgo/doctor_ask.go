package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/spf13/cobra"
)

// A question that can hang or crash inside a vendor's library goes to a child process,
// which is this program with a hidden command of `urgo doctor`. A goroutine would not do: a
// thread that is stuck in the kernel keeps its whole process from ending.

// askChild runs a [childCommand], and gives heard each of its messages. It returns within the limit.
func askChild[M any](ctx context.Context, limit time.Duration, heard func(M), args ...string) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("there was no answer within %v", limit))
	defer cancel() // which kills the child
	cmd := exec.CommandContext(ctx, program, append([]string{doctorName}, args...)...)
	if _, err := cmd.StdinPipe(); err != nil { // it stays open, and tells the child that this process lives
		return err
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	letters := make(chan letter[M])
	go func() {
		defer close(letters)
		for lines := bufio.NewScanner(output); lines.Scan(); {
			var l letter[M]
			if json.Unmarshal(lines.Bytes(), &l) != nil {
				continue // a driver has printed it
			}
			select {
			case letters <- l:
			case <-ctx.Done():
			}
		}
		_ = cmd.Wait() // cmd.ProcessState keeps the outcome
	}()
	for {
		select {
		case l, alive := <-letters:
			switch {
			case ctx.Err() != nil:
				return context.Cause(ctx)
			case !alive:
				return fmt.Errorf("the process died (%v)", cmd.ProcessState)
			case l.Message != nil:
				heard(*l.Message)
			case l.Error != "":
				return errors.New(l.Error)
			case l.Done:
				return nil
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// A letter is one line of a child's output. The last has Done, and Error if the child has failed.
type letter[M any] struct {
	Message *M
	Done    bool
	Error   string
}

// childCommand returns the command whose work [askChild] can ask for. Any goroutine may call tell.
func childCommand[M any](name string, args cobra.PositionalArgs, work func(args []string, tell func(M)) error) *cobra.Command {
	return &cobra.Command{
		Use:    name,
		Hidden: true,
		Args:   args,
		Run: func(_ *cobra.Command, args []string) {
			go func() {
				_, _ = io.Copy(io.Discard, os.Stdin)
				os.Exit(exitCannotRun) // nobody is left to kill this process if it hangs
			}()
			var writing sync.Mutex
			send := func(l letter[M]) {
				writing.Lock()
				defer writing.Unlock()
				fmt.Println()                            // in case a driver has left a line unfinished
				_ = json.NewEncoder(os.Stdout).Encode(l) // if the parent has gone, the input ends too
			}
			last := letter[M]{Done: true}
			if err := work(args, func(m M) { send(letter[M]{Message: &m}) }); err != nil {
				last.Error = err.Error()
			}
			send(last)
		},
	}
}
