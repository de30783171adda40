package space

import (
	"bytes"
	"runtime"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/urgo-project/urgo/internal/raw"
)

// Fresh memory of a sanitizing space holds junk, but must cost nothing until it is used.
// So device memory is filled a piece at a time, when the simulator first asks for the
// bytes. That is too late for memory which the host or another process reaches without
// asking. Such memory is settled: its start is filled at once, and the rest never.
const (
	pieceSize   = 4096
	settledJunk = 4 << 20
	// maxRun bounds the search for filled pieces on each side of an address.
	maxRun = 1024
)

var zeroPiece [pieceSize]byte

// Junk is each word of fresh memory. It is a NaN in every floating-point format of 16 bits or
// more, a huge integer, and no address.
const Junk = 0x7ff77ff7

var junkPiece = sync.OnceValue(func() []byte { return bytes.Repeat(raw.BytesOf([]uint32{Junk}), pieceSize/4) })

// Backing stands for the bytes of an allocation or of physical memory, at whatever
// addresses they appear. Only a sanitizing space has any.
type Backing struct {
	Size int
	// Zeroed says that the bytes started as zeros which a program may rely on.
	Zeroed bool
	// Shadow is the sanitizer's, for what it knows about the bytes.
	Shadow atomic.Value

	external atomic.Bool

	mu       sync.Mutex      // held while a piece is filled
	filled   []atomic.Uint64 // a bit for each piece
	unfilled atomic.Int64    // counts the pieces that still wait for their junk
}

func newJunkBacking(size int) *Backing {
	pieces := (size + pieceSize - 1) / pieceSize
	b := &Backing{Size: size, filled: make([]atomic.Uint64, (pieces+63)/64)}
	b.unfilled.Store(int64(pieces))
	return b
}

// External reports whether the bytes were exported or imported, so that another process
// may write them.
func (b *Backing) External() bool { return b.external.Load() }

// complete reports whether no piece waits for its junk.
func (b *Backing) complete() bool { return b == nil || b.unfilled.Load() == 0 }

func (b *Backing) isFilled(piece int) bool { return b.filled[piece/64].Load()>>(piece%64)&1 != 0 }

// A filler writes junk at an offset of a backing.
type filler func(offset int, junk []byte)

// fillerAt returns the filler for a backing that the simulator sees at view.
func fillerAt(view uintptr) filler {
	return func(offset int, junk []byte) {
		// What a host's stray write has left stays, for a program that goes on after a warning.
		if piece := raw.Bytes(view+uintptr(offset), len(junk)); bytes.Equal(piece, zeroPiece[:len(junk)]) {
			copy(piece, junk)
		}
	}
}

// fill gives junk to the pieces that have a byte between two offsets and have had none.
func (b *Backing) fill(from, to int, write filler) {
	for piece := from / pieceSize; piece*pieceSize < min(to, b.Size) && !b.complete(); piece++ {
		if b.isFilled(piece) {
			continue
		}
		b.mu.Lock()
		if !b.complete() && !b.isFilled(piece) {
			write(piece*pieceSize, junkPiece()[:min(pieceSize, b.Size-piece*pieceSize)])
			b.filled[piece/64].Or(1 << (piece % 64))
			b.unfilled.Add(-1)
		}
		b.mu.Unlock()
	}
}

// settle fills the start of the memory with junk at once, and the rest never.
func (b *Backing) settle(write filler) {
	b.fill(0, settledJunk, write)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.unfilled.Store(0)
}

// run returns the offsets between which the pieces around a filled one are filled too.
func (b *Backing) run(offset int) (from, to int) {
	piece := offset / pieceSize
	first, last := piece, piece
	for first > max(piece-maxRun, 0) && b.isFilled(first-1) {
		first--
	}
	for last < min(piece+maxRun, (b.Size-1)/pieceSize) && b.isFilled(last+1) {
		last++
	}
	return first * pieceSize, min((last+1)*pieceSize, b.Size)
}

// Backing returns what is behind an address of the allocation, and the address's offset
// in it. It is nil where nothing is mapped, and in a space that does not sanitize.
func (a *Allocation) Backing(addr uintptr) (b *Backing, offset int) {
	if m := a.Mapping(addr); m != nil {
		return m.backing, int(addr - m.Base)
	}
	return a.backing, int(addr - a.Base)
}

// Bytes returns a range of the allocation for the simulator's own use. They may lie at
// another address, where an access does not count as the host's.
func (a *Allocation) Bytes(addr uintptr, size int) []byte {
	if !a.backing.complete() || a.mappings != nil {
		a.fill(addr, addr+uintptr(size))
	}
	return raw.Bytes(addr+a.shift, size)
}

func (a *Allocation) fill(addr, end uintptr) {
	if a.mappings == nil { // a range can go on into the next reservation
		end = min(end, a.End())
	}
	for addr < end {
		b, offset := a.Backing(addr)
		if b == nil {
			return
		}
		base := addr - uintptr(offset)
		b.fill(offset, int(end-base), fillerAt(base+a.shift))
		addr = base + uintptr(b.Size)
	}
}

// Ready narrows a range of one backing to a part around addr that needs little or no filling with
// junk. Whoever keeps a slice from Bytes for later accesses should ask for no more than that, since
// Bytes fills all that it returns.
func (a *Allocation) Ready(addr, base, end uintptr) (from, to uintptr) {
	b, offset := a.Backing(addr)
	if b.complete() {
		return base, end
	}
	a.fill(addr, addr+1)
	first, last := b.run(offset)
	start := addr - uintptr(offset)
	return max(base, start+uintptr(first)), min(end, start+uintptr(last))
}

// externals finds the backing of memory that comes back to this space through an import.
// A key is whatever identifies the memory among processes.
type externals struct {
	byKey sync.Map // to weak.Pointer[Backing]
}

func (e *externals) add(key any, b *Backing) {
	if b.external.Swap(true) {
		return
	}
	pointer := weak.Make(b)
	e.byKey.Store(key, pointer)
	runtime.AddCleanup(b, func(key any) { e.byKey.CompareAndDelete(key, pointer) }, key)
}

// find returns the known backing with that key, or else a new one. It needs the space's lock.
func (e *externals) find(key any, size int) *Backing {
	if pointer, known := e.byKey.Load(key); known {
		if b := pointer.(weak.Pointer[Backing]).Value(); b != nil {
			return b
		}
	}
	b := &Backing{Size: size}
	e.add(key, b)
	return b
}
