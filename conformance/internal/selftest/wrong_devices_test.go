//go:build linux

package selftest

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/urgo-project/urgo/ur/driver"
)

type sameUUID struct{ device }

func (d sameUUID) Info() driver.DeviceInfo {
	info := d.device.Info()
	info.UUID = driver.UUID{1}
	return info
}

type noReason struct{ device }

func (d noReason) Info() driver.DeviceInfo {
	info := d.device.Info()
	info.Unsupported = nil
	return info
}

type misaligned struct{ device }

func (d misaligned) Alloc(request driver.AllocRequest) (uintptr, error) {
	request.Size += 64
	addr, err := d.device.Alloc(request)
	return addr + 64, err
}

func (d misaligned) Free(memory driver.Span) error {
	return d.device.Free(driver.Span{Addr: memory.Addr - 64, Size: memory.Size + 64, Kind: memory.Kind})
}

type idleFree struct{ device }

func (idleFree) Free(driver.Span) error { return nil }

type idleRelease struct{ device }

func (idleRelease) Release() error { return nil }

// vague hides the result of a failure.
func vague[T any](value T, err error) (T, error) {
	if err != nil {
		err = driver.ErrUnknown
	}
	return value, err
}

type vagueAlloc struct{ device }

func (d vagueAlloc) Alloc(request driver.AllocRequest) (uintptr, error) {
	return vague(d.device.Alloc(request))
}

type vagueBuild struct{ device }

func (d vagueBuild) LoadProgram(images [][]byte) (driver.Program, error) {
	return vague(d.device.LoadProgram(images))
}

type idleEnable struct{ device }

func (idleEnable) EnablePeerAccess(driver.Device) error { return nil }

func (idleEnable) DisablePeerAccess(driver.Device) error { return nil }

type swappedEnable struct{ device }

func (d swappedEnable) EnablePeerAccess(peer driver.Device) error {
	return peer.(swappedEnable).device.EnablePeerAccess(d)
}

func (d swappedEnable) DisablePeerAccess(peer driver.Device) error {
	return peer.(swappedEnable).device.DisablePeerAccess(d)
}

type twoWayEnable struct{ device }

func (d twoWayEnable) EnablePeerAccess(peer driver.Device) error {
	return cmp.Or(d.device.EnablePeerAccess(peer), peer.(twoWayEnable).device.EnablePeerAccess(d))
}

func (d twoWayEnable) DisablePeerAccess(peer driver.Device) error {
	return cmp.Or(d.device.DisablePeerAccess(peer), peer.(twoWayEnable).device.DisablePeerAccess(d))
}

type idleDisable struct{ device }

func (idleDisable) DisablePeerAccess(driver.Device) error { return nil }

type quietEnable struct{ device }

func (d quietEnable) EnablePeerAccess(peer driver.Device) error {
	if err := d.device.EnablePeerAccess(peer); !errors.Is(err, driver.ErrPeerAccessAlreadyEnabled) {
		return err
	}
	return nil
}

type swappedInfo struct{ device }

func (d swappedInfo) PeerInfo(peer driver.Device) (driver.PeerInfo, error) {
	return peer.(swappedInfo).device.PeerInfo(d)
}

type boastedAtomics struct{ device }

func (d boastedAtomics) PeerInfo(peer driver.Device) (driver.PeerInfo, error) {
	info, err := d.device.PeerInfo(peer)
	info.Atomics = info.Access
	return info, err
}

type managedAsHost struct{ device }

func (d managedAsHost) PointerInfo(addr uintptr) (driver.Pointer, error) {
	info, err := d.device.PointerInfo(addr)
	if info.Kind == driver.MemoryShared {
		info.Kind = driver.MemoryHost
	}
	return info, err
}

type interiorBase struct{ device }

func (d interiorBase) PointerInfo(addr uintptr) (driver.Pointer, error) {
	info, err := d.device.PointerInfo(addr)
	if info.Base != 0 {
		info.Base = addr
	}
	return info, err
}

type ownPointers struct{ device }

func (d ownPointers) PointerInfo(addr uintptr) (driver.Pointer, error) {
	info, err := d.device.PointerInfo(addr)
	if info.Device != nil {
		info.Device = d
	}
	return info, err
}

type strictPointers struct{ device }

func (d strictPointers) PointerInfo(addr uintptr) (driver.Pointer, error) {
	info, err := d.device.PointerInfo(addr)
	if info.Kind == driver.MemoryUnknown {
		err = driver.ErrInvalidValue
	}
	return info, err
}

type roundedRegistration struct{ device }

func pageAligned(memory driver.Span) driver.Span {
	offset := memory.Addr % uintptr(os.Getpagesize())
	return driver.Span{Addr: memory.Addr - offset, Size: memory.Size + int(offset), Kind: memory.Kind}
}

func (d roundedRegistration) Register(memory driver.Span) (uintptr, error) {
	return d.device.Register(pageAligned(memory))
}

func (d roundedRegistration) Unregister(memory driver.Span) error {
	return d.device.Unregister(pageAligned(memory))
}

type idleUnregister struct{ device }

func (idleUnregister) Unregister(driver.Span) error { return nil }

type shiftedIPC struct{ device }

func (d shiftedIPC) OpenMemory(token []byte) (driver.Span, error) {
	memory, err := d.device.OpenMemory(token)
	memory.Addr += 256
	return memory, err
}

func (d shiftedIPC) CloseMemory(memory driver.Span) error {
	memory.Addr -= 256
	return d.device.CloseMemory(memory)
}

