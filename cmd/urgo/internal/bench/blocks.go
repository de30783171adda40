package bench

import (
	"cmp"
	"fmt"

	"github.com/urgo-project/urgo/ur"
)

const (
	blockSize = 32 << 10
	maxBlocks = 2048
)

// scatteredCases copy as many blocks as fit in size bytes, as the pages of a cache are.
func scatteredCases(size int) []workload {
	blocks := make([]ur.Block, min(size/blockSize, maxBlocks))
	if len(blocks) == 0 {
		return nil
	}
	for i := range blocks { // each factor is a prime above the count, so it shuffles
		blocks[i] = ur.Block{Dst: i * 7919 % len(blocks) * blockSize, Src: i * 104729 % len(blocks) * blockSize, Size: blockSize}
	}
	scattered := func(where, twin string, limit float64, ends func(*rig) (dst, src ur.Memory)) workload {
		return workload{
			name: fmt.Sprintf("%d blocks of 32 KiB %s", len(blocks), where), bytes: len(blocks) * blockSize, twin: twin, limit: limit, count: 4, needsLibrary: true,
			run: repeat(func(r *rig) error {
				dst, src := ends(r)
				return cmp.Or(r.queues[0].CopyBlocks(dst, src, blocks), r.wait())
			}),
		}
	}
	return []workload{
		scattered("within the device", "each-block", 1/10.0, func(r *rig) (dst, src ur.Memory) { return r.other, r.device }),
		scattered("from pinned", "batch-in", 1, func(r *rig) (dst, src ur.Memory) { return r.device, r.pinned }),
		scattered("to pinned", "batch-out", 1, func(r *rig) (dst, src ur.Memory) { return r.pinned, r.device }),
	}
}
