package adapter

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/urgo-project/urgo/cmd/libur_adapter/internal/abi"
	"github.com/urgo-project/urgo/ur"
)

const (
	floats = abi.DeviceFPCapabilityFlagRoundToNearest | abi.DeviceFPCapabilityFlagRoundToZero | abi.DeviceFPCapabilityFlagRoundToInf |
		abi.DeviceFPCapabilityFlagInfNan | abi.DeviceFPCapabilityFlagDenorm | abi.DeviceFPCapabilityFlagFma
	orders = abi.MemoryOrderCapabilityFlagRelaxed | abi.MemoryOrderCapabilityFlagAcquire | abi.MemoryOrderCapabilityFlagRelease |
		abi.MemoryOrderCapabilityFlagAcqRel | abi.MemoryOrderCapabilityFlagSeqCst
	scopes = abi.MemoryScopeCapabilityFlagWorkItem | abi.MemoryScopeCapabilityFlagSubGroup | abi.MemoryScopeCapabilityFlagWorkGroup |
		abi.MemoryScopeCapabilityFlagDevice | abi.MemoryScopeCapabilityFlagSystem
	plainAccess = abi.DeviceUSMAccessCapabilityFlagAccess | abi.DeviceUSMAccessCapabilityFlagConcurrentAccess
	fullAccess  = plainAccess | abi.DeviceUSMAccessCapabilityFlagAtomicAccess | abi.DeviceUSMAccessCapabilityFlagAtomicConcurrentAccess
	updates     = abi.DeviceCommandBufferUpdateCapabilityFlagKernelArguments | abi.DeviceCommandBufferUpdateCapabilityFlagLocalWorkSize |
		abi.DeviceCommandBufferUpdateCapabilityFlagGlobalWorkSize | abi.DeviceCommandBufferUpdateCapabilityFlagGlobalWorkOffset |
		abi.DeviceCommandBufferUpdateCapabilityFlagKernelHandle | abi.DeviceCommandBufferUpdateCapabilityFlagEvents

	// alignment divides the address of every allocation.
	alignment = 256
)

// fixedProperties are the same on every GPU that DPC++ compiles for.
var fixedProperties = map[abi.DeviceInfo]any{
	abi.DeviceInfoType:                               abi.DeviceTypeGPU,
	abi.DeviceInfoMaxWorkItemDimensions:              3,
	abi.DeviceInfoSingleFPConfig:                     floats | abi.DeviceFPCapabilityFlagCorrectlyRoundedDivideSqrt,
	abi.DeviceInfoHalfFPConfig:                       floats,
	abi.DeviceInfoDoubleFPConfig:                     floats,
	abi.DeviceInfoAddressBits:                        64,
	abi.DeviceInfoMaxParameterSize:                   4096,
	abi.DeviceInfoMemBaseAddrAlign:                   alignment * 8,
	abi.DeviceInfoGlobalMemCacheType:                 abi.DeviceMemCacheTypeReadWriteCache,
	abi.DeviceInfoMaxConstantArgs:                    8,
	abi.DeviceInfoLocalMemType:                       abi.DeviceLocalMemTypeLocal,
	abi.DeviceInfoProfilingTimerResolution:           1000,
	abi.DeviceInfoExecutionCapabilities:              abi.DeviceExecCapabilityFlagKernel,
	abi.DeviceInfoBuiltInKernels:                     "",
	abi.DeviceInfoILVersion:                          "",
	abi.DeviceInfoProfile:                            profile,
	abi.DeviceInfoExtensions:                         "cl_khr_fp16 cl_khr_fp64",
	abi.DeviceInfoPrintfBufferSize:                   1 << 20,
	abi.DeviceInfoSupportedPartitions:                []int{},
	abi.DeviceInfoPartitionType:                      []int{},
	abi.DeviceInfoUSMHostSupport:                     plainAccess,
	abi.DeviceInfoUSMDeviceSupport:                   fullAccess,
	abi.DeviceInfoAtomicMemoryOrderCapabilities:      orders,
	abi.DeviceInfoAtomicFenceOrderCapabilities:       orders,
	abi.DeviceInfoAtomicMemoryScopeCapabilities:      scopes,
	abi.DeviceInfoAtomicFenceScopeCapabilities:       scopes,
	abi.DeviceInfoCommandBufferUpdateCapabilitiesExp: updates,
}

