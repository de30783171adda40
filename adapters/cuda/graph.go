package cuda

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
	return b.graphAddCopy(on, at.Graph, at.After, at.Count, unsafe.Pointer(&copyNode{
		SrcMemoryType: b.nodeType(src), SrcDevice: src.Addr,
		DstMemoryType: b.nodeType(dst), DstDevice: dst.Addr,
		WidthInBytes: uintptr(dst.Size), Height: 1, Depth: 1,
	}), at.Context)
}

// nodeType says how a copy node takes an address. The unified type is forbidden for managed memory
// if any device of the machine lacks concurrent managed access, and the device type always serves.
func (b *backend) nodeType(memory driver.Span) int32 {
	if memory.Kind == driver.MemoryShared {
		return b.lib.MemoryDevice
	}
	return b.memoryUnified
}

func (b *backend) AddFill(on ffi.Caller, at gpu.NodePosition, dst driver.Span, pattern uint32, width int) (uintptr, ffi.Status) {
	node := fillNode{Dst: dst.Addr, Value: int32(pattern), ElementSize: int32(width), Width: uintptr(dst.Size / width), Height: 1}
	return b.graphAddFill(on, at.Graph, at.After, at.Count, unsafe.Pointer(&node), at.Context)
}
