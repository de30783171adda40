package ur

import (
	"fmt"
	"slices"
)

// Leak is something that is still open.
type Leak struct {
	// Object describes it.
	Object string
	// Stack shows where it was made, if [Config.LeakStacks] is set.
	Stack string
}

// Leaks lists what has not been closed, freed or disabled yet, oldest first.
// Call it just before Close, which releases all of that.
func (rt *Runtime) Leaks() (leaks []Leak) {
	if rt.base().missing() {
		return nil
	}
	for _, m := range slices.Backward(rt.contexts.members()) {
		leaks = m.appendLeak(leaks)
		for _, m := range slices.Backward(m.child.where().context.children.members()) {
			leaks = m.appendLeak(leaks)
		}
	}
	if !rt.life.open() {
		return leaks
	}
	for _, d := range rt.devices {
		for _, peer := range rt.devices {
			if stack := d.peers[peer.index].Load(); stack != nil {
				leaks = append(leaks, Leak{fmt.Sprintf("peer access from %v to %v", d, peer), *stack})
			}
		}
	}
	return leaks
}

func (m *member) appendLeak(leaks []Leak) []Leak {
	if !m.child.alive() {
		return leaks
	}
	leak := Leak{Object: m.child.String()}
	if m.stack != nil {
		leak.Stack = *m.stack
	}
	return append(leaks, leak)
}
