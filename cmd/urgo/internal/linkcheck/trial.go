package linkcheck

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/urgo-project/urgo/cmd/urgo/internal/report"
	"github.com/urgo-project/urgo/ur"
)

// A trial is the checker's side of one try of one link.
type trial struct {
	r    *run
	link report.Link
	// taskTime is how long the tasks may take, out of the link's time.
	taskTime time.Duration
	// answers holds the outcome of each of the tasks; its verdict is empty until there is one.
	answers []outcome
	// waiting holds the indices of the tasks that are yet to start, in their order.
	waiting []int
	// stalled holds those that have outlasted a turn.
	stalled []int
	// own is the outcome of the last step that is not a task, and ipc that of the check through IPC.
	own, ipc outcome
	speeds   report.Speeds
}

func newTrial(r *run, path report.Path, taskTime time.Duration) *trial {
	t := &trial{r: r, link: r.unjudged(path), taskTime: taskTime}
	if path.IsHostLink() {
		return t
	}
	if r.noReadCopies[path] {
		t.link.Notes = []string{fmt.Sprintf("Its copies from the peer fail too, but the driver makes those over the link %s.", path.Reverse().Name())}
	}
	t.answers = make([]outcome, len(tasks))
	for i, task := range tasks {
		if task.readsByCopy() && r.noReadCopies[path] {
			t.answers[i] = judge(skip("the peer makes these copies"))
		} else {
			t.waiting = append(t.waiting, i)
		}
	}
	return t
}

func (t *trial) run(ctx context.Context) {
	err := t.r.ready(ctx, t.link.Devices()...)
	if err == nil {
		err = t.r.claims[t.link.Path].err
	}
	switch {
	case ctx.Err() != nil:
	case err != nil:
		t.own = judge(err)
	case t.withinProcess(ctx) && t.r.IPC && t.link.Route == ur.RouteDirect && !t.link.IsHostLink():
		t.ipc = t.r.throughIPC(ctx, t.link.Path)
		if t.ipc.Verdict == "" {
			t.speeds = report.Speeds{} // it was interrupted, so the link is not known to be sound
		}
	}
}

// withinProcess checks and measures the link, and reports whether all went well.
func (t *trial) withinProcess(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, t.r.Timeout)
	defer cancel()
	if !t.connectAndVerify(ctx) || !t.taskFailed() && !t.measure(ctx) {
		return false
	}
	answer := t.r.worker.call(ctx, request{Step: disconnect})
	if answer.Verdict != report.OK {
		t.r.retire(0) // which frees the peer slot just as well
	}
	if answer.Verdict == report.Error && !t.taskFailed() {
		t.own = answer.outcome
	}
	return !t.taskFailed() && !t.own.Verdict.Failed()
}

// connectAndVerify reports whether it has left the link connected.
func (t *trial) connectAndVerify(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, t.taskTime)
	defer cancel()
	defer func() {
		for _, i := range t.stalled {
			if t.answers[i].Verdict == "" {
				t.answers[i] = unanswered(ctx)
			}
		}
	}()
	for {
		answer, connected := t.step(ctx, request{Step: connect, Path: t.link.Path, Route: t.link.Route})
		if !connected {
			if t.own.Verdict == report.Timeout && (t.taskFailed() || len(t.stalled) > 0) {
				t.own = outcome{} // the time went on the tasks, and they tell why
			}
			return false
		}
		t.link.Route = answer.Route
		if t.runTasks(ctx) {
			return true
		}
		// An error can leave a device unable to work, so the other tasks get a new worker.
		t.r.retire(0)
		if ctx.Err() != nil || len(t.waiting) == 0 || t.r.ready(ctx, t.link.Devices()...) != nil {
			return false
		}
	}
}

func (t *trial) taskFailed() bool {
	return slices.ContainsFunc(t.answers, func(a outcome) bool { return a.Verdict.Failed() })
}

// step makes one request, and reports whether it succeeded.
func (t *trial) step(ctx context.Context, req request) (reply, bool) {
	answer := t.r.worker.call(ctx, req)
	t.own = answer.outcome
	if t.own.Verdict != report.OK {
		t.r.retire(0)
	}
	return answer, t.own.Verdict == report.OK
}

