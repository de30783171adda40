package sanitizer

import (
	"fmt"
	"slices"
)

// Touch is an access of the host that page protection has caught.
type Touch struct {
	Addr  uintptr
	Write bool
	Stack Stack
	// Region and Offset say where Addr lies, if that is known.
	Region *Region
	Offset uint64
	Freed  bool
}

// A suspect is a touch of memory that the host may use, while commands were unfinished. It is a
// finding if one of those accesses the same byte, which may be yet to come.
type suspect struct {
	Touch
	host     *past
	serial   uint64     // of the last command before it
	openings []*Command // see opening.go
}

// HostTouched takes a touch that has come since the last command was submitted and the last wait ended.
func (s *Sanitizer) HostTouched(t Touch) {
	switch {
	case t.Freed:
		s.reportTouch(t, "freed memory", "", "a later Free. A slice from Host must not be used after it.")
	case t.Region == nil || !t.Region.info.HostReaches:
		s.reportTouch(t, "device memory", "", "a copy. The host cannot reach device memory.")
	case t.Offset < t.Region.info.Size:
		s.mu.Lock()
		u := suspect{t, s.host, s.serial, s.openings}
		s.suspects = appendBounded(s.suspects, u)
		s.mu.Unlock()
		s.judge(u)
	}
}

// judgeSuspects is called after a command's accesses, and reports the host's touches that race with
// them.
func (s *Sanitizer) judgeSuspects(c *Command) {
	s.mu.Lock()
	first := len(s.suspects)
	for first > 0 && s.suspects[first-1].serial >= c.serial {
		first--
	}
	later := slices.Clone(s.suspects[first:])
	s.mu.Unlock()
	for _, u := range later {
		s.judge(u)
	}
}

func (s *Sanitizer) judge(u suspect) {
	s.listDeferrals(u.Region, func() []*deferral {
		return u.Region.takeDeferrals(func(d *deferral) bool { return u.Write && !u.host.has(d.command) })
	})
	p, touched := u.Region.page(u.Offset), byteRange(uint(u.Offset%lineSize), 1)
	p.mu.Lock()
	defer p.mu.Unlock()
	accesses := p.whole.accesses
	if p.lines != nil {
		accesses = slices.Concat(accesses, p.line(u.Offset).accesses)
	}
	for _, a := range accesses {
		c := a.block.command
		if !a.bytes.meets(touched) || a.kind == Read && !u.Write || c.serial > u.serial || u.host.has(c) || c.silenced || c.signalsHost.Load() || u.precedes(c) {
			continue
		}
		s.reportTouch(u.Touch, "memory that a command is using",
			fmt.Sprintf("Unfinished %s by %s", a.verb(), a.block.describe(a.thread(touched.first()), a.site)),
			fmt.Sprintf("the host must wait for %v, after the %s.", c.queue, c.name()))
		return
	}
}

func (s *Sanitizer) reportTouch(t Touch, what, other, missing string) {
	s.report(identity{hostAccess, [2]place{{stack: t.Stack}}}, func() string {
		verb := "Read"
		if t.Write {
			verb = "Write"
		}
		if t.Region != nil {
			what += ", at " + t.Region.where(t.Offset)
		}
		return paragraphs(
			fmt.Sprintf("%s to %s", hostAccess, what),
			fmt.Sprintf("%s at %#x by the host:%v", verb, t.Addr, t.Stack),
			other, t.Region.allocation(), "Missing: "+missing)
	})
}
