package gpu

import (
	"cmp"
	"math"
	"strings"
	"unsafe"

	"github.com/urgo-project/urgo/adapters/internal/ffi"
	"github.com/urgo-project/urgo/ur/driver"
)

// A survey reads the attributes of one device. It keeps the first failure, so that its many questions
// need only one check.
type survey struct {
	lib    *Library
	device int32
	err    error
}

func (s *survey) note(status ffi.Status) {
	if s.err == nil {
		s.err = s.lib.Check(status)
	}
}

// answer reads an attribute, which an older driver may not know.
func (s *survey) answer(attribute int32) (value int32, known bool) {
	if attribute == Absent {
		return 0, false
	}
	value, status := s.lib.DeviceAttribute(s.lib.rules.Anywhere, attribute, s.device)
	if status.Code == s.lib.InvalidValue {
		return 0, false
	}
	s.note(status)
	return value, true
}

// affirms is true only if the driver says yes, and denies only if it says no. Which of the two a
// capability uses decides what holds on a driver that does not know the attribute.
func (s *survey) affirms(attribute int32) bool {
	value, _ := s.answer(attribute)
	return value != 0
}

func (s *survey) denies(attribute int32) bool {
	value, known := s.answer(attribute)
	return known && value == 0
}

// number reads an attribute that the driver must know if it has a constant for it.
func (s *survey) number(attribute int32) int {
	if attribute == Absent {
		return 0
	}
	value, status := s.lib.DeviceAttribute(s.lib.rules.Anywhere, attribute, s.device)
	s.note(status)
	return int(uint32(value)) // HIP's limits overflow its int
}

func (s *survey) text(query func(ffi.Caller, unsafe.Pointer, int32, int32) ffi.Status) string {
	buffer := make([]byte, 256)
	s.note(query(s.lib.rules.Anywhere, unsafe.Pointer(&buffer[0]), int32(len(buffer)), s.device))
	return ffi.Text(buffer)
}

// addDetails reads what only informs, and leaves it zero if the driver does not say.
func (s *survey) addDetails(info *driver.DeviceInfo) {
	l := s.lib
	detail := func(attribute int32) int {
		value, _ := s.answer(attribute)
		return int(uint32(value))
	}
	info.ConstantMemorySize, info.CacheSize = detail(l.AttrConstantMemory), detail(l.AttrCacheSize)
	info.RegistersPerGroup, info.MemoryBusWidth = detail(l.AttrRegisters), detail(l.AttrMemoryBusWidth)
	info.ClockMHz, info.MemoryClockMHz = detail(l.AttrClockKHz)/1000, detail(l.AttrMemoryClockKHz)/1000
	info.ECC, info.Integrated = s.affirms(l.AttrECC), s.affirms(l.AttrIntegrated)
}

// describe reads all that never changes about a device, without making a context.
func (l *Library) describe(ordinal int32) (*device, error) {
	on := l.rules.Anywhere
	handle, status := l.DeviceGet(on, ordinal)
	if !status.OK() {
		return nil, l.Fail(status)
	}
	s := survey{lib: l, device: handle}
	memory, status := l.DeviceMemorySize(on, handle)
	s.note(status)
	var uuid RawUUID
	if l.DeviceUUIDProc.Found() {
		s.note(l.DeviceUUID(on, unsafe.Pointer(&uuid), handle))
	}
	local, rdma := s.number(l.AttrLocalMemory), s.rdma()
	d := &device{lib: l, handle: handle, maxPitch: cmp.Or(s.number(l.AttrMaxPitch), math.MaxInt32), info: driver.DeviceInfo{
		Name:            s.text(l.DeviceName),
		Vendor:          l.vendor.Maker,
		DriverVersion:   l.Release.String(),
		UUID:            uuid.Bytes,
		PCIAddress:      strings.ToLower(s.text(l.DevicePCIAddress)),
		MemorySize:      int(memory),
		ComputeUnits:    s.number(l.AttrComputeUnits),
		SubGroupSize:    s.number(l.AttrSubGroupSize),
		MaxGroupSize:    s.number(l.AttrMaxGroupSize),
		MaxGroupDims:    [3]int{s.number(l.AttrMaxGroupX), s.number(l.AttrMaxGroupY), s.number(l.AttrMaxGroupZ)},
		MaxGroups:       [3]int{s.number(l.AttrMaxGroupsX), s.number(l.AttrMaxGroupsY), s.number(l.AttrMaxGroupsZ)},
		LocalMemorySize: max(local, s.number(l.AttrLocalMemoryOptIn)),
		RDMA:            rdma,
		Unsupported:     s.unsupported(rdma),
	}}
	d.recorderTurns = make(chan struct{}, maxRecorders)
	s.addDetails(&d.info)
	d.physical = s.physicalProperties(d.info.Unsupported)
	if s.err != nil {
		return nil, s.err
	}
	d.optIn = d.info.LocalMemorySize > local
	for _, c := range driver.CapabilityValues() {
		if d.info.Unsupported[c] == "" {
			d.info.Capabilities = append(d.info.Capabilities, c)
		}
	}
	return d, l.backend.Identify(handle, &d.info)
}

// whereIs returns " at " and the PCI address of a device that cannot be described, if the driver
// still knows it. The devices after that one move up, so its number alone would be ambiguous.
func (l *Library) whereIs(ordinal int32) string {
	handle, status := l.DeviceGet(l.rules.Anywhere, ordinal)
	if !status.OK() {
		return ""
	}
	s := survey{lib: l, device: handle}
	if address := s.text(l.DevicePCIAddress); s.err == nil {
		return " at " + strings.ToLower(address)
	}
	return ""
}