// measure takes all the link's speeds, or none.
func (t *trial) measure(ctx context.Context) bool {
	if t.link.IsHostLink() && t.r.Sys != nil {
		// An idle PCIe link slows down, so this is the time to read its state.
		defer t.r.report.WatchPCIe(t.r.Sys, t.link.Devices()[0])()
	}
	speeds, ok := t.time(ctx, task{report.Copy, report.Plain, false}, t.r.Size)
	if ok && t.r.Kernels && !t.link.IsHostLink() {
		var loads, stores report.Speeds
		if loads, ok = t.time(ctx, task{report.Load, report.Plain, true}, t.r.kernelSize); ok {
			stores, ok = t.time(ctx, task{report.Store, report.Plain, false}, t.r.kernelSize)
		}
		speeds.Loads, speeds.Stores = loads.Bandwidth, stores.Bandwidth
	}
	if ok {
		t.speeds = speeds
	}
	return ok
}

// time measures the mechanism of a task, which fails if the timed work moves wrong data.
func (t *trial) time(ctx context.Context, like task, size int) (report.Speeds, bool) {
	deadline, _ := ctx.Deadline()
	answer, ok := t.step(ctx, request{
		Step: measure, Task: like, NoReadCopies: t.r.noReadCopies[t.link.Path], Size: size, Repeats: t.r.Repeats, Time: time.Until(deadline),
	})
	if ok || t.link.IsHostLink() {
		return answer.Speeds, ok
	}
	t.own.Detail = fmt.Sprintf("while timing the %s: %s", like.Mechanism, t.own.Detail)
	switch t.own.Verdict {
	case report.Timeout:
		t.own.Symptom = tooSlow
	case report.Corrupt:
		like.Reads = like.Reads || t.own.BadRead
		t.answers[slices.Index(tasks, like)] = t.own
	}
	return report.Speeds{}, false
}

// runTasks runs the waiting tasks, and reports whether the worker is still sound.
//
// A task that takes long is left running while the next one starts. So every task
// gets its turn within one time limit, and yet none is called hung before the limit.
func (t *trial) runTasks(ctx context.Context) (sound bool) {
	worker, patience := t.r.worker, t.taskTime/time.Duration(2*len(tasks)+1)
	running := map[int]int{} // the index of a task, by the ID of its request
	// turn ends the turn of the newest request. It is nil between turns.
	var turn <-chan time.Time
	for {
		if turn == nil && len(t.waiting) > 0 && ctx.Err() == nil {
			i := t.waiting[0]
			t.waiting, turn = t.waiting[1:], time.After(patience)
			running[worker.send(request{Step: verify, Task: tasks[i], Size: t.r.checkSize})] = i
		}
		if len(running) == 0 {
			return true
		}
		select {
		case <-turn:
			t.stalled, turn = append(t.stalled, running[worker.lastID]), nil
		case answer, alive := <-worker.Messages():
			if !alive {
				answer = worker.obituary()
			}
			if answer.Verdict == report.Error {
				t.blame(answer, running)
				return false
			}
			t.answers[running[answer.ID]] = answer.outcome
			delete(running, answer.ID)
			if answer.ID == worker.lastID {
				turn = nil
			}
		case <-ctx.Done():
			return false
		}
	}
}

// blame gives an error to the task that caused it. The other running tasks start
// again, and last, since they hang and another error would cut them short once more.
func (t *trial) blame(answer reply, running map[int]int) {
	id := answer.ID
	if answer.Fatal { // which ends the older tasks too
		id = slices.Max(slices.Collect(maps.Keys(running)))
	}
	if answer.Symptom.isShortage() && len(running) > 1 { // the others may hold the memory
		t.waiting = slices.Insert(t.waiting, 0, running[id])
	} else {
		t.answers[running[id]] = answer.outcome
	}
	delete(running, id)
	t.waiting = append(t.waiting, slices.Sorted(maps.Values(running))...)
}
