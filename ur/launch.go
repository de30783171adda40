package ur

// A launch has two halves. A plan holds what can be checked ahead: the kernel on a device, the grid
// and any arguments that are known. Queue.run takes the remaining arguments and calls the driver.
// Queue.Launch does both at once, Kernel.Prepare keeps the plan, and a command buffer keeps what
// run would give the driver.
//
// A driver's launch runs so much code that little of ours is left in the processor's caches and
// predictors afterwards. Instructions and levels of calls therefore cost several times what a loop
// without a driver shows, and the usual path here is written out flat.

import (
	"cmp"
	"encoding/binary"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/urgo-project/urgo/ur/driver"
)

// A plan is a launch whose range has been checked against one device.
type plan struct {
	kernel *Kernel
	device *Device
	entry  *entry
	open   []slot // the parameters that have no argument yet
	grid   driver.Grid
	known  *knownArgs // nil if all are open
}

// knownArgs are the arguments that Prepare was given.
type knownArgs struct {
	packed []byte
	memory []Memory
}

// lay makes the plan of a launch whose parameters are all open.
func (p *plan) lay(k *Kernel, d *Device, size *NDRange, args []Arg) (err error) {
	if p.entry, err = k.on(d); err != nil {
		return err
	}
	p.kernel, p.device, p.open = k, d, p.entry.slots
	if err := size.layOut(&p.grid, d, p.entry); err != nil {
		_, mistake := p.packed(args) // which comes first, since err may be a missing capability
		return cmp.Or(mistake, err)
	}
	return nil
}

// pack checks an argument for each open parameter, and writes it to its place. If it succeeds, the
// caller holds the arguments' memory and must leave it.
func (p *plan) pack(packed []byte, args []Arg) error {
	if len(args) != len(p.open) {
		return p.errCount(len(args))
	}
	for i := range args {
		a, s := &args[i], &p.open[i]
		if a.size != int(s.size) || !s.suits(a) {
			leaveArgs(args[:i])
			return argumentf(argName(i), ErrInvalidKernelArgs, "of %s %s", p.kernel.name, a.problem(s))
		}
		from := unsafe.Pointer(&a.small)
		if a.kind == argMemory {
			if flaw := a.memory().hold(&p.kernel.scope); flaw != flawless {
				leaveArgs(args[:i])
				return flaw.explain(argName(i), ErrInvalidMemObject)
			}
		} else if a.ref != nil {
			from = a.ref
		}
		switch to := packed[s.offset:]; a.size { // the usual sizes need no call
		case 8:
			binary.NativeEndian.PutUint64(to, binary.NativeEndian.Uint64((*[8]byte)(from)[:]))
		case 4:
			binary.NativeEndian.PutUint32(to, binary.NativeEndian.Uint32((*[4]byte)(from)[:]))
		default:
			copy(to, unsafe.Slice((*byte)(from), a.size))
		}
	}
	if p.device.sanitizer != nil {
		p.noteIntegers(args)
	}
	return nil
}

// packed is pack for a launch that is not submitted now.
func (p *plan) packed(args []Arg) ([]byte, error) {
	packed := make([]byte, p.entry.argBytes)
	err := p.pack(packed, args)
	if err == nil {
		leaveArgs(args)
	}
	return packed, err
}

func (p *plan) errCount(given int) error {
	if p.known != nil {
		return argumentf("args", ErrInvalidKernelArgs, "are %d, but %s was prepared with %d for later", given, p.kernel.name, len(p.open))
	}
	return argumentf("args", ErrInvalidKernelArgs, "are %d, but %s takes %d", given, p.kernel.name, len(p.open))
}

func (p *plan) noteIntegers(args []Arg) {
	for i := range args {
		if args[i].integer {
			p.device.sanitizer.PassedInteger(p.entry.impl, int(p.open[i].index))
		}
	}
}

// A packing is room for the arguments of one launch. They go through an interface, so they cannot be
// on the stack. Each queue has one, and goroutines that find it taken use one of packings.
type packing struct {
	taken atomic.Bool
	bytes []byte
}

var packings = sync.Pool{New: func() any { return new(packing) }}

func (q *Queue) launch(k *Kernel, size NDRange, args []Arg) error {
	var p plan
	if err := p.lay(k, q.scope.device, &size, args); err != nil {
		return err
	}
	return q.run(&p, args)
}

func (q *Queue) run(p *plan, args []Arg) error {
	if p.device != q.scope.device {
		return argumentf("launch", ErrInvalidDevice, "was prepared for %v", p.device)
	}
	var held []Memory
	if p.known != nil {
		held = p.known.memory
		for i := range held {
			if m := &held[i]; !m.of.life.Hold(m.life) {
				leaveAll(held[:i])
				return isClosed.explain("a prepared argument", ErrInvalidMemObject)
			}
		}
	}
	room := &q.packing
	if !room.taken.CompareAndSwap(false, true) {
		room = packings.Get().(*packing)
	}
	if cap(room.bytes) < p.entry.argBytes {
		room.bytes = slices.Grow(room.bytes, p.entry.argBytes)
	}
	packed := room.bytes[:p.entry.argBytes]
	if p.known != nil {
		copy(packed, p.known.packed)
	}

	err := p.pack(packed, args)
	if err == nil {
		if q.stream.Capturing() {
			q.capturing().add(p.kernel, append(memoryOf(args), held...)...)
		}
		if q.launcher == nil || isEmpty(&p.grid) || !q.stream.TryBegin() {
			err = q.submitLaunch(p.entry.impl, &p.grid, packed)
		} else if err = q.stream.End(q.launcher.Launch(p.entry.impl, p.grid, packed)); err != nil {
			err = q.resubmit(err, func(driver.Queue) error { return q.launcher.Launch(p.entry.impl, p.grid, packed) })
		}
		leaveArgs(args)
	}

	if room == &q.packing {
		room.taken.Store(false)
	} else {
		packings.Put(room)
	}
	for i := range held {
		if a := held[i].of; a.life.Leave() {
			a.endLast()
		}
	}
	return err
}

func (q *Queue) submitLaunch(kernel driver.Kernel, grid *driver.Grid, packed []byte) error {
	if q.launcher == nil {
		_, err := forward[driver.LaunchQueue](q)
		return err
	}
	if isEmpty(grid) {
		return nil
	}
	return q.submit(func(driver.Queue) error { return q.launcher.Launch(kernel, *grid, packed) })
}

func isEmpty(grid *driver.Grid) bool {
	return grid.Groups[0] == 0 || grid.Groups[1] == 0 || grid.Groups[2] == 0
}
