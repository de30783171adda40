package hip

import (
	"unsafe"

	"github.com/urgo-project/urgo/adapters/internal/ffi"
	"github.com/urgo-project/urgo/adapters/internal/gpu"
	"github.com/urgo-project/urgo/ur/driver"
)

func (*backend) LaunchNode(function uintptr, grid driver.Grid, params uintptr) unsafe.Pointer {
	node := launchNode{Func: function, KernelParams: params, SharedMemBytes: int32(grid.LocalMemory)}
	node.GridDimX, node.GridDimY, node.GridDimZ = gpu.Axes(grid.Groups)
	node.BlockDimX, node.BlockDimY, node.BlockDimZ = gpu.Axes(grid.GroupSize)
	return unsafe.Pointer(&node)
}

func (b *backend) AddCopy(on ffi.Caller, at gpu.NodePosition, dst, src driver.Span) (uintptr, ffi.Status) {
	return b.graphAddCopy(on, at.Graph, at.After, at.Count, dst.Addr, src.Addr, uintptr(dst.Size), b.copyAnyWay)
}

func (b *backend) AddFill(on ffi.Caller, at gpu.NodePosition, dst driver.Span, pattern uint32, width int) (uintptr, ffi.Status) {
	return b.graphAddFill(on, at.Graph, at.After, at.Count, unsafe.Pointer(&fillNode{
		Dst: dst.Addr, Value: int32(pattern), ElementSize: int32(width),
		Width: uintptr(dst.Size / width), Height: 1, Pitch: uintptr(dst.Size),
	}))
}
