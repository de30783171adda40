package adapter

import (
	"cmp"
	"math/bits"

	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"
)

// A box is the shape of a copy: bytes in a row, rows in a slice, and slices.
type box struct{ width, height, depth int }

func line(size int) box { return box{size, 1, 1} }

func boxOf(r abi.RectRegion) box {
	return box{abi.Size(r.Width).Int(), abi.Size(r.Height).Int(), abi.Size(r.Depth).Int()}
}

// times multiplies sizes, and stops at the largest.
func times(a, b int) int {
	if high, low := bits.Mul64(uint64(a), uint64(b)); high == 0 {
		return abi.Size(low).Int()
	}
	return abi.MaxSize
}

// A layout says where the rows of a box lie.
type layout struct{ start, rowPitch, slicePitch int }

// at lays the box out from an origin. A pitch of 0 leaves no gap.
func (b box) at(origin abi.RectOffset, rowPitch, slicePitch int) layout {
	rowPitch = cmp.Or(rowPitch, b.width)
	slicePitch = cmp.Or(slicePitch, times(rowPitch, b.height))
	start := abi.Size(origin.X).Int() + times(abi.Size(origin.Y).Int(), rowPitch) + times(abi.Size(origin.Z).Int(), slicePitch)
	return layout{start, rowPitch, slicePitch}
}

func (b box) packed() layout { return b.at(abi.RectOffset{}, 0, 0) }

// span is the distance from the box's first byte to its end.
func (b box) span(l layout) int {
	return times(b.depth-1, l.slicePitch) + times(b.height-1, l.rowPitch) + b.width
}

// lieAlike reports whether two layouts put the rows at the same distances from the first byte.
func (b box) lieAlike(x, y layout) bool {
	return (b.height == 1 || x.rowPitch == y.rowPitch) && (b.depth == 1 || x.slicePitch == y.slicePitch)
}

func (b box) size() int { return times(times(b.width, b.height), b.depth) }
