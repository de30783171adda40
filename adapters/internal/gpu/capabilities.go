package gpu

import (
	"maps"

	"github.com/urgo-project/urgo/ur/driver"
)

// foundations maps a capability to the one that it builds on.
var foundations = map[driver.Capability]driver.Capability{
	driver.CapabilityUSMHints:          driver.CapabilityUSMShared,
	driver.CapabilityPhysicalSharing:   driver.CapabilityVirtualMemory,
	driver.CapabilityKernelNames:       driver.CapabilityKernels,
	driver.CapabilityOccupancy:         driver.CapabilityKernels,
	driver.CapabilityCooperativeLaunch: driver.CapabilityOccupancy,
	driver.CapabilityGraphCapture:      driver.CapabilityGraphs,
	driver.CapabilityNativeGraphs:      driver.CapabilityGraphCapture,
	driver.CapabilityBlockCopies:       driver.CapabilityKernels,
	driver.CapabilityDefaultStream:     driver.CapabilityNativeHandles,
	driver.CapabilityHostFunctions:     driver.CapabilityCounters,
}

// unsupported says why the device lacks each capability that it lacks. A reason
// that concerns the whole library comes before one of the device's own.
func (s *survey) unsupported(rdma driver.RDMAInfo) map[driver.Capability]string {
	l := s.lib
	reasons := maps.Clone(l.missing)
	for _, own := range []struct {
		capability driver.Capability
		lacking    bool
		reason     string
	}{
		{driver.CapabilityUSMShared, !s.affirms(l.AttrManagedMemory), "the device has no managed memory"},
		{driver.CapabilityUSMHints, !s.affirms(l.AttrConcurrentManaged), "the device cannot migrate managed memory on demand"},
		{driver.CapabilityHostRegistration, s.denies(l.AttrHostRegistration), "the device cannot pin existing memory"},
		{driver.CapabilityCooperativeLaunch, !s.affirms(l.AttrCooperativeLaunch), "the device cannot launch cooperative kernels"},
		{driver.CapabilityQueuePriorities, s.denies(l.AttrPriorities), "the device has no stream priorities"},
		{driver.CapabilityIPC, s.denies(l.AttrIPC), "the device cannot share memory with other processes"},
		{driver.CapabilityIPCEvents, s.denies(l.AttrIPC), "the device cannot share events with other processes"},
		{driver.CapabilityCounters, s.denies(l.AttrCounters), "the device's streams cannot wait for a 64-bit value"},
		{driver.CapabilityVirtualMemory, !s.affirms(l.AttrVirtualMemory), "the device has no virtual memory management"},
		{driver.CapabilityPhysicalSharing, s.denies(l.AttrDescriptors), "the device cannot export memory as a descriptor"},
		{driver.CapabilityRDMAFlush, rdma.FlushOptions&driver.RDMAFlushByHost == 0, "the device has no way to flush from the host"},
		{driver.CapabilityDMABuf, s.denies(l.AttrDMABuf), "the device or its kernel driver has no dma-buf support"},
	} {
		if own.lacking && reasons[own.capability] == "" {
			reasons[own.capability] = own.reason
		}
	}
	for capability, foundation := range foundations {
		for ; foundation != 0; foundation = foundations[foundation] {
			if reason := reasons[foundation]; reason != "" {
				reasons[capability] = reason
			}
		}
	}
	return reasons
}

// physicalProperties describes the physical memory that the device is to make.
func (s *survey) physicalProperties(unsupported map[driver.Capability]string) PhysicalProperties {
	l := s.lib
	properties := PhysicalProperties{Type: l.PhysicalPinned, LocationType: l.LocationDevice, Device: s.device}
	if unsupported[driver.CapabilityPhysicalSharing] == "" {
		properties.HandleTypes = l.HandleDescriptor
	}
	if s.affirms(l.AttrVirtualRDMA) {
		properties.RDMA = 1
	}
	return properties
}
