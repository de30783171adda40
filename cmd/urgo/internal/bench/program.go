package bench

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strconv"

	"github.com/urgo-project/urgo/internal/kernels"
	"github.com/urgo-project/urgo/ur"
)

// A program is the C side in a process of its own, as the first release ran it.
// reference/reference.c has the protocol.
type program struct {
	process  *exec.Cmd
	requests io.WriteCloser
	answers  *bufio.Reader
	stderr   bytes.Buffer
}

func startProgram(ctx context.Context, path string, d *ur.Device, size int) (*program, error) {
	ordinal, err := d.Native()
	if err != nil {
		return nil, err
	}
	ptx := kernels.PTX()
	c := &program{process: exec.CommandContext(ctx, path, fmt.Sprint(ordinal), strconv.Itoa(size), strconv.Itoa(len(ptx)))}
	c.process.Stderr = &c.stderr
	if c.requests, err = c.process.StdinPipe(); err != nil {
		return nil, err
	}
	answers, err := c.process.StdoutPipe()
	if err = cmp.Or(err, c.process.Start()); err != nil {
		return nil, err
	}
	c.answers = bufio.NewReader(answers)
	// Its first answer keeps its start-up out of our first batch.
	if _, err := c.ask(string(ptx)); err != nil {
		return nil, errors.Join(err, c.close())
	}
	return c, nil
}

func (c *program) batch(work workload) (float64, error) {
	if work.needsLibrary {
		return -1, nil
	}
	return c.ask(fmt.Sprintln(work.twin, work.bytes, warmUp(work.count), work.count))
}

func (c *program) ask(request string) (nanoseconds float64, err error) {
	if _, err = io.WriteString(c.requests, request); err == nil {
		_, err = fmt.Fscanln(c.answers, &nanoseconds)
	}
	if err != nil {
		return 0, cmp.Or(c.close(), fmt.Errorf("the reference program gave no answer: %w", err))
	}
	return nanoseconds, nil
}

// close ends the program. It does nothing the second time.
func (c *program) close() error {
	if c.process.ProcessState != nil {
		return nil
	}
	_ = c.requests.Close() // Wait tells what matters
	if err := c.process.Wait(); err != nil {
		return fmt.Errorf("the reference program failed: %w: %s", err, bytes.TrimSpace(c.stderr.Bytes()))
	}
	return nil
}
