package ur

import (
	"cmp"
	"runtime/debug"
	"sync"
)

// A child is an object that its owner closes when it is closed itself.
type child interface {
	String() string
	where() *scope
	claim() fault
	close() error
	alive() bool
}

// A member is a child's place in a registry.
type member struct {
	newer, older *member
	child        child
	stack        *string
	indexed      bool // the context's index has seen it, and so every older member
}

// A registry lists the children of a runtime or a context until they end. While
// it has any, it is a user of its owner.
type registry struct {
	mu     sync.Mutex
	owner  *handle
	newest *member
	closed bool
}

// add lists a new child. If the owner was closed while the child was being made,
// add closes the child too, and returns false.
func (r *registry) add(m *member, c child) bool {
	m.child = c
	if r.owner.scope.runtime.config.LeakStacks {
		m.stack = new(string(debug.Stack()))
	}
	r.mu.Lock()
	if m.older = r.newest; m.older == nil {
		r.owner.life.pin()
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
	r.removeAndUnlock(m)
}

func (r *registry) removeAndUnlock(m *member) {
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
		r.owner.release()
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
	if c.claim() != healthy {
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

func (r *resource) alive() bool { return r.life.open() }

// enrol opens a child of the scope's context.
func (r *resource) enrol(in scope, c childObject) error {
	r.init(in, c)
	if !in.context.children.add(&r.member, c) {
		return errContextClosed
	}
	return nil
}

// withdraw is the last step of a child's end.
func (r *resource) withdraw() { r.scope.context.children.remove(&r.member) }
