package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/spf13/cobra"

	"github.com/urgo-project/urgo/cmd/urgo/internal/child"
)

// `urgo doctor` puts each question that can hang or crash to a child process of its own. The
// arguments are the question, and the child answers with any number of messages.

// askChild runs a [childCommand], and gives heard each of its messages. It returns within the limit.
func askChild[M any](ctx context.Context, limit time.Duration, heard func(M), args ...string) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("there was no answer within %v", limit))
	defer cancel()
	p, err := child.Start[letter[M]](exec.Command(program, append([]string{doctorName}, args...)...))
	if err != nil {
		return err
	}
	defer p.Kill()
	for {
		select {
		case l, alive := <-p.Messages():
			switch {
			case ctx.Err() != nil:
				return context.Cause(ctx)
			case !alive:
				return fmt.Errorf("the process died (%v)", p.State())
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

// A letter is one message of a child. The last has Done, and Error if the child has failed.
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
		RunE: func(_ *cobra.Command, args []string) error {
			go func() {
				_, _ = io.Copy(io.Discard, os.Stdin)
				os.Exit(exitCannotRun) // nobody is left to kill this process if it hangs
			}()
			send, err := child.Sender[letter[M]]()
			if err != nil {
				return err
			}
			last := letter[M]{Done: true}
			if err := work(args, func(m M) { send(letter[M]{Message: &m}) }); err != nil {
				last.Error = err.Error()
			}
			send(last)
			return nil
		},
	}
}
