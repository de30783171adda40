package null

import (
	"context"

	"github.com/urgo-project/urgo/adapters/null/internal/sanitizer"
	"github.com/urgo-project/urgo/ur/driver"
)

var _ driver.BlockCopyQueue = (*queue)(nil)

// CopyBlocks submits a copy for each block, so that the sanitizer sees just the bytes that move.
func (q *queue) CopyBlocks(dst, src driver.Span, blocks []driver.Block) error {
	part := func(memory driver.Span, offset, size int) driver.Span {
		return driver.Span{Addr: memory.Addr + uintptr(offset), Size: size, Kind: memory.Kind}
	}
	commands := make([]command, len(blocks))
	for i, b := range blocks {
		to := part(dst, b.Dst, b.Size)
		commands[i] = q.device.copy(to, part(src, b.Src, b.Size), row(to))
		// A GPU reads the list only when the command runs.
		move := commands[i].work
		commands[i].work = func(ctx context.Context, checked *sanitizer.Command) error {
			if blocks[i] != b {
				return q.device.fault("copy", driver.Errorf(driver.ErrInvalidValue, "its list of blocks has changed since it was submitted"))
			}
			return move(ctx, checked)
		}
	}
	return q.submit(driver.OpBlockCopyQueueCopyBlocks, commands...)
}
