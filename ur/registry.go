package ur

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
)

// A child is an object that its owner closes when it is closed itself.
type child interface {
	String() string
	where() *scope
	shut() flaw
	close() error
	// leaked reports whether the program has yet to close it.
	leaked() bool
}

// A member is a child's place in a registry.
type member struct {
	newer, older *member
	child        child
	number       uint64 // its place in the order of adding, from 1
	stack        string // of the call that made it, if stacks are kept
}

// A registry lists the children of a runtime or a context until they end. While
// it has any, it keeps its owner from ending.
type registry struct {
	mu     sync.Mutex
	owner  *handle
	newest *member
	added  atomic.Uint64
	closed bool
}

// add lists a new child. If the owner was closed while the child was being made,
// add closes the child too, and returns false.
func (r *registry) add(m *member, c child) bool {
	m.child, m.stack = c, r.owner.scope.runtime.stack()
	r.mu.Lock()
	m.number = r.added.Add(1)
	m.older = r.newest
	if m.older == nil {
		r.owner.life.Pin()
	} else {
		m.older.newer = m
	}
	r.newest = m
	closed := r.closed
	r.mu.Unlock()
	if closed {
		r.owner.scope.runtime.report(closeChild(c))
	}
	return !closed
}

// remove forgets a child that has ended.
func (r *registry) remove(m *member) {
	r.mu.Lock()
	if m.older != nil {
		m.older.newer = m.newer
	}
	if m.newer != nil {
		m.newer.older = m.older
	} else {
		r.newest = m.older
	}
	m.newer, m.older = nil, nil
	empty := r.newest == nil
	r.mu.Unlock()
	if empty {
		r.owner.leave()
	}
}

// close closes every child, newest first, and returns the first error.
func (r *registry) close() (err error) {
	r.mu.Lock()
	r.closed = true
	r.mu.Unlock()
	for _, m := range r.members() {
		err = cmp.Or(err, closeChild(m.child))
	}
	return err
}

// hasSeveral reports whether there is more than one child.
func (r *registry) hasSeveral() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.newest != nil && r.newest.older != nil
}

// members returns a copy of the list, newest first.
func (r *registry) members() (all []*member) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for m := r.newest; m != nil; m = m.older {
		all = append(all, m)
	}
	return all
}

func closeChild(c child) error {
	if c.shut() != flawless {
		return nil
	}
	return c.close()
}

// A resource is the handle of a child.
type resource struct {
	handle
	member member
}

type childObject interface {
	child
	object
}

func (r *resource) leaked() bool { return r.life.Open() }

// open begins the life of a child of the scope's context.
func (r *resource) open(in scope, c childObject) error {
	r.begin(in, c)
	if !in.context.children.add(&r.member, c) {
		return errContextClosed
	}
	return nil
}

// unlist is the last step of a child's end.
func (r *resource) unlist() { r.scope.context.children.remove(&r.member) }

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
		if m.child.leaked() {
			leaks = append(leaks, Leak{m.child.String(), m.stack})
		}
		leaks = append(leaks, m.child.where().context.leaks()...)
	}
	if !rt.life.Open() {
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

// leaks merges the context's children with its pools' blocks, which no registry lists.
func (c *Context) leaks() (leaks []Leak) {
	type dated struct {
		Leak
		children, block uint64 // how many of each had been made, this one included
	}
	var all []dated
	for _, m := range c.children.members() {
		if m.child.leaked() {
			all = append(all, dated{Leak{m.child.String(), m.stack}, m.number, 0})
		}
	}
	for _, a := range c.pooled() {
		if m, ok := a.holdWhole(); ok {
			all = append(all, dated{Leak{m.String(), a.stack}, a.after, a.block.Serial})
			m.leave()
		}
	}
	slices.SortFunc(all, func(a, b dated) int {
		return cmp.Or(cmp.Compare(a.children, b.children), cmp.Compare(a.block, b.block))
	})
	for _, leak := range all {
		leaks = append(leaks, leak.Leak)
	}
	return leaks
}

// stack returns the caller's stack if the runtime keeps stacks for Leaks.
func (rt *Runtime) stack() string {
	if !rt.config.LeakStacks {
		return ""
	}
	return string(debug.Stack())
}
