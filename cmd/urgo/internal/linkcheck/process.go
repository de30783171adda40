package linkcheck

import (
	"context"
	"fmt"
	"os/exec"

	"github.com/urgo-project/urgo/cmd/urgo/internal/child"
	"github.com/urgo-project/urgo/cmd/urgo/internal/report"
)

// A process is the checker's handle on a worker.
type process struct {
	*child.Process[reply]
	lastID int // of the latest request
	// free holds the free memory of each device that the worker has started.
	free map[report.Endpoint]int
}

func startProcess(cmd *exec.Cmd) (*process, error) {
	p, err := child.Start[reply](cmd)
	if err != nil {
		return nil, err
	}
	return &process{Process: p, free: map[report.Endpoint]int{}}, nil
}

// send numbers a request and sends it. The reply carries the ID that it returns.
func (p *process) send(req request) int {
	p.lastID++
	req.ID = p.lastID
	p.Send(req)
	return req.ID
}

// call makes the only request in progress. If it fails, the worker must be stopped.
func (p *process) call(ctx context.Context, req request) reply {
	p.send(req)
	select {
	case r, alive := <-p.Messages():
		if !alive {
			return p.obituary()
		}
		return r
	case <-ctx.Done():
		return reply{outcome: unanswered(ctx)}
	}
}

// obituary makes up the reply of a worker that has exited without giving one.
func (p *process) obituary() reply {
	died := report.Finding{Verdict: report.Error, Detail: fmt.Sprintf("the worker process died (%v)", p.State())}
	return reply{outcome: outcome{Finding: died, Symptom: workerDied, Fatal: true}}
}
