package conformance

import (
	"errors"
	"os"
	"os/exec"
	"time"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/ur"
)

// between adds a spec whose halves run in two new processes, siblings that lack
// the privilege to trace. To each half, other is its sibling.
func (t *topic) between(text string, need ur.Capability, halves [2]func(*rig)) {
	name := t.name + " " + text
	t.add(text, nil, func(r *rig) {
		r.need(need)
		first, second, err := socketPair()
		system(first, err)
		var siblings []*partner
		for half, end := range []*os.File{r.keepFile(first), r.keepFile(second)} {
			p := must(startPartner(r.suite, func(command *exec.Cmd) error {
				command.ExtraFiles = append(command.ExtraFiles, end)
				return errors.Join(startUnprivileged(command), end.Close())
			}))
			r.later(p.command.Process.Kill, os.ErrProcessDone)
			w := &wire{conn: p.conn, suite: r.suite}
			w.send(name)
			w.send(half)
			siblings = append(siblings, p)
		}
		Expect(errors.Join(siblings[0].verdict(r.suite.waitLimit()), siblings[1].verdict(r.suite.waitLimit()))).To(Succeed())
	}).far = func(r *rig) {
		half := halves[receive[int](r.wire)]
		conn := must(unixConn(os.NewFile(siblingFD, "socket")))
		r.later(conn.Close)
		r.wire = &wire{conn: conn, suite: r.suite}
		half(r)
	}
}

// verdict waits for the end of the partner's half, and stops the partner.
func (p *partner) verdict(limit time.Duration) error {
	err := p.conn.SetDeadline(time.Now().Add(limit))
	if err == nil {
		err = readMessage(p.conn, new(string))
	}
	return errors.Join(p.stop(limit), err)
}