// ones are true, or 1.
var ones = []abi.DeviceInfo{
	abi.DeviceInfoEndianLittle, abi.DeviceInfoAvailable, abi.DeviceInfoCompilerAvailable, abi.DeviceInfoLinkerAvailable,
	abi.DeviceInfoPreferredInteropUserSync, abi.DeviceInfoAtomic64, abi.DeviceInfoMaxComputeQueueIndices,
	abi.DeviceInfoGlobalVariableSupport, abi.DeviceInfoUSMPoolSupport, abi.DeviceInfoUseNativeAssert,
	abi.DeviceInfoCommandBufferSupportExp, abi.DeviceInfoCommandBufferEventSupportExp, abi.DeviceInfoAsyncUSMAllocationsSupportExp,
	abi.DeviceInfoMultiDeviceCompileSupportExp, abi.DeviceInfoUSMContextMemcpySupportExp,
}

// unavailable are the optional properties that package ur does not give.
var unavailable = []abi.DeviceInfo{
	abi.DeviceInfoDeviceID, abi.DeviceInfoGPUEUCount, abi.DeviceInfoGPUEUSimdWidth, abi.DeviceInfoGPUEUSlices,
	abi.DeviceInfoGPUEUCountPerSubslice, abi.DeviceInfoGPUSubslicesPerSlice, abi.DeviceInfoGPUHwThreadsPerEU,
	abi.DeviceInfoIPVersion, abi.DeviceInfoComponentDevices, abi.DeviceInfoCompositeDevice,
	abi.DeviceInfoCurrentClockThrottleReasons, abi.DeviceInfoFanSpeed, abi.DeviceInfoMinPowerLimit, abi.DeviceInfoMaxPowerLimit,
	abi.DeviceInfoLuid, abi.DeviceInfoNodeMask,
}

func deviceGetInfo(d *device, property abi.DeviceInfo) (any, error) {
	if property == abi.DeviceInfoGlobalMemFree {
		return d.impl.AvailableMemory()
	}
	if value, ok := d.properties[property]; ok {
		return value, nil
	}
	switch {
	case property.ElementSize() == 0 || slices.Contains(unavailable, property):
		return nil, errUnavailable
	case slices.Contains(ones, property), abi.DeviceInfoPreferredVectorWidthChar <= property && property <= abi.DeviceInfoNativeVectorWidthHalf:
		return 1, nil
	}
	// The rest is the support for, and the limits of, what the adapter lacks: images above all.
	return 0, nil
}

