package conformance

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os/exec"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

const (
	farHalfPassed = "the far half passed"
	arrived       = "arrived"
)

// wire joins the two halves of a spec that runs in two processes.
type wire struct {
	conn  *net.UnixConn
	suite *suite
}

// across adds a spec that runs in two processes. The far half starts, in a rig of its
// own, when the near half first calls other; by then that must have done its skipping.
func (t *topic) across(text string, near, far func(*rig), labels ...string) {
	name := t.name + " " + text
	t.add(text, labels, func(r *rig) {
		passed := false
		defer func() {
			if r.wire != nil && !passed {
				_ = r.suite.dismiss(0) // It is in the middle of this spec.
			}
		}()
		r.farHalf = name
		near(r)
		if r.wire != nil && r.suite.partner != nil {
			Expect(receive[string](r.wire)).To(Equal(farHalfPassed))
		}
		passed = true
	}).far = far
}

// other returns the wire to the spec's other half.
func (r *rig) other() *wire {
	GinkgoHelper()
	if r.wire != nil {
		return r.wire
	}
	s := r.suite
	if s.partner == nil {
		s.partner = system(startPartner(s, (*exec.Cmd).Start))
	}
	r.wire = &wire{conn: s.partner.conn, suite: s}
	r.wire.send(r.farHalf)
	return r.wire
}

// check fails the spec if the connection has failed, with the partner's last words.
func (w *wire) check(err error) {
	GinkgoHelper()
	if err != nil {
		Default.(*WithT).Fail(errors.Join(w.suite.dismiss(time.Second), err).Error())
	}
}

func (w *wire) send(message any) {
	GinkgoHelper()
	body := must(json.Marshal(message))
	w.check(w.conn.SetDeadline(time.Now().Add(w.suite.waitLimit())))
	w.check(errOf(w.conn.Write(append(binary.LittleEndian.AppendUint32(nil, uint32(len(body))), body...))))
}

func receive[T any](w *wire) (message T) {
	GinkgoHelper()
	w.check(w.conn.SetDeadline(time.Now().Add(w.suite.waitLimit())))
	w.check(readMessage(w.conn, &message))
	return message
}

// meet returns when both halves have called it.
func (w *wire) meet() {
	GinkgoHelper()
	w.send(arrived)
	Expect(receive[string](w)).To(Equal(arrived))
}

// readMessage reads no further than its message, since package share uses the socket too.
func readMessage(conn io.Reader, message any) error {
	var size uint32
	if err := binary.Read(conn, binary.LittleEndian, &size); err != nil {
		return err
	}
	body, err := io.ReadAll(io.LimitReader(conn, int64(size)))
	if err != nil {
		return err
	}
	if err := json.Unmarshal(body, message); err != nil {
		return fmt.Errorf("reading %T from %.40q: %w", message, body, err)
	}
	return nil
}
