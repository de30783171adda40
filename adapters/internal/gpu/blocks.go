package gpu

import (
	"errors"
	"sync"
	"unsafe"

	"github.com/urgo-project/urgo/internal/kernels/gather"
	"github.com/urgo-project/urgo/internal/raw"
	"github.com/urgo-project/urgo/ur/driver"
)

var _ driver.BlockCopyQueue = (*queue)(nil)

// gatherGroup is how many work-items copy one block.
const gatherGroup = 256

// CopyBlocks copies all the blocks with one launch of urgo's own kernel. A driver's batch of copies
// costs microseconds for each block.
func (q *queue) CopyBlocks(dst, src driver.Span, blocks []driver.Block) error {
	k, err := q.device.gatherer.load(q.device)
	if err != nil {
		return err
	}
	args := []uintptr{dst.Addr, src.Addr, uintptr(unsafe.Pointer(&blocks[0]))}
	return q.Launch(k, driver.Grid{Groups: [3]int{len(blocks), 1, 1}, GroupSize: [3]int{gatherGroup, 1, 1}}, raw.BytesOf(args))
}

// A gatherer is a device's kernel for CopyBlocks, from its first use until the last Release.
type gatherer struct {
	mu      sync.Mutex
	program driver.Program
	kernel  driver.Kernel
	unfit   error // why it will never load
}

func (g *gatherer) load(d *device) (driver.Kernel, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	var err error
	if g.program == nil && g.unfit == nil {
		g.program, err = d.LoadProgram(gather.Images())
		if errors.Is(err, driver.ErrInvalidBinary) || errors.Is(err, driver.ErrProgramBuildFailure) {
			g.unfit = driver.Errorf(driver.ErrUnsupportedFeature, "the kernel that copies blocks does not load: %v", err)
		}
	}
	if g.unfit != nil {
		return nil, g.unfit
	}
	if err == nil && g.kernel == nil {
		g.kernel, err = g.program.Kernel(gather.Kernel)
	}
	return g.kernel, err
}

func (g *gatherer) unload() (err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.program != nil {
		err = g.program.Close()
	}
	g.program, g.kernel = nil, nil
	return err
}
