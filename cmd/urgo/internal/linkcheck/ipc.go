package linkcheck

import (
	"context"
	"fmt"

	"github.com/urgo-project/urgo/cmd/urgo/internal/report"
	"github.com/urgo-project/urgo/ur"
)

// Programs with one process for each GPU, as NCCL's usually are, reach a peer's memory
// through IPC, which a driver maps by other means than peer access. To check that, one
// worker lends memory on the link's far device, and another uses it from the near one.

// throughIPC is the checker's side. Its verdict is empty if ctx ends first.
func (r *run) throughIPC(ctx context.Context, path report.Path) outcome {
	err := r.lender.ready(ctx, path.To)
	if err == nil {
		err = r.ready(ctx, path.From)
	}
	if ctx.Err() != nil {
		return outcome{}
	} else if err != nil {
		return judge(err)
	}
	ctx, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	answer := r.lender.worker.call(ctx, request{Step: offer, Path: path, Size: r.checkSize})
	if answer.Verdict == report.Skipped {
		return answer.outcome
	}
	if answer.Verdict == report.OK {
		answer = r.worker.call(ctx, request{Step: borrow, Path: path, Handle: answer.Handle})
	}
	if answer.Verdict == report.OK {
		answer = r.lender.worker.call(ctx, request{Step: withdraw})
	}
	if answer.Verdict != report.OK {
		r.retire(0)
		r.lender.retire(0)
	}
	return answer.outcome
}

// The lender's data, and the borrower's in return.
func lentData(p report.Path) pattern     { return newPattern(p, offer) }
func returnedData(p report.Path) pattern { return newPattern(p, borrow) }

// An export is memory that a worker has offered to another.
type export struct {
	*probe
	path report.Path
}

// alone returns a probe for one end of a link, in a context that has no other device.
func (w *worker) alone(device report.Endpoint) (*probe, error) {
	p := &probe{connection: w.connection(report.Path{From: device, To: report.Host}, ur.RouteDirect)}
	p.made.add(p.undo.run)
	return p, p.open(w.rt.Load())
}

func (w *worker) offer(path report.Path, size int) (ur.IPCHandle, error) {
	if !w.device(path.From).Supports(ur.CapabilityIPC) || !w.device(path.To).Supports(ur.CapabilityIPC) {
		return nil, skip("a device has no IPC")
	}
	p, err := w.alone(path.To)
	if err != nil {
		return nil, err
	}
	w.offered.Store(&export{p, path})
	memory, err := p.own(p.from.context.AllocDevice(p.from.device, size, ur.AllocExportable))
	if err != nil {
		return nil, err
	}
	if p.local, err = p.around(p.from, memory); err != nil {
		return nil, err
	}
	if err := p.local.store(lentData(path)); err != nil {
		return nil, err
	}
	return memory.ExportIPC()
}

func (e *export) withdraw() (err error) {
	defer e.made.finish(&err)
	if err := e.local.expect(returnedData(e.path)); err != nil {
		return fmt.Errorf("%s: %w", writing, err)
	}
	return nil
}

func (w *worker) borrow(path report.Path, handle ur.IPCHandle) (err error) {
	p, err := w.alone(path.From)
	defer p.made.finish(&err)
	if err != nil {
		return err
	}
	memory, _, err := p.from.context.OpenIPC(p.from.device, handle)
	if p.remote.memory, err = p.own(memory, err); err != nil {
		return err
	}
	if p.local, err = p.newBuffer(p.from, report.Plain, memory.Size()); err != nil {
		return err
	}
	// A kernel is sure to cross the link from this side, where a driver may route a copy as it likes.
	across := p.copyByKernel
	p.loadKernels()
	if p.noKernels != nil {
		across = func(dst, src buffer) transfer {
			return transfer{queue: p.local.queue, enqueue: func() error { return p.local.queue.Copy(dst.memory, src.memory) }}
		}
	}
	if err := p.local.store(lentData(path).poison()); err != nil {
		return err
	}
	if err := across(p.local, p.remote).do(); err != nil {
		return err
	}
	if err := p.local.expect(lentData(path)); err != nil {
		return fmt.Errorf("%s: %w", reading, err)
	}
	if err := p.local.store(returnedData(path)); err != nil {
		return err
	}
	return across(p.remote, p.local).do()
}
