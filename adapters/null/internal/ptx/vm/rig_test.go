package vm

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/urgo-project/urgo/adapters/null/internal/ptx/syntax"
	"github.com/urgo-project/urgo/internal/round"
)

// header takes one line, so the first line after it is line 2.
const header = ".version 8.0 .target sm_80 .address_size 64\n"

// kernel wraps code in a kernel "k", on the same line. %r0 is the thread's index, %rd0 is
// the output's address, and %rd1 is that of the thread's word of it.
func kernel(code string) string {
	return ".entry k(.param .u64 out) { .reg .b32 %r<9>; .reg .b64 %rd<9>; .reg .pred %p<9>; " +
		"mov.u32 %r0, %tid.x; ld.param.u64 %rd0, [out]; mad.wide.u32 %rd1, %r0, 4, %rd0; " + code + " }"
}

// flat is global memory: one allocation at flatBase, with the output first. It never takes
// the fast way, so threads that race on it do so under its lock.
type flat struct {
	mu   sync.Mutex
	data []byte
}

const (
	flatBase   = 1 << 32
	outputSize = 4096
)

var errFull = errors.New("the memory is full")

func (m *flat) allocate(size int, _ bool) (uint64, []byte, error) {
	at := round.Up(len(m.data), AllocatorAlignment)
	if size > cap(m.data)-at {
		return 0, nil, errFull
	}
	m.data = m.data[:at+size]
	return flatBase + uint64(at), m.data[at:], nil
}

func (m *flat) with(addr uint64, size int, use func([]byte)) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if addr-flatBase > uint64(len(m.data)-size) {
		return fmt.Errorf("%#x is out of bounds", addr)
	}
	use(m.data[addr-flatBase:][:size])
	return nil
}

func (*flat) Window(Access, uint64) (uint64, []byte) { return 0, nil }

func (m *flat) Load(addr uint64, value []byte) error {
	return m.with(addr, len(value), func(data []byte) { copy(value, data) })
}

func (m *flat) Store(addr uint64, value []byte) error {
	return m.with(addr, len(value), func(data []byte) { copy(data, value) })
}

func (m *flat) Update(addr uint64, size int, change func(uint64) uint64) (old uint64, err error) {
	err = m.with(addr, size, func(data []byte) {
		old = littleEndian(data)
		putLittleEndian(data, change(old))
	})
	return old, err
}

func (*flat) Misaligned(_ Access, addr uint64, _ int) error {
	return fmt.Errorf("%#x is misaligned", addr)
}

type fullHeap struct{}

func (fullHeap) Malloc(uint64) uint64 { return 0 }

func (fullHeap) Free(addr uint64) error { return fmt.Errorf("%#x is not from malloc", addr) }

func (m *flat) words(n int) []uint32 {
	words := make([]uint32, n)
	for i := range words {
		words[i] = binary.LittleEndian.Uint32(m.data[4*i:])
	}
	return words
}

func load(text string) (*Module, *flat, error) {
	source, err := syntax.Parse([]byte(header + text))
	if err != nil {
		return nil, nil, err
	}
	memory := &flat{data: make([]byte, outputSize, 1<<17)}
	p, err := NewProgram(source)
	if err != nil {
		return nil, nil, err
	}
	m, err := p.Load(memory.allocate)
	return m, memory, err
}

func decode(text string) (*Kernel, *flat, error) {
	m, memory, err := load(text)
	if err != nil {
		return nil, nil, err
	}
	k, err := m.Kernel("k")
	return k, memory, err
}

func (m *flat) launch(blocks, threads int) Launch {
	return Launch{
		Grid: [3]int{blocks, 1, 1}, Block: [3]int{threads, 1, 1}, SharedSize: 64, Output: io.Discard, Heap: fullHeap{},
		Args:   [][]byte{binary.LittleEndian.AppendUint64(nil, flatBase)},
		Memory: func(context.Context) Memory { return m },
	}
}

// execute runs kernel "k" of a module.
func execute(ctx context.Context, text string, blocks, threads int) (*flat, error) {
	k, memory, err := decode(text)
	if err != nil {
		return nil, err
	}
	return memory, k.Run(ctx, memory.launch(blocks, threads))
}
