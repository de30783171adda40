package corpus

import (
	"fmt"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/null"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/ur"
)

const (
	ranks = 4
	chunk = 32 // words
)

// A place is one chunk of a device's memory. The first few are its vector, and the rest
// inboxes. Those of the rank past the last are the host's results.
type place struct{ rank, chunk int }

// A step of an all-reduce is a command of one rank's queue.
type step struct {
	rank     int
	kind     string // "copy", "add" or "wait"
	to, from place  // unless it is a wait
	after    int    // the index of the step that a wait is for
	purpose  string // of a wait
}

// allReduce plans a ring all-reduce. For three rounds each rank adds a chunk from its left
// neighbour to its own, and for three more it passes finished chunks on. With one inbox, a
// rank also waits in each round until its right neighbour is done with the round before.
func allReduce(oneInbox bool) (plan []step) {
	var sent, done [ranks]int
	add := func(s step) int {
		plan = append(plan, s)
		return len(plan) - 1
	}
	for round := range 2 * (ranks - 1) {
		reducing, inbox := round < ranks-1, ranks+round
		if oneInbox {
			inbox = ranks
		}
		travelling := func(from int) int { return (from - round + 2*ranks) % ranks }
		for rank := range ranks {
			right := (rank + 1) % ranks
			if oneInbox && round > 0 {
				add(step{rank: rank, kind: "wait", after: done[right], purpose: fmt.Sprintf("round %d, rank %d, room", round, rank)})
			}
			to := place{right, travelling(rank)}
			if reducing {
				to.chunk = inbox
			}
			sent[rank] = add(step{rank: rank, kind: "copy", to: to, from: place{rank, travelling(rank)}})
		}
		for rank := range ranks {
			left := (rank + ranks - 1) % ranks
			done[rank] = add(step{rank: rank, kind: "wait", after: sent[left], purpose: fmt.Sprintf("round %d, rank %d, arrival", round, rank)})
			if reducing {
				done[rank] = add(step{rank: rank, kind: "add", to: place{rank, travelling(left)}, from: place{rank, inbox}})
			}
		}
	}
	for i := range ranks * ranks {
		add(step{rank: i / ranks, kind: "copy", to: place{ranks, i}, from: place{i / ranks, i % ranks}})
	}
	return plan
}

// races decides from the plan alone whether it needs the wait at the index without: it does
// if no path then leads from one step to a later one that writes what the other uses.
func races(plan []step, without int) bool {
	follows := make([][]bool, len(plan)) // [i][j] says that step j ends before step i does
	last := map[int]int{}
	for i, s := range plan {
		follows[i] = make([]bool, len(plan))
		follows[i][i] = true
		inherit := func(j int) {
			for k, before := range follows[j] {
				follows[i][k] = follows[i][k] || before
			}
		}
		if j, found := last[s.rank]; found {
			inherit(j)
		}
		last[s.rank] = i
		if s.kind == "wait" {
			if i != without {
				inherit(s.after)
			}
			continue
		}
		for j, earlier := range plan[:i] {
			if earlier.kind != "wait" && !follows[i][j] && (s.to == earlier.to || s.to == earlier.from || s.from == earlier.to) {
				return true
			}
		}
	}
	return false
}

// runRing carries a plan out, but for one wait. A run that has no finding must have the right sums.
func runRing(t *testing.T, r *rig, plan []step, without int, route ur.Route) {
	var queues []*ur.Queue
	var memory []buffer
	for rank := range ranks {
		queues, memory = append(queues, r.queue(rank)), append(memory, r.fresh(rank, 3*ranks*chunk))
		r.write(queues[rank], memory[rank], 1<<rank)
		r.finish(queues[rank])
	}
	results, sums := r.pinned(ranks*ranks*chunk, 0)
	memory = append(memory, results)
	at := func(p place) buffer { return memory[p.rank].Slice(p.chunk*chunk, (p.chunk+1)*chunk) }

	events := make([]*ur.Event, len(plan))
	for i, s := range plan {
		switch q := queues[s.rank]; {
		case s.kind == "add":
			r.launch(q, "add", chunk, ur.Ptr(at(s.to)), ur.Ptr(at(s.from)))
		case s.kind == "copy" && s.to.rank < ranks:
			Check(q.CopyVia(route, at(s.to).Memory, at(s.from).Memory))
		case s.kind == "copy":
			Check(ur.Copy(q, at(s.to), at(s.from)))
			continue
		case i != without:
			Check(q.WaitFor(events[s.after]))
		}
		events[i] = Must(queues[s.rank].Record())
	}
	Check(r.finishAll())
	NewWithT(t).Expect(slices.Compact(slices.Clone(sums))).To(Equal([]uint32{1<<ranks - 1}), "%+v", r.schedule)
}

func TestEachWaitOfAnAllReduce(t *testing.T) {
	for _, ring := range []struct {
		name          string
		oneInbox      bool
		route         ur.Route
		needed, spare int
	}{
		{name: "direct", route: ur.RouteDirect, needed: 24},
		{name: "staged, with one inbox", oneInbox: true, route: ur.RouteStaged, needed: 32, spare: 12},
	} {
		t.Run(ring.name, func(t *testing.T) {
			g := NewWithT(t)
			plan, counts := allReduce(ring.oneInbox), map[string]int{}
			check(t, schedules, program{"whole", harmless, func(r *rig) { runRing(t, r, plan, -1, ring.route) }})
			for i, s := range plan {
				if s.kind != "wait" {
					continue
				}
				finding := map[bool]string{true: race, false: harmless}[races(plan, i)]
				counts[finding]++
				t.Run(s.purpose, func(t *testing.T) {
					for _, s := range schedules {
						expect(t, s, play(func(r *rig) { runRing(t, r, plan, i, ring.route) }, s, false, null.Sanitize()), finding)
					}
				})
			}
			g.Expect(races(plan, -1)).To(BeFalse())
			g.Expect(counts[race]).To(Equal(ring.needed))
			g.Expect(counts[harmless]).To(Equal(ring.spare))
		})
	}
}
