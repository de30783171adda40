package linkcheck

import (
	"fmt"
	"time"

	"github.com/urgo-project/urgo/cmd/urgo/internal/report"
)

// conclude fills in the link from what the trial found, and reports whether it has a verdict.
func (t *trial) conclude(interrupted bool) (known bool) {
	l, worst := &t.link, within(t.own, t.r.Timeout)
	consider := func(o outcome, what string) {
		if o.Verdict.Failed() && o.Verdict.WorseThan(worst.Verdict) {
			worst, worst.Detail = o, what+": "+o.Detail
		}
	}
	var directions report.Directions
	for i, answer := range t.answers {
		if answer.Verdict == "" {
			answer = judge(skip("the work on the link ended early"))
		}
		answer = within(answer, t.taskTime)
		if task := tasks[i]; task.Mechanism == report.Copy && answer.Verdict.Failed() {
			answer.Detail = task.direction() + ": " + answer.Detail
		}
		addCheck(l, tasks[i], answer.Finding)
		addDirection(&directions, tasks[i], answer.Verdict)
		consider(answer, fmt.Sprintf("%s, %s memory", tasks[i].Mechanism, tasks[i].Memory))
	}
	if t.ipc.Verdict != "" {
		ipc := within(t.ipc, t.r.Timeout)
		l.IPC = &ipc.Finding
		consider(ipc, "between two processes")
	}
	if !worst.Verdict.Failed() && t.speeds.Bandwidth == nil {
		if interrupted {
			return false
		}
		worst = within(outcome{Finding: report.Finding{Verdict: report.Timeout, Detail: late}, Symptom: tooSlow}, t.r.Timeout)
	}
	t.r.bystanders[l.Path] = worst.Symptom.isNoFaultOfTheLink()
	l.Finding = worst.Finding
	if l.Verdict == report.OK {
		l.Speeds, l.GBPerS = t.speeds, t.speeds.Bandwidth.Median
	} else {
		l.Directions, l.LikelyCauses = directions, likelyCauses(t.r.report.Machine, l, worst.Symptom)
	}
	return true
}

// addCheck records a task. The two directions of a copy share one check, which has the worse finding.
func addCheck(l *report.Link, t task, f report.Finding) {
	if !t.readsByCopy() {
		l.Checks = append(l.Checks, report.Check{Mechanism: t.Mechanism, Memory: t.Memory, Finding: f})
	} else if shared := &l.Checks[len(l.Checks)-1]; f.Verdict.WorseThan(shared.Verdict) {
		shared.Finding = f
	}
}

func addDirection(d *report.Directions, t task, v report.Verdict) {
	direction := &d.Writes
	if t.Reads {
		direction = &d.Reads
	}
	if t.Mechanism != report.Atomics && v != report.Skipped && v.WorseThan(*direction) {
		*direction = v
	}
}

// within adds the limit to a timeout.
func within(o outcome, limit time.Duration) outcome {
	if o.Verdict == report.Timeout {
		o.Detail += fmt.Sprint(" within ", limit)
	}
	return o
}
