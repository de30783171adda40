// Package child runs the work that can hang or crash inside a vendor's library in a process of its
// own. A goroutine would not do: a thread that is stuck in the kernel keeps its whole process from
// ending, and a crash takes the report with it.
//
// The child is this same program, with a hidden command. The two exchange JSON values: requests on
// the child's standard input, and messages on its standard output. The child must exit when its
// input ends, because that is how it learns that the parent has finished with it, or has died.
package child

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"
)

// ExitTime is how long a child may take to exit. One that is stuck inside the
// kernel outlives even a kill, and is left behind.
const ExitTime = 3 * time.Second

// Process is the parent's handle on a child that sends messages of type M.
type Process[M any] struct {
	cmd      *exec.Cmd
	requests io.WriteCloser
	messages chan M
}

// Start runs cmd as a child. The caller must end it with Stop or Kill.
func Start[M any](cmd *exec.Cmd) (*Process[M], error) {
	detach(cmd)
	cmd.WaitDelay = ExitTime
	requests, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Process[M]{cmd: cmd, requests: requests, messages: make(chan M)}
	go p.listen(json.NewDecoder(output))
	return p, nil
}

func (p *Process[M]) listen(in *json.Decoder) {
	defer close(p.messages)
	for {
		var message M
		if err := in.Decode(&message); err != nil {
			if !errors.Is(err, io.EOF) {
				_ = p.cmd.Process.Kill() // it has gone or talks nonsense
			}
			_ = p.cmd.Wait() // cmd.ProcessState keeps the outcome
			return
		}
		p.messages <- message
	}
}

// Send gives the child a request. If the child has gone, Messages shows that.
func (p *Process[M]) Send(request any) { _ = json.NewEncoder(p.requests).Encode(request) }

// Messages delivers what the child sends, and is closed once the child has exited.
func (p *Process[M]) Messages() <-chan M { return p.messages }

// State says how the child ended. It may be called once Messages is closed.
func (p *Process[M]) State() *os.ProcessState { return p.cmd.ProcessState }

// Stop asks the child to exit, kills it if it has not after grace, and waits for that too.
func (p *Process[M]) Stop(grace time.Duration) {
	p.requests.Close()
	if !p.exits(grace) {
		_ = p.cmd.Process.Kill() // it may have just exited
		p.exits(ExitTime)
	}
}

// Kill ends the child without waiting for it.
func (p *Process[M]) Kill() {
	_ = p.cmd.Process.Kill() // it may have just exited
	go p.exits(ExitTime)
}

// exits drops the remaining messages, and reports whether the child has exited within the limit.
func (p *Process[M]) exits(limit time.Duration) bool {
	for timeout := time.After(limit); ; {
		select {
		case _, alive := <-p.messages:
			if !alive {
				return true
			}
		case <-timeout:
			return false
		}
	}
}

// Sender is the child's side: it returns the function with which any goroutine can send the parent
// a message. Call it before a driver is loaded. What that prints then goes to standard error, and
// cannot spoil a message.
func Sender[M any]() (send func(M), err error) {
	stdout, err := takeStdout()
	if err != nil {
		return nil, err
	}
	var sending sync.Mutex
	return func(message M) {
		sending.Lock()
		defer sending.Unlock()
		_ = json.NewEncoder(stdout).Encode(message) // if the parent has gone, the input ends too
	}, nil
}