func (d *device) describe() map[abi.DeviceInfo]any {
	i, has := &d.info, d.impl.Supports
	queues := abi.QueueFlagOutOfOrderExecModeEnable | only(has(ur.CapabilityEventTiming), abi.QueueFlagProfilingEnable)
	shared := has(ur.CapabilityUSMShared)
	sharedAccess := only(shared, fullAccess)
	if i.ExclusiveSharedAccess {
		sharedAccess &= abi.DeviceUSMAccessCapabilityFlagAccess
	}
	version, capability := d.version()
	cacheLine := 128
	if d.platform.backend.id == abi.BackendHIP {
		cacheLine = 64
	}
	var uuid any
	if i.UUID != (ur.UUID{}) {
		uuid = i.UUID[:]
	}
	properties := map[abi.DeviceInfo]any{
		abi.DeviceInfoPlatform:                           d.platform.handle(),
		abi.DeviceInfoReferenceCount:                     1,
		abi.DeviceInfoName:                               i.Name,
		abi.DeviceInfoVendor:                             i.Vendor,
		abi.DeviceInfoVendorID:                           only(!i.Simulated, d.platform.backend.vendorID),
		abi.DeviceInfoDriverVersion:                      d.platform.version(),
		abi.DeviceInfoVersion:                            version,
		abi.DeviceInfoBackendRuntimeVersion:              version,
		abi.DeviceInfoUUID:                               uuid,
		abi.DeviceInfoPCIAddress:                         ifKnown(i.PCIAddress),
		abi.DeviceInfoMaxComputeUnits:                    i.ComputeUnits,
		abi.DeviceInfoNumComputeUnits:                    i.ComputeUnits,
		abi.DeviceInfoMaxClockFrequency:                  i.ClockMHz,
		abi.DeviceInfoMaxWorkItemSizes:                   i.MaxGroupDims,
		abi.DeviceInfoMaxWorkGroupSize:                   i.MaxGroupSize,
		abi.DeviceInfoMaxWorkGroups3D:                    i.MaxGroups,
		abi.DeviceInfoMaxNumSubGroups:                    i.MaxGroupSize / i.SubGroupSize,
		abi.DeviceInfoSubGroupSizesIntel:                 i.SubGroupSize,
		abi.DeviceInfoMaxRegistersPerWorkGroup:           ifKnown(i.RegistersPerGroup),
		abi.DeviceInfoGlobalMemSize:                      i.MemorySize,
		abi.DeviceInfoMaxMemAllocSize:                    i.MemorySize,
		abi.DeviceInfoGlobalMemCacheSize:                 i.CacheSize,
		abi.DeviceInfoGlobalMemCachelineSize:             cacheLine,
		abi.DeviceInfoMaxConstantBufferSize:              i.ConstantMemorySize,
		abi.DeviceInfoLocalMemSize:                       i.LocalMemorySize,
		abi.DeviceInfoMemoryClockRate:                    ifKnown(i.MemoryClockMHz),
		abi.DeviceInfoMemoryBusWidth:                     ifKnown(i.MemoryBusWidth),
		abi.DeviceInfoMaxMemoryBandwidth:                 ifKnown(2 * i.MemoryClockMHz * 1e6 * i.MemoryBusWidth / 8), // two transfers a cycle
		abi.DeviceInfoErrorCorrectionSupport:             i.ECC,
		abi.DeviceInfoHostUnifiedMemory:                  i.Integrated,
		abi.DeviceInfoQueueProperties:                    queues,
		abi.DeviceInfoQueueOnHostProperties:              queues,
		abi.DeviceInfoUSMSingleSharedSupport:             sharedAccess,
		abi.DeviceInfoUSMCrossSharedSupport:              sharedAccess & plainAccess,
		abi.DeviceInfoKernelLaunchCapabilities:           abi.KernelLaunchPropertiesFlagWorkGroupMemory | only(has(ur.CapabilityCooperativeLaunch), abi.KernelLaunchPropertiesFlagCooperative),
		abi.DeviceInfoVirtualMemorySupport:               has(ur.CapabilityVirtualMemory),
		abi.DeviceInfoUSMP2PSupportExp:                   has(ur.CapabilityUSMP2P),
		abi.DeviceInfoTimestampRecordingSupportExp:       has(ur.CapabilityEventTiming),
		abi.DeviceInfoEnqueueNativeCommandSupportExp:     has(ur.CapabilityNativeHandles) && has(ur.CapabilityNativeCommands),
		abi.DeviceInfoCommandBufferSubgraphSupportExp:    has(ur.CapabilityNativeGraphs),
		abi.DeviceInfoSubGroupIndependentForwardProgress: capability >= 70,
		abi.DeviceInfoAsyncBarrier:                       capability >= 80 && !i.Simulated,
		abi.DeviceInfoBfloat16:                           capability >= 80,
		abi.DeviceInfoBfloat16ConversionsNative:          capability >= 80,
	}
	maps.Copy(properties, fixedProperties)
	return properties
}

// simulatedCapability is the compute capability whose PTX the simulator is tested with.
const simulatedCapability = 90

// version is spelled as SYCL expects, which takes the architecture from it. The compute
// capability is 0 for AMD.
func (d *device) version() (text string, capability int) {
	capability, err := strconv.Atoi(strings.TrimPrefix(d.info.Architecture, "sm_"))
	if d.info.Simulated {
		capability = simulatedCapability
	} else if err != nil {
		name, _, _ := strings.Cut(d.info.Architecture, ":")
		return name, 0
	}
	return fmt.Sprintf("%d.%d", capability/10, capability%10), capability
}

// only returns the value if the condition holds, and otherwise zero.
func only[T any](condition bool, value T) (result T) {
	if condition {
		return value
	}
	return result
}