type copiedIPC struct{ device }

func (d copiedIPC) OpenMemory(token []byte) (driver.Span, error) {
	original, err := d.device.OpenMemory(token)
	if err != nil {
		return original, err
	}
	private := original
	private.Addr, err = d.Alloc(driver.AllocRequest{Kind: driver.MemoryDevice, Size: original.Size})
	q, queueErr := d.NewQueue()
	if err := cmp.Or(err, queueErr); err != nil {
		return original, err
	}
	return private, cmp.Or(q.Copy(private, original), q.Finish(context.Background()), q.Close(), d.device.CloseMemory(original))
}

func (d copiedIPC) CloseMemory(memory driver.Span) error { return d.Free(memory) }

type idleCloseMemory struct{ device }

func (idleCloseMemory) CloseMemory(driver.Span) error { return nil }

type alwaysWritable struct{ device }

func (d alwaysWritable) SetAccess(mapping driver.Span, _ driver.Access) error {
	return d.device.SetAccess(mapping, driver.AccessReadWrite)
}

type evenMappings struct{ device }

func (d evenMappings) SetAccess(mapping driver.Span, access driver.Access) error {
	if before, _ := d.PointerInfo(mapping.Addr - 1); before.Size != 0 && before.Size != mapping.Size {
		return driver.ErrInvalidValue
	}
	return d.device.SetAccess(mapping, access)
}

type idleUnmap struct{ physical }

func (idleUnmap) Unmap(driver.Span) error { return nil }

type inheritedExport struct{ device }

func (d inheritedExport) ExportPhysicalMemory(p driver.PhysicalMemory) (*os.File, error) {
	file, err := d.device.ExportPhysicalMemory(p)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	fd, err := unix.Dup(int(file.Fd()))
	return os.NewFile(uintptr(fd), file.Name()), err
}

type leakyImport struct{ device }

func (d leakyImport) ImportPhysicalMemory(fd, size int) (driver.PhysicalMemory, error) {
	if _, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0); err != nil {
		return nil, err
	}
	return d.device.ImportPhysicalMemory(fd, size)
}

type noDescriptorZero struct{ device }

func (d noDescriptorZero) ImportPhysicalMemory(fd, size int) (driver.PhysicalMemory, error) {
	if fd == 0 {
		return nil, driver.ErrInvalidValue
	}
	return d.device.ImportPhysicalMemory(fd, size)
}

type blankImport struct{ device }

func (d blankImport) ImportPhysicalMemory(_, size int) (driver.PhysicalMemory, error) {
	return d.NewPhysicalMemory(size)
}

type lenientImport struct{ device }

func (d lenientImport) ImportPhysicalMemory(fd, size int) (driver.PhysicalMemory, error) {
	if p, err := d.device.ImportPhysicalMemory(fd, size); err == nil {
		return p, nil
	}
	return d.NewPhysicalMemory(size)
}

type immortalImport struct{ device }

func (d immortalImport) ImportPhysicalMemory(fd, size int) (driver.PhysicalMemory, error) {
	if _, err := d.NewPhysicalMemory(size); err != nil {
		return nil, err
	}
	return d.device.ImportPhysicalMemory(fd, size)
}

type blockingFlush struct{ device }

func (d blockingFlush) FlushRDMAWrites(target driver.RDMATarget, scope driver.RDMAScope) error {
	return cmp.Or(d.m.finishAll(context.Background()), d.device.FlushRDMAWrites(target, scope))
}

type boastedFlush struct{ device }

func (d boastedFlush) Info() driver.DeviceInfo {
	info := d.device.Info()
	info.RDMA.FlushOptions = driver.RDMAFlushByMemOps
	return info
}

type shortDMABuf struct{ device }

func (d shortDMABuf) ExportDMABuf(pages driver.Span) (*os.File, error) {
	pages.Size = os.Getpagesize()
	return d.device.ExportDMABuf(pages)
}

type reversedGraph struct{ device }

func (d reversedGraph) NewGraph(commands []driver.Command) (driver.Graph, error) {
	commands = slices.Clone(commands)
	slices.Reverse(commands)
	return d.device.NewGraph(commands)
}

type uncountedRelease struct{ device }

func (d uncountedRelease) Release() error {
	for {
		if d.device.Release() != nil {
			return nil
		}
	}
}

type ownStream struct{ device }

func (d ownStream) AdoptQueue(uintptr) (driver.Queue, error) { return d.NewQueue() }

type sweepingDisable struct{ device }

func (d sweepingDisable) DisablePeerAccess(driver.Device) error {
	platforms, err := d.m.Open()
	if err != nil {
		return err
	}
	for _, peer := range platforms[0].Devices() {
		if peer != driver.Device(d) {
			_ = d.device.DisablePeerAccess(peer)
		}
	}
	return nil
}

type vagueEnable struct{ device }

func (d vagueEnable) EnablePeerAccess(peer driver.Device) error {
	err := d.device.EnablePeerAccess(peer)
	if errors.Is(err, driver.ErrTooManyPeers) {
		return driver.ErrOutOfResources
	}
	return err
}

type strictHint struct{ device }

func (d strictHint) ReserveAt(hint uintptr, size, alignment int) (uintptr, error) {
	addr, err := d.device.ReserveAt(hint, size, alignment)
	if err == nil && addr != hint {
		return 0, errors.Join(driver.ErrInvalidValue, d.Unreserve(driver.Span{Addr: addr, Size: size, Kind: driver.MemoryDevice}))
	}
	return addr, err
}
