package ur

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"hash/crc32"
	"math"
	"os"
	"reflect"
	"strings"
	"testing"
)

// storedHandle returns a handle of format 1, which every later release must read.
func storedHandle(tb testing.TB) IPCHandle {
	tb.Helper()
	text, err := os.ReadFile("testdata/ipc-handle-1.hex")
	if err != nil {
		tb.Fatal(err)
	}
	handle, err := hex.DecodeString(strings.Join(strings.Fields(string(text)), ""))
	if err != nil {
		tb.Fatal(err)
	}
	return handle
}

func TestTheStoredIPCHandle(t *testing.T) {
	want := ipcContents{
		ipcHeader{
			Magic: [4]byte([]byte("urgo")), Version: 1, AdapterLength: 4, TokenLength: 64,
			Owner: UUID([]byte("the owner's UUID")), Process: processID([]byte("the process's ID")),
			Export: 7, Offset: 0x1_0000_0100, Size: 4096,
		},
		"cuda", strings.Repeat("a token ", 8), false,
	}
	stored := storedHandle(t)
	if got, err := stored.decode(); err != nil || got != want {
		t.Errorf("read %+v, %v; want %+v", got, err, want)
	}
	if got, err := want.encode(); err != nil || !bytes.Equal(got, stored) {
		t.Errorf("wrote %x, %v; want %x", got, err, stored)
	}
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
		if _, err := handle.decode(); !errors.Is(err, want) {
			t.Errorf("%x gives %v, want %v", handle, err, want)
		}
	}
}

func FuzzIPCHandle(f *testing.F) {
	stored := storedHandle(f)
	f.Add([]byte(stored), false)
	f.Add([]byte("urgo\x02"), false)
	event, err := NativeIPCHandle{Adapter: "cuda", Handle: make([]byte, 64), Event: true}.IPCHandle()
	if err != nil {
		f.Fatal(err)
	}
	f.Add([]byte(event), true)
	for _, span := range [][2]uint64{{0, 0}, {0, math.MaxInt + 1}, {math.MaxInt, 1}, {math.MaxUint64, 2}, {math.MaxInt - 1, 1}} {
		data := bytes.Clone(stored)
		binary.LittleEndian.PutUint64(data[47:], span[0])
		binary.LittleEndian.PutUint64(data[55:], span[1])
		f.Add(data, true)
	}
	f.Fuzz(func(t *testing.T, data []byte, mendChecksum bool) {
		handle := IPCHandle(bytes.Clone(data))
		if body := len(handle) - crc32.Size; mendChecksum && body >= 0 {
			binary.LittleEndian.PutUint32(handle[body:], crc32.ChecksumIEEE(handle[:body]))
		}
		ticket, err := handle.decode()
		if err != nil {
			if !errors.Is(err, ErrInvalidIPCHandle) && !errors.Is(err, ErrUnsupportedVersion) {
				t.Fatal(err)
			}
			return
		}
		if offset, size := int(ticket.Offset), int(ticket.Size); offset < 0 || size <= 0 && !ticket.event || offset+size < 0 {
			t.Errorf("accepted %d bytes at %d", ticket.Size, ticket.Offset)
		}
		if again, err := ticket.encode(); err != nil || !bytes.Equal(again, handle) {
			t.Errorf("read %x, but wrote %x, %v", handle, again, err)
		}
	})
}

func TestNativeIPCHandles(t *testing.T) {
	native, err := storedHandle(t).Native()
	want := NativeIPCHandle{
		Adapter: "cuda", Handle: []byte(strings.Repeat("a token ", 8)), Offset: 0x1_0000_0100, Size: 4096, Owner: UUID([]byte("the owner's UUID")),
	}
	if err != nil || !reflect.DeepEqual(native, want) {
		t.Fatalf("the stored handle is %+v, %v", native, err)
	}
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
		if !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
		if back, _ := handle.Native(); err == nil && !reflect.DeepEqual(back, edited) {
			t.Errorf("%s comes back as %+v", name, back)
		}
	}
}
