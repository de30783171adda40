package adapter

import "github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"

// These entry points record the work that usmcommands.go and buffercommands.go plan. For launches, see update.go.

func commandBufferAppendUSMMemcpyExp(b *commandBuffer, dst, src uintptr, size int, at placement) error {
	return b.append(b.memcpy(dst, src, size), at)
}

func commandBufferAppendUSMFillExp(b *commandBuffer, dst, pattern uintptr, patternSize, size int, at placement) error {
	return b.append(b.fillUSM(dst, pattern, patternSize, size), at)
}

func commandBufferAppendUSMPrefetchExp(b *commandBuffer, addr uintptr, size int, flags abi.USMMigrationFlags, at placement) error {
	return b.append(b.prefetch(addr, size, flags), at)
}

func commandBufferAppendUSMAdviseExp(b *commandBuffer, addr uintptr, size int, flags abi.USMAdviceFlags, at placement) error {
	return b.append(b.advise(addr, size, flags), at)
}

func commandBufferAppendMemBufferCopyExp(b *commandBuffer, src, dst *buffer, srcOffset, dstOffset, size int, at placement) error {
	return b.append(b.copyBuffer(src, dst, lineWindow(srcOffset, dstOffset, size)), at)
}

func commandBufferAppendMemBufferWriteExp(b *commandBuffer, dst *buffer, offset, size int, src uintptr, at placement) error {
	return b.append(b.writeBuffer(dst, src, lineWindow(offset, 0, size)), at)
}

func commandBufferAppendMemBufferReadExp(b *commandBuffer, src *buffer, offset, size int, dst uintptr, at placement) error {
	return b.append(b.readBuffer(src, dst, lineWindow(offset, 0, size)), at)
}

func commandBufferAppendMemBufferFillExp(b *commandBuffer, dst *buffer, pattern uintptr, patternSize, offset, size int, at placement) error {
	return b.append(b.fillBuffer(dst, pattern, patternSize, offset, size), at)
}

func commandBufferAppendMemBufferCopyRectExp(b *commandBuffer, src, dst *buffer, srcOrigin, dstOrigin abi.RectOffset, region abi.RectRegion,
	srcRow, srcSlice, dstRow, dstSlice int, at placement,
) error {
	return b.append(b.copyBuffer(src, dst, rectWindow(srcOrigin, dstOrigin, region, srcRow, srcSlice, dstRow, dstSlice)), at)
}

func commandBufferAppendMemBufferWriteRectExp(b *commandBuffer, dst *buffer, origin, hostOrigin abi.RectOffset, region abi.RectRegion,
	row, slice, hostRow, hostSlice int, src uintptr, at placement,
) error {
	return b.append(b.writeBuffer(dst, src, rectWindow(origin, hostOrigin, region, row, slice, hostRow, hostSlice)), at)
}

func commandBufferAppendMemBufferReadRectExp(b *commandBuffer, src *buffer, origin, hostOrigin abi.RectOffset, region abi.RectRegion,
	row, slice, hostRow, hostSlice int, dst uintptr, at placement,
) error {
	return b.append(b.readBuffer(src, dst, rectWindow(origin, hostOrigin, region, row, slice, hostRow, hostSlice)), at)
}
