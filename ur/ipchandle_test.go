package ur

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"hash/crc32"
	"math"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	. "github.com/urgo-project/urgo/internal/testing/terse"
)

// storedHandle returns a handle of format 1, which every later release must read.
func storedHandle(tb testing.TB) IPCHandle {
	tb.Helper()
	g := NewWithT(tb)
	text, err := os.ReadFile("testdata/ipc-handle-1.hex")
	g.Expect(err).NotTo(HaveOccurred())
	handle, err := hex.DecodeString(strings.Join(strings.Fields(string(text)), ""))
	g.Expect(err).NotTo(HaveOccurred())
	return handle
}

func TestTheStoredIPCHandle(t *testing.T) {
	g := NewWithT(t)
	want := ipcContents{
		ipcHeader{
			Magic: [4]byte([]byte("urgo")), Version: 1, AdapterLength: 4, TokenLength: 64,
			Owner: UUID([]byte("the owner's UUID")), Process: processID([]byte("the process's ID")),
			Export: 7, Offset: 0x1_0000_0100, Size: 4096,
		},
		"cuda", strings.Repeat("a token ", 8), false,
	}
	stored := storedHandle(t)
	got, err := stored.decode()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(got).To(Equal(want))
	g.Expect(want.encode()).To(Equal(stored))
}

func TestEveryDamageToAnIPCHandleShows(t *testing.T) {
	stored := storedHandle(t)
	damaged := []IPCHandle{append(bytes.Clone(stored), 0)}
	for i := range stored {
		damaged = append(damaged, stored[:i])
		for bit := range 8 {
			flipped := bytes.Clone(stored)
			flipped[i] ^= 1 << bit
			damaged = append(damaged, flipped)
		}
	}
	for _, handle := range damaged {
		want := ErrInvalidIPCHandle
		if len(handle) > 4 && handle[4] > 1 {
			want = ErrUnsupportedVersion
		}
		NewWithT(t).Expect(ErrOf(handle.decode())).To(MatchError(want), "%+v", handle)
	}
}

func FuzzIPCHandle(f *testing.F) {
	stored := storedHandle(f)
	f.Add([]byte(stored), false)
	f.Add([]byte("urgo\x02"), false)
	event, err := NativeIPCHandle{Adapter: "cuda", Handle: make([]byte, 64), Event: true}.IPCHandle()
	NewWithT(f).Expect(err).NotTo(HaveOccurred())
	f.Add([]byte(event), true)
	for _, span := range [][2]uint64{{0, 0}, {0, math.MaxInt + 1}, {math.MaxInt, 1}, {math.MaxUint64, 2}, {math.MaxInt - 1, 1}} {
		data := bytes.Clone(stored)
		binary.LittleEndian.PutUint64(data[47:], span[0])
		binary.LittleEndian.PutUint64(data[55:], span[1])
		f.Add(data, true)
	}
	f.Fuzz(func(t *testing.T, data []byte, mendChecksum bool) {
		g := NewWithT(t)
		handle := IPCHandle(bytes.Clone(data))
		if body := len(handle) - crc32.Size; mendChecksum && body >= 0 {
			binary.LittleEndian.PutUint32(handle[body:], crc32.ChecksumIEEE(handle[:body]))
		}
		ticket, err := handle.decode()
		if err != nil {
			if !errors.Is(err, ErrInvalidIPCHandle) {
				g.Expect(err).To(MatchError(ErrUnsupportedVersion))
			}
			return
		}
		offset, size := int(ticket.Offset), int(ticket.Size)
		g.Expect(offset).To(BeNumerically(">=", 0), "Size %v, Offset %v", ticket.Size, ticket.Offset)
		if size <= 0 {
			g.Expect(ticket.event).To(BeTrue(), "Size %v, Offset %v", ticket.Size, ticket.Offset)
		}
		g.Expect(offset+size).To(BeNumerically(">=", 0), "Size %v, Offset %v", ticket.Size, ticket.Offset)
		again, err := ticket.encode()
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(again).To(Equal(handle))
	})
}

func TestNativeIPCHandles(t *testing.T) {
	g := NewWithT(t)
	native, err := storedHandle(t).Native()
	want := NativeIPCHandle{
		Adapter: "cuda", Handle: []byte(strings.Repeat("a token ", 8)), Offset: 0x1_0000_0100, Size: 4096, Owner: UUID([]byte("the owner's UUID")),
	}
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(native).To(Equal(want))
	for name, c := range map[string]struct {
		edit func(*NativeIPCHandle)
		want error
	}{
		"memory":            {func(*NativeIPCHandle) {}, nil},
		"an event":          {func(n *NativeIPCHandle) { n.Event, n.Offset, n.Size = true, 0, 0 }, nil},
		"a sized event":     {func(n *NativeIPCHandle) { n.Event = true }, ErrInvalidValue},
		"no adapter":        {func(n *NativeIPCHandle) { n.Adapter = "" }, ErrInvalidValue},
		"no handle":         {func(n *NativeIPCHandle) { n.Handle = nil }, ErrInvalidIPCHandle},
		"a long handle":     {func(n *NativeIPCHandle) { n.Handle = make([]byte, 256) }, ErrInvalidIPCHandle},
		"no size":           {func(n *NativeIPCHandle) { n.Size = 0 }, ErrInvalidSize},
		"a negative offset": {func(n *NativeIPCHandle) { n.Offset = -1 }, ErrInvalidSize},
		"an overflow":       {func(n *NativeIPCHandle) { n.Offset = math.MaxInt }, ErrInvalidSize},
	} {
		edited := want
		c.edit(&edited)
		handle, err := edited.IPCHandle()
		g.Expect(errors.Is(err, c.want)).To(BeTrue(), "%s: got %v, want %v", name, err, c.want)
		back, _ := handle.Native()
		if err == nil {
			g.Expect(back).To(Equal(edited), "%s comes back as %+v", name, back)
		}
	}
}
