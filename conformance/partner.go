package conformance

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/onsi/ginkgo/v2/types"
	. "github.com/onsi/gomega"
)

// partnerVariable makes a test binary the partner: the second process of the specs
// that need one. Its value is the number of the suite to serve.
const partnerVariable = "URGO_CONFORMANCE_PARTNER"

// Where a partner finds its socket, and that to its sibling if it has one.
const (
	partnerFD = 3
	siblingFD = 4
)

// registrations numbers the suites of a binary, alike in a process and its partner.
var registrations atomic.Int32

// partner is the running binary, started again. One serves spec after spec, because
// a GPU takes long to start.
type partner struct {
	command *exec.Cmd
	conn    *net.UnixConn
	output  *os.File
}

// startPartner has start run the command, which it may change first.
func startPartner(s *suite, start func(*exec.Cmd) error) (*partner, error) {
	binary, err := os.Executable()
	if err != nil {
		return nil, err
	}
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	p := &partner{command: exec.Command(binary, partnerArguments(s.test)...)}
	if p.conn, err = unixConn(ours); err != nil {
		return nil, err
	}
	if p.output, err = os.CreateTemp("", "urgo-conformance-"); err != nil {
		return nil, errors.Join(err, p.conn.Close())
	}
	_ = os.Remove(p.output.Name()) // It lasts while it is open.
	p.command.Env = append(os.Environ(), fmt.Sprintf("%s=%d", partnerVariable, s.number))
	p.command.ExtraFiles = []*os.File{theirs}
	p.command.Stdout, p.command.Stderr = p.output, p.output
	if err := start(p.command); err != nil {
		return nil, errors.Join(err, p.conn.Close(), p.output.Close())
	}
	return p, nil
}

// partnerArguments leads the partner to the same test, or if that is not known,
// through the same tests. Flags of the binary's own may configure its adapter.
func partnerArguments(test string) (args []string) {
	flag.Visit(func(f *flag.Flag) {
		selects := f.Name == "test.run" || f.Name == "test.skip" || f.Name == "test.short"
		if selects || !strings.HasPrefix(f.Name, "test.") && !strings.HasPrefix(f.Name, "ginkgo.") {
			args = append(args, fmt.Sprintf("-%s=%v", f.Name, f.Value))
		}
	})
	if test != "" {
		args = append(args, "-test.run=^"+strings.ReplaceAll(regexp.QuoteMeta(test), "/", "$/^")+"$")
	}
	return args
}

// unixConn turns a file into a connection, and closes the file.
func unixConn(file *os.File) (*net.UnixConn, error) {
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, err
	}
	return conn.(*net.UnixConn), nil
}

// stop hangs up, which the partner takes as its signal to exit, and kills it if it
// outlasts the grace. The error holds what it printed.
func (p *partner) stop(grace time.Duration) error {
	defer p.output.Close()
	_ = p.conn.Close()
	if grace == 0 {
		_ = p.command.Process.Kill()
	}
	defer time.AfterFunc(grace, func() { _ = p.command.Process.Kill() }).Stop()
	if err := p.command.Wait(); err != nil {
		output, _ := io.ReadAll(io.NewSectionReader(p.output, 0, math.MaxInt64))
		return fmt.Errorf("the second process ended with %w:\n%s", err, output)
	}
	return nil
}

// dismiss stops the suite's partner, if it has one.
func (s *suite) dismiss(grace time.Duration) error {
	p := s.partner
	if p == nil {
		return nil
	}
	s.partner = nil
	return p.stop(grace)
}

// serveIfPartner reports whether this process is a partner. If it is this suite's, the
// call runs the far halves of specs until the first process hangs up, and then exits.
func (s *suite) serveIfPartner() bool {
	number, isPartner := os.LookupEnv(partnerVariable)
	if number != strconv.Itoa(s.number) {
		return isPartner
	}
	RegisterFailHandler(func(message string, skip ...int) {
		fmt.Printf("%v: %s\n", types.NewCodeLocation(cmp.Or(skip...)+1), message)
		os.Exit(1)
	})
	conn := must(unixConn(os.NewFile(partnerFD, "socket")))
	Expect(s.hold()).To(Succeed())
	for {
		Expect(conn.SetDeadline(time.Time{})).To(Succeed())
		var name string
		err := readMessage(conn, &name)
		if errors.Is(err, io.EOF) {
			s.release()
			os.Exit(0)
		}
		Expect(err).NotTo(HaveOccurred())

		sp, w := s.specs[name], &wire{conn: conn, suite: s}
		s.run(context.Background(), "the far half of "+name, sp.labels, func(r *rig) {
			r.wire = w
			sp.far(r)
		})
		w.send(farHalfPassed)
	}
}
