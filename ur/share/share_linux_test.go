package share_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"math"
	"net"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/urgo-project/urgo/adapters/null"
	. "github.com/urgo-project/urgo/internal/testing/terse"
	"github.com/urgo-project/urgo/internal/testing/testbed"
	"github.com/urgo-project/urgo/ur"
	"github.com/urgo-project/urgo/ur/share"
)

// A rig has physical memory on the second of two devices.
type rig struct {
	*testbed.Machine
	c        *ur.Context
	fallback *ur.Device
	physical *ur.PhysicalMemory
	file     *os.File
}

const size = 2 << 20

func newRig(tb testing.TB) *rig {
	r := &rig{Machine: testbed.Simulate(null.Devices(2))}
	rt := Must(ur.Open(r.Adapter))
	r.c, r.fallback = Must(rt.NewContext(rt.Devices()...)), rt.Devices()[0]
	r.physical = Must(r.c.NewPhysicalMemory(rt.Devices()[1], size))
	r.file = Must(r.physical.Export())
	tb.Cleanup(func() { Check(errors.Join(r.file.Close(), rt.Close())) })
	return r
}

func connect(tb testing.TB) (sender, receiver *net.UnixConn) {
	var ends [2]*net.UnixConn
	for i, fd := range Must(syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)) {
		file := os.NewFile(uintptr(fd), "socket")
		ends[i] = Must(net.FileConn(file)).(*net.UnixConn)
		Check(file.Close())
		tb.Cleanup(func() { ends[i].Close() })
	}
	return ends[0], ends[1]
}

// deliver gives Receive some bytes, with copies of the memory's descriptor. It checks
// that none of those is left, and returns the memory closed.
func (r *rig) deliver(t *testing.T, data []byte, descriptors int) (*ur.PhysicalMemory, error) {
	g := NewWithT(t)
	sender, receiver := connect(t)
	var rights []byte
	if descriptors > 0 {
		rights = syscall.UnixRights(slices.Repeat([]int{int(r.file.Fd())}, descriptors)...)
	}
	_, _, err := sender.WriteMsgUnix(data, rights, nil)
	Check(errors.Join(err, sender.CloseWrite()))
	before := r.Census()
	physical, err := share.Receive(t.Context(), receiver, r.c, r.fallback)
	if err == nil {
		Check(physical.Close())
	}
	after := r.Census()
	g.Expect(after.Descriptors).To(BeNumerically("<=", before.Descriptors))
	g.Expect(after.Simulator).To(Equal(before.Simulator))
	return physical, err
}

// storedMessage returns a message of format 1, which every later release must read.
func storedMessage() []byte {
	return Must(hex.DecodeString(strings.Join(strings.Fields(string(Must(os.ReadFile("testdata/message-1.hex")))), "")))
}

func TestTheStoredMessage(t *testing.T) {
	g := NewWithT(t)
	r := newRig(t)
	got, err := r.deliver(t, storedMessage(), 1)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(got.Size()).To(Equal(size))
	g.Expect(got.Device()).To(BeIdenticalTo(r.physical.Device()))
	sender, receiver := connect(t)
	Check(errors.Join(share.Send(sender, r.physical), sender.Close()))
	g.Expect(Must(io.ReadAll(receiver))).To(Equal(storedMessage()))
}

// changed returns the stored message with a field replaced.
func changed(offset int, value any) []byte {
	data := storedMessage()
	Must(binary.Encode(data[offset:], binary.LittleEndian, value))
	return data
}

var badMessages = map[string]struct {
	data        []byte
	descriptors int
	want        error
}{
	"nothing":          {nil, 0, io.EOF},
	"cut short":        {storedMessage()[:31], 1, io.ErrUnexpectedEOF},
	"another magic":    {changed(0, []byte("HTTP")), 1, ur.ErrInvalidValue},
	"format 0":         {changed(4, uint32(0)), 1, ur.ErrInvalidValue},
	"format 2":         {changed(4, uint32(2)), 1, ur.ErrUnsupportedVersion},
	"no size":          {changed(8, uint64(0)), 1, ur.ErrInvalidSize},
	"an odd size":      {changed(8, uint64(size+1)), 1, ur.ErrInvalidSize},
	"too large":        {changed(8, uint64(2*size)), 1, ur.ErrInvalidValue},
	"past any size":    {changed(8, uint64(math.MaxInt+1)), 1, ur.ErrInvalidValue},
	"no descriptor":    {storedMessage(), 0, ur.ErrInvalidValue},
	"two descriptors":  {storedMessage(), 2, ur.ErrInvalidValue},
	"many descriptors": {storedMessage(), 200, ur.ErrInvalidValue},
}

func TestBadMessagesAreRefused(t *testing.T) {
	r := newRig(t)
	for name, bad := range badMessages {
		t.Run(name, func(t *testing.T) {
			_, err := r.deliver(t, bad.data, bad.descriptors)
			NewWithT(t).Expect(errors.Is(err, bad.want)).To(BeTrue(), "got %v, want %v", err, bad.want)
		})
	}
}

func FuzzReceive(f *testing.F) {
	r := newRig(f)
	f.Add(storedMessage(), uint8(1))
	f.Add(changed(16, ur.UUID{}), uint8(1))
	for _, bad := range badMessages {
		f.Add(bad.data, uint8(bad.descriptors))
	}
	f.Fuzz(func(t *testing.T, data []byte, descriptors uint8) {
		g := NewWithT(t)
		stored := storedMessage()
		data = data[:min(len(data), 2*len(stored))]
		got, err := r.deliver(t, data, min(int(descriptors), 200))
		good := descriptors == 1 && len(data) >= len(stored) && bytes.HasPrefix(data, stored[:16])
		g.Expect(good).To(Equal(err == nil), "got %v", err)
		if err == nil {
			fellBack := got.Device() == r.fallback
			g.Expect(fellBack).NotTo(Equal(bytes.HasPrefix(data, stored)))
		}
	})
}

// A server asks for credentials to learn who is calling, and they come before the descriptor.
func TestReceiveBesideCredentials(t *testing.T) {
	r := newRig(t)
	sender, receiver := connect(t)
	Check(Must(receiver.SyscallConn()).Control(func(fd uintptr) {
		Check(syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_PASSCRED, 1))
	}))
	Check(share.Send(sender, r.physical))
	NewWithT(t).Expect(ErrOf(share.Receive(t.Context(), receiver, r.c, r.fallback))).To(Succeed())
}

func TestTheConnectionOutlivesACanceledReceive(t *testing.T) {
	g := NewWithT(t)
	r := newRig(t)
	sender, receiver := connect(t)
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	_, err := share.Receive(ctx, receiver, r.c, r.fallback)
	g.Expect(err).To(MatchError(ur.ErrCanceled))
	g.Expect(err).To(MatchError(context.DeadlineExceeded))
	Check(share.Send(sender, r.physical))
	g.Expect(ErrOf(share.Receive(t.Context(), receiver, r.c, r.fallback))).To(Succeed())
}
