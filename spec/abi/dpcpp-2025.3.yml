# The C interface between the Unified Runtime loader of DPC++ 2025.3 and an adapter. docs/sycl-releases.md explains the keys.
release: "2025.3"
version: 0xc
loader_lacks: [urGetGlobalProcAddrTable]

# In the order of the loader's flat table. No header declares the reserved slot.
tables:
  - name: Adapter
    slots: [urAdapterGet, urAdapterRelease, urAdapterRetain, urAdapterGetLastError, urAdapterGetInfo,
      urAdapterSetLoggerCallback, urAdapterSetLoggerCallbackLevel]
  - name: Platform
    slots: [urPlatformGet, urPlatformGetInfo, urPlatformGetNativeHandle, urPlatformCreateWithNativeHandle,
      urPlatformGetApiVersion, urPlatformGetBackendOption]
  - name: Context
    slots: [urContextCreate, urContextRetain, urContextRelease, urContextGetInfo, urContextGetNativeHandle,
      urContextCreateWithNativeHandle, urContextSetExtendedDeleter]
  - name: Event
    slots: [urEventGetInfo, urEventGetProfilingInfo, urEventWait, urEventRetain, urEventRelease,
      urEventGetNativeHandle, urEventCreateWithNativeHandle, urEventSetCallback]
  - name: Program
    slots: [urProgramCreateWithIL, urProgramCreateWithBinary, urProgramBuild, urProgramCompile, urProgramLink,
      urProgramRetain, urProgramRelease, urProgramGetFunctionPointer, urProgramGetGlobalVariablePointer,
      urProgramGetInfo, urProgramGetBuildInfo, urProgramSetSpecializationConstants, urProgramGetNativeHandle,
      urProgramCreateWithNativeHandle]
  - name: ProgramExp
    slots: [urProgramBuildExp, urProgramCompileExp, urProgramLinkExp]
  - name: Kernel
    slots: [urKernelCreate, urKernelGetInfo, urKernelGetGroupInfo, urKernelGetSubGroupInfo, urKernelRetain,
      urKernelRelease, urKernelGetNativeHandle, urKernelCreateWithNativeHandle, urKernelGetSuggestedLocalWorkSize,
      urKernelSetArgValue, urKernelSetArgLocal, urKernelSetArgPointer, urKernelSetExecInfo, urKernelSetArgSampler,
      urKernelSetArgMemObj, urKernelSetSpecializationConstants, urKernelSuggestMaxCooperativeGroupCount]
  - name: Queue
    slots: [urQueueGetInfo, urQueueCreate, urQueueRetain, urQueueRelease, urQueueGetNativeHandle,
      urQueueCreateWithNativeHandle, urQueueFinish, urQueueFlush]
  - name: Sampler
    slots: [urSamplerCreate, urSamplerRetain, urSamplerRelease, urSamplerGetInfo, urSamplerGetNativeHandle,
      urSamplerCreateWithNativeHandle]
  - name: Mem
    slots: [urMemImageCreate, urMemBufferCreate, urMemRetain, urMemRelease, urMemBufferPartition,
      urMemGetNativeHandle, urMemBufferCreateWithNativeHandle, urMemImageCreateWithNativeHandle, urMemGetInfo,
      urMemImageGetInfo]
  - name: PhysicalMem
    slots: [urPhysicalMemCreate, urPhysicalMemRetain, urPhysicalMemRelease, urPhysicalMemGetInfo]
  - name: Enqueue
    slots: [urEnqueueKernelLaunch, urEnqueueEventsWait, urEnqueueEventsWaitWithBarrier, urEnqueueMemBufferRead,
      urEnqueueMemBufferWrite, urEnqueueMemBufferReadRect, urEnqueueMemBufferWriteRect, urEnqueueMemBufferCopy,
      urEnqueueMemBufferCopyRect, urEnqueueMemBufferFill, urEnqueueMemImageRead, urEnqueueMemImageWrite,
      urEnqueueMemImageCopy, urEnqueueMemBufferMap, urEnqueueMemUnmap, urEnqueueUSMFill, urEnqueueUSMMemcpy,
      urEnqueueUSMPrefetch, urEnqueueUSMAdvise, urEnqueueUSMFill2D, urEnqueueUSMMemcpy2D,
      urEnqueueDeviceGlobalVariableWrite, urEnqueueDeviceGlobalVariableRead, urEnqueueReadHostPipe,
      urEnqueueWriteHostPipe, urEnqueueEventsWaitWithBarrierExt]
  - name: EnqueueExp
    slots: [urEnqueueUSMDeviceAllocExp, urEnqueueUSMSharedAllocExp, urEnqueueUSMHostAllocExp, urEnqueueUSMFreeExp,
      urEnqueueCommandBufferExp, urEnqueueTimestampRecordingExp, reserved, urEnqueueNativeCommandExp]
  - name: USM
    slots: [urUSMHostAlloc, urUSMDeviceAlloc, urUSMSharedAlloc, urUSMFree, urUSMGetMemAllocInfo, urUSMPoolCreate,
      urUSMPoolRetain, urUSMPoolRelease, urUSMPoolGetInfo]
  - name: USMExp
    slots: [urUSMPoolCreateExp, urUSMPoolDestroyExp, urUSMPoolGetDefaultDevicePoolExp, urUSMPoolGetInfoExp,
      urUSMPoolSetInfoExp, urUSMPoolSetDevicePoolExp, urUSMPoolGetDevicePoolExp, urUSMPoolTrimToExp,
      urUSMPitchedAllocExp, urUSMContextMemcpyExp, urUSMImportExp, urUSMReleaseExp]
  - name: BindlessImagesExp
    slots: [urBindlessImagesUnsampledImageHandleDestroyExp, urBindlessImagesSampledImageHandleDestroyExp,
      urBindlessImagesImageAllocateExp, urBindlessImagesImageFreeExp, urBindlessImagesUnsampledImageCreateExp,
      urBindlessImagesSampledImageCreateExp, urBindlessImagesImageCopyExp, urBindlessImagesImageGetInfoExp,
      urBindlessImagesGetImageMemoryHandleTypeSupportExp, urBindlessImagesGetImageUnsampledHandleSupportExp,
      urBindlessImagesGetImageSampledHandleSupportExp, urBindlessImagesMipmapGetLevelExp,
      urBindlessImagesMipmapFreeExp, urBindlessImagesImportExternalMemoryExp, urBindlessImagesMapExternalArrayExp,
      urBindlessImagesMapExternalLinearMemoryExp, urBindlessImagesReleaseExternalMemoryExp,
      urBindlessImagesFreeMappedLinearMemoryExp, urBindlessImagesSupportsImportingHandleTypeExp,
      urBindlessImagesImportExternalSemaphoreExp, urBindlessImagesReleaseExternalSemaphoreExp,
      urBindlessImagesWaitExternalSemaphoreExp, urBindlessImagesSignalExternalSemaphoreExp]
  - name: CommandBufferExp
    slots: [urCommandBufferCreateExp, urCommandBufferRetainExp, urCommandBufferReleaseExp,
      urCommandBufferFinalizeExp, urCommandBufferAppendKernelLaunchExp, urCommandBufferAppendUSMMemcpyExp,
      urCommandBufferAppendUSMFillExp, urCommandBufferAppendMemBufferCopyExp,
      urCommandBufferAppendMemBufferWriteExp, urCommandBufferAppendMemBufferReadExp,
      urCommandBufferAppendMemBufferCopyRectExp, urCommandBufferAppendMemBufferWriteRectExp,
      urCommandBufferAppendMemBufferReadRectExp, urCommandBufferAppendMemBufferFillExp,
      urCommandBufferAppendUSMPrefetchExp, urCommandBufferAppendUSMAdviseExp, urCommandBufferAppendNativeCommandExp,
      urCommandBufferUpdateKernelLaunchExp, urCommandBufferUpdateSignalEventExp, urCommandBufferUpdateWaitEventsExp,
      urCommandBufferGetInfoExp, urCommandBufferGetNativeHandleExp]
  - name: MemoryExportExp
    slots: [urMemoryExportAllocExportableMemoryExp, urMemoryExportFreeExportableMemoryExp,
      urMemoryExportExportMemoryHandleExp]
  - name: UsmP2PExp
    slots: [urUsmP2PEnablePeerAccessExp, urUsmP2PDisablePeerAccessExp, urUsmP2PPeerAccessGetInfoExp]
  - name: VirtualMem
    slots: [urVirtualMemGranularityGetInfo, urVirtualMemReserve, urVirtualMemFree, urVirtualMemMap,
      urVirtualMemUnmap, urVirtualMemSetAccess, urVirtualMemGetInfo]
  - name: Device
    slots: [urDeviceGet, urDeviceGetInfo, urDeviceRetain, urDeviceRelease, urDevicePartition, urDeviceSelectBinary,
      urDeviceGetNativeHandle, urDeviceCreateWithNativeHandle, urDeviceGetGlobalTimestamps]

# Images, samplers, pipes and exportable memory.
unsupported: [urKernelSetArgSampler, urSamplerCreate, urSamplerRetain, urSamplerRelease, urSamplerGetInfo,
  urSamplerGetNativeHandle, urSamplerCreateWithNativeHandle, urMemImageCreate, urMemImageCreateWithNativeHandle,
  urMemImageGetInfo, urEnqueueMemImageRead, urEnqueueMemImageWrite, urEnqueueMemImageCopy, urEnqueueReadHostPipe,
  urEnqueueWriteHostPipe, urBindlessImagesUnsampledImageHandleDestroyExp,
  urBindlessImagesSampledImageHandleDestroyExp, urBindlessImagesImageAllocateExp, urBindlessImagesImageFreeExp,
  urBindlessImagesUnsampledImageCreateExp, urBindlessImagesSampledImageCreateExp, urBindlessImagesImageCopyExp,
  urBindlessImagesImageGetInfoExp, urBindlessImagesGetImageMemoryHandleTypeSupportExp,
  urBindlessImagesGetImageUnsampledHandleSupportExp, urBindlessImagesGetImageSampledHandleSupportExp,
  urBindlessImagesMipmapGetLevelExp, urBindlessImagesMipmapFreeExp, urBindlessImagesImportExternalMemoryExp,
  urBindlessImagesMapExternalArrayExp, urBindlessImagesMapExternalLinearMemoryExp,
  urBindlessImagesReleaseExternalMemoryExp, urBindlessImagesFreeMappedLinearMemoryExp,
  urBindlessImagesSupportsImportingHandleTypeExp, urBindlessImagesImportExternalSemaphoreExp,
  urBindlessImagesReleaseExternalSemaphoreExp, urBindlessImagesWaitExternalSemaphoreExp,
  urBindlessImagesSignalExternalSemaphoreExp, urMemoryExportAllocExportableMemoryExp,
  urMemoryExportFreeExportableMemoryExp, urMemoryExportExportMemoryHandleExp]

handles:
  - {name: ur_adapter_handle_t, go: adapter, invalid: INVALID_VALUE}
  - {name: ur_platform_handle_t, go: platform, invalid: INVALID_PLATFORM}
  - {name: ur_device_handle_t, go: device, invalid: INVALID_DEVICE}
  - {name: ur_context_handle_t, go: context, invalid: INVALID_CONTEXT}
  - {name: ur_queue_handle_t, go: queue, invalid: INVALID_QUEUE}
  - {name: ur_event_handle_t, go: event, invalid: INVALID_EVENT}
  - {name: ur_program_handle_t, go: program, invalid: INVALID_PROGRAM}
  - {name: ur_kernel_handle_t, go: kernel, invalid: INVALID_KERNEL}
  - {name: ur_mem_handle_t, go: buffer, invalid: INVALID_MEM_OBJECT}
  - {name: ur_physical_mem_handle_t, go: physicalMemory, invalid: INVALID_MEM_OBJECT}
  - {name: ur_usm_pool_handle_t, go: pool, invalid: INVALID_VALUE}
  - {name: ur_exp_command_buffer_handle_t, go: commandBuffer, invalid: INVALID_COMMAND_BUFFER_EXP}
  - {name: ur_exp_command_buffer_command_handle_t, go: command, invalid: INVALID_COMMAND_BUFFER_COMMAND_HANDLE_EXP}

aliases:
  - {name: ur_bool_t, type: uint8_t}
  - {name: ur_native_handle_t, type: uintptr_t}
  - {name: ur_exp_command_buffer_sync_point_t, type: uint32_t}
  - {name: ur_logger_callback_t, type: uintptr_t, callback: true, takes: [ur_logger_level_t, const char *, void *]}
  - {name: ur_context_extended_deleter_t, type: uintptr_t, callback: true, takes: [void *]}
  - {name: ur_event_callback_t, type: uintptr_t, callback: true, takes: [ur_event_handle_t, ur_execution_info_t, void *]}
  - {name: ur_exp_command_buffer_native_command_function_t, type: uintptr_t, callback: true, takes: [void *]}
  - {name: ur_exp_enqueue_native_command_function_t, type: uintptr_t, callback: true, takes: [ur_queue_handle_t, void *]}

enums:
  - name: ur_structure_type_t
    prefix: UR_STRUCTURE_TYPE_
    partial: true
    values:
      - {name: QUEUE_PROPERTIES, value: 14}
      - {name: USM_POOL_LIMITS_DESC, value: 11}
      - {name: USM_POOL_BUFFER_DESC, value: 36}
      - {name: PHYSICAL_MEM_PROPERTIES, value: 37}
      - {name: EXP_COMMAND_BUFFER_DESC, value: 0x1000}
  - name: ur_result_t
    prefix: UR_RESULT_ERROR_
    values:
      - {name: INVALID_OPERATION, value: 1}
      - {name: INVALID_QUEUE_PROPERTIES, value: 2}
      - {name: INVALID_QUEUE, value: 3}
      - {name: INVALID_VALUE, value: 4}
      - {name: INVALID_CONTEXT, value: 5}
      - {name: INVALID_PLATFORM, value: 6}
      - {name: INVALID_BINARY, value: 7}
      - {name: INVALID_PROGRAM, value: 8}
      - {name: INVALID_SAMPLER, value: 9}
      - {name: INVALID_BUFFER_SIZE, value: 10}
      - {name: INVALID_MEM_OBJECT, value: 11}
      - {name: INVALID_EVENT, value: 12}
      - {name: INVALID_EVENT_WAIT_LIST, value: 13}
      - {name: MISALIGNED_SUB_BUFFER_OFFSET, value: 14}
      - {name: INVALID_WORK_GROUP_SIZE, value: 15}
      - {name: COMPILER_NOT_AVAILABLE, value: 16}
      - {name: PROFILING_INFO_NOT_AVAILABLE, value: 17}
      - {name: DEVICE_NOT_FOUND, value: 18}
      - {name: INVALID_DEVICE, value: 19}
      - {name: DEVICE_LOST, value: 20}
      - {name: DEVICE_REQUIRES_RESET, value: 21}
      - {name: DEVICE_IN_LOW_POWER_STATE, value: 22}
      - {name: DEVICE_PARTITION_FAILED, value: 23}
      - {name: INVALID_DEVICE_PARTITION_COUNT, value: 24}
      - {name: INVALID_WORK_ITEM_SIZE, value: 25}
      - {name: INVALID_WORK_DIMENSION, value: 26}
      - {name: INVALID_KERNEL_ARGS, value: 27}
      - {name: INVALID_KERNEL, value: 28}
      - {name: INVALID_KERNEL_NAME, value: 29}
      - {name: INVALID_KERNEL_ARGUMENT_INDEX, value: 30}
      - {name: INVALID_KERNEL_ARGUMENT_SIZE, value: 31}
      - {name: INVALID_KERNEL_ATTRIBUTE_VALUE, value: 32}
      - {name: INVALID_IMAGE_SIZE, value: 33}
      - {name: INVALID_IMAGE_FORMAT_DESCRIPTOR, value: 34}
      - {name: MEM_OBJECT_ALLOCATION_FAILURE, value: 35}
      - {name: INVALID_PROGRAM_EXECUTABLE, value: 36}
      - {name: UNINITIALIZED, value: 37}
      - {name: OUT_OF_HOST_MEMORY, value: 38}
      - {name: OUT_OF_DEVICE_MEMORY, value: 39}
      - {name: OUT_OF_RESOURCES, value: 40}
      - {name: PROGRAM_BUILD_FAILURE, value: 41}
      - {name: PROGRAM_LINK_FAILURE, value: 42}
      - {name: UNSUPPORTED_VERSION, value: 43}
      - {name: UNSUPPORTED_FEATURE, value: 44}
      - {name: INVALID_ARGUMENT, value: 45}
      - {name: INVALID_NULL_HANDLE, value: 46}
      - {name: HANDLE_OBJECT_IN_USE, value: 47}
      - {name: INVALID_NULL_POINTER, value: 48}
      - {name: INVALID_SIZE, value: 49}
      - {name: UNSUPPORTED_SIZE, value: 50}
      - {name: UNSUPPORTED_ALIGNMENT, value: 51}
      - {name: INVALID_SYNCHRONIZATION_OBJECT, value: 52}
      - {name: INVALID_ENUMERATION, value: 53}
      - {name: UNSUPPORTED_ENUMERATION, value: 54}
      - {name: UNSUPPORTED_IMAGE_FORMAT, value: 55}
      - {name: INVALID_NATIVE_BINARY, value: 56}
      - {name: INVALID_GLOBAL_NAME, value: 57}
      - {name: FUNCTION_ADDRESS_NOT_AVAILABLE, value: 58}
      - {name: INVALID_GROUP_SIZE_DIMENSION, value: 59}
      - {name: INVALID_GLOBAL_WIDTH_DIMENSION, value: 60}
      - {name: PROGRAM_UNLINKED, value: 61}
      - {name: OVERLAPPING_REGIONS, value: 62}
      - {name: INVALID_HOST_PTR, value: 63}
      - {name: INVALID_USM_SIZE, value: 64}
      - {name: OBJECT_ALLOCATION_FAILURE, value: 65}
      - {name: ADAPTER_SPECIFIC, value: 66}
      - {name: LAYER_NOT_PRESENT, value: 67}
      - {name: IN_EVENT_LIST_EXEC_STATUS, value: 68}
      - {name: DEVICE_NOT_AVAILABLE, value: 69}
      - {name: INVALID_SPEC_ID, value: 70}
      - {name: INVALID_COMMAND_BUFFER_EXP, value: 0x1000}
      - {name: INVALID_COMMAND_BUFFER_SYNC_POINT_EXP, value: 0x1001}
      - {name: INVALID_COMMAND_BUFFER_SYNC_POINT_WAIT_LIST_EXP, value: 0x1002}
      - {name: INVALID_COMMAND_BUFFER_COMMAND_HANDLE_EXP, value: 0x1003}
      - {name: UNKNOWN, value: 0x7ffffffe}
  - name: ur_backend_t
    prefix: UR_BACKEND_
    values:
      - {name: UNKNOWN, value: 0}
      - {name: LEVEL_ZERO, value: 1}
      - {name: OPENCL, value: 2}
      - {name: CUDA, value: 3}
      - {name: HIP, value: 4}
      - {name: NATIVE_CPU, value: 5}
      - {name: OFFLOAD, value: 256}
  - name: ur_adapter_info_t
    prefix: UR_ADAPTER_INFO_
    values:
      - {name: BACKEND, value: 0, type: ur_backend_t}
      - {name: REFERENCE_COUNT, value: 1, type: uint32_t}
      - {name: VERSION, value: 2, type: uint32_t}
  - name: ur_logger_level_t
    prefix: UR_LOGGER_LEVEL_
    values:
      - {name: DEBUG, value: 0}
      - {name: INFO, value: 1}
      - {name: WARN, value: 2}
      - {name: ERROR, value: 3}
      - {name: QUIET, value: 4}
  - name: ur_platform_info_t
    prefix: UR_PLATFORM_INFO_
    values:
      - {name: NAME, value: 1, type: char}
      - {name: VENDOR_NAME, value: 2, type: char}
      - {name: VERSION, value: 3, type: char}
      - {name: EXTENSIONS, value: 4, type: char}
      - {name: PROFILE, value: 5, type: char}
      - {name: BACKEND, value: 6, type: ur_backend_t}
      - {name: ADAPTER, value: 7, type: ur_adapter_handle_t}
  - {name: ur_api_version_t, prefix: UR_API_VERSION_, partial: true, values: [{name: "0_12", value: 12}]}
  - name: ur_device_type_t
    prefix: UR_DEVICE_TYPE_
    values:
      - {name: DEFAULT, value: 1}
      - {name: ALL, value: 2}
      - {name: GPU, value: 3}
      - {name: CPU, value: 4}
      - {name: FPGA, value: 5}
      - {name: MCA, value: 6}
      - {name: VPU, value: 7}
  - name: ur_device_info_t
    prefix: UR_DEVICE_INFO_
    values:
      - {name: TYPE, value: 0, type: ur_device_type_t}
      - {name: VENDOR_ID, value: 1, type: uint32_t}
      - {name: DEVICE_ID, value: 2, type: uint32_t}
      - {name: MAX_COMPUTE_UNITS, value: 3, type: uint32_t}
      - {name: MAX_WORK_ITEM_DIMENSIONS, value: 4, type: uint32_t}
      - {name: MAX_WORK_ITEM_SIZES, value: 5, type: size_t}
      - {name: MAX_WORK_GROUP_SIZE, value: 6, type: size_t}
      - {name: SINGLE_FP_CONFIG, value: 7, type: ur_device_fp_capability_flags_t}
      - {name: HALF_FP_CONFIG, value: 8, type: ur_device_fp_capability_flags_t}
      - {name: DOUBLE_FP_CONFIG, value: 9, type: ur_device_fp_capability_flags_t}
      - {name: QUEUE_PROPERTIES, value: 10, type: ur_queue_flags_t}
      - {name: PREFERRED_VECTOR_WIDTH_CHAR, value: 11, type: uint32_t}
      - {name: PREFERRED_VECTOR_WIDTH_SHORT, value: 12, type: uint32_t}
      - {name: PREFERRED_VECTOR_WIDTH_INT, value: 13, type: uint32_t}
      - {name: PREFERRED_VECTOR_WIDTH_LONG, value: 14, type: uint32_t}
      - {name: PREFERRED_VECTOR_WIDTH_FLOAT, value: 15, type: uint32_t}
      - {name: PREFERRED_VECTOR_WIDTH_DOUBLE, value: 16, type: uint32_t}
      - {name: PREFERRED_VECTOR_WIDTH_HALF, value: 17, type: uint32_t}
      - {name: NATIVE_VECTOR_WIDTH_CHAR, value: 18, type: uint32_t}
      - {name: NATIVE_VECTOR_WIDTH_SHORT, value: 19, type: uint32_t}
      - {name: NATIVE_VECTOR_WIDTH_INT, value: 20, type: uint32_t}
      - {name: NATIVE_VECTOR_WIDTH_LONG, value: 21, type: uint32_t}
      - {name: NATIVE_VECTOR_WIDTH_FLOAT, value: 22, type: uint32_t}
      - {name: NATIVE_VECTOR_WIDTH_DOUBLE, value: 23, type: uint32_t}
      - {name: NATIVE_VECTOR_WIDTH_HALF, value: 24, type: uint32_t}
      - {name: MAX_CLOCK_FREQUENCY, value: 25, type: uint32_t}
      - {name: MEMORY_CLOCK_RATE, value: 26, type: uint32_t}
      - {name: ADDRESS_BITS, value: 27, type: uint32_t}
      - {name: MAX_MEM_ALLOC_SIZE, value: 28, type: uint64_t}
      - {name: IMAGE_SUPPORT, value: 29, type: ur_bool_t}
      - {name: MAX_READ_IMAGE_ARGS, value: 30, type: uint32_t}
      - {name: MAX_WRITE_IMAGE_ARGS, value: 31, type: uint32_t}
      - {name: MAX_READ_WRITE_IMAGE_ARGS, value: 32, type: uint32_t}
      - {name: IMAGE2D_MAX_WIDTH, value: 33, type: size_t}
      - {name: IMAGE2D_MAX_HEIGHT, value: 34, type: size_t}
      - {name: IMAGE3D_MAX_WIDTH, value: 35, type: size_t}
      - {name: IMAGE3D_MAX_HEIGHT, value: 36, type: size_t}
      - {name: IMAGE3D_MAX_DEPTH, value: 37, type: size_t}
      - {name: IMAGE_MAX_BUFFER_SIZE, value: 38, type: size_t}
      - {name: IMAGE_MAX_ARRAY_SIZE, value: 39, type: size_t}
      - {name: MAX_SAMPLERS, value: 40, type: uint32_t}
      - {name: MAX_PARAMETER_SIZE, value: 41, type: size_t}
      - {name: MEM_BASE_ADDR_ALIGN, value: 42, type: uint32_t}
      - {name: GLOBAL_MEM_CACHE_TYPE, value: 43, type: ur_device_mem_cache_type_t}
      - {name: GLOBAL_MEM_CACHELINE_SIZE, value: 44, type: uint32_t}
      - {name: GLOBAL_MEM_CACHE_SIZE, value: 45, type: uint64_t}
      - {name: GLOBAL_MEM_SIZE, value: 46, type: uint64_t}
      - {name: GLOBAL_MEM_FREE, value: 47, type: uint64_t}
      - {name: MAX_CONSTANT_BUFFER_SIZE, value: 48, type: uint64_t}
      - {name: MAX_CONSTANT_ARGS, value: 49, type: uint32_t}
      - {name: LOCAL_MEM_TYPE, value: 50, type: ur_device_local_mem_type_t}
      - {name: LOCAL_MEM_SIZE, value: 51, type: uint64_t}
      - {name: ERROR_CORRECTION_SUPPORT, value: 52, type: ur_bool_t}
      - {name: HOST_UNIFIED_MEMORY, value: 53, type: ur_bool_t}
      - {name: PROFILING_TIMER_RESOLUTION, value: 54, type: size_t}
      - {name: ENDIAN_LITTLE, value: 55, type: ur_bool_t}
      - {name: AVAILABLE, value: 56, type: ur_bool_t}
      - {name: COMPILER_AVAILABLE, value: 57, type: ur_bool_t}
      - {name: LINKER_AVAILABLE, value: 58, type: ur_bool_t}
      - {name: EXECUTION_CAPABILITIES, value: 59, type: ur_device_exec_capability_flags_t}
      - {name: QUEUE_ON_DEVICE_PROPERTIES, value: 60, type: ur_queue_flags_t}
      - {name: QUEUE_ON_HOST_PROPERTIES, value: 61, type: ur_queue_flags_t}
      - {name: BUILT_IN_KERNELS, value: 62, type: char}
      - {name: PLATFORM, value: 63, type: ur_platform_handle_t}
      - {name: REFERENCE_COUNT, value: 64, type: uint32_t}
      - {name: IL_VERSION, value: 65, type: char}
      - {name: NAME, value: 66, type: char}
      - {name: VENDOR, value: 67, type: char}
      - {name: DRIVER_VERSION, value: 68, type: char}
      - {name: PROFILE, value: 69, type: char}
      - {name: VERSION, value: 70, type: char}
      - {name: BACKEND_RUNTIME_VERSION, value: 71, type: char}
      - {name: EXTENSIONS, value: 72, type: char}
      - {name: PRINTF_BUFFER_SIZE, value: 73, type: size_t}
      - {name: PREFERRED_INTEROP_USER_SYNC, value: 74, type: ur_bool_t}
      - {name: PARENT_DEVICE, value: 75, type: ur_device_handle_t}
      - {name: SUPPORTED_PARTITIONS, value: 76, type: uint32_t}
      - {name: PARTITION_MAX_SUB_DEVICES, value: 77, type: uint32_t}
      - {name: PARTITION_AFFINITY_DOMAIN, value: 78, type: uint32_t}
      - {name: PARTITION_TYPE, value: 79, type: uint64_t, documented: ur_device_partition_property_t}
      - {name: MAX_NUM_SUB_GROUPS, value: 80, type: uint32_t}
      - {name: SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, value: 81, type: ur_bool_t}
      - {name: SUB_GROUP_SIZES_INTEL, value: 82, type: uint32_t}
      - {name: USM_HOST_SUPPORT, value: 83, type: ur_device_usm_access_capability_flags_t}
      - {name: USM_DEVICE_SUPPORT, value: 84, type: ur_device_usm_access_capability_flags_t}
      - {name: USM_SINGLE_SHARED_SUPPORT, value: 85, type: ur_device_usm_access_capability_flags_t}
      - {name: USM_CROSS_SHARED_SUPPORT, value: 86, type: ur_device_usm_access_capability_flags_t}
      - {name: USM_SYSTEM_SHARED_SUPPORT, value: 87, type: ur_device_usm_access_capability_flags_t}
      - {name: UUID, value: 88, type: uint8_t}
      - {name: PCI_ADDRESS, value: 89, type: char}
      - {name: GPU_EU_COUNT, value: 90, type: uint32_t}
      - {name: GPU_EU_SIMD_WIDTH, value: 91, type: uint32_t}
      - {name: GPU_EU_SLICES, value: 92, type: uint32_t}
      - {name: GPU_EU_COUNT_PER_SUBSLICE, value: 93, type: uint32_t}
      - {name: GPU_SUBSLICES_PER_SLICE, value: 94, type: uint32_t}
      - {name: GPU_HW_THREADS_PER_EU, value: 95, type: uint32_t}
      - {name: MAX_MEMORY_BANDWIDTH, value: 96, type: uint64_t}
      - {name: IMAGE_SRGB, value: 97, type: ur_bool_t}
      - {name: BUILD_ON_SUBDEVICE, value: 98, type: ur_bool_t}
      - {name: ATOMIC_64, value: 99, type: ur_bool_t}
      - {name: ATOMIC_MEMORY_ORDER_CAPABILITIES, value: 100, type: ur_memory_order_capability_flags_t}
      - {name: ATOMIC_MEMORY_SCOPE_CAPABILITIES, value: 101, type: ur_memory_scope_capability_flags_t}
      - {name: ATOMIC_FENCE_ORDER_CAPABILITIES, value: 102, type: ur_memory_order_capability_flags_t}
      - {name: ATOMIC_FENCE_SCOPE_CAPABILITIES, value: 103, type: ur_memory_scope_capability_flags_t}
      - {name: BFLOAT16, value: 104, type: ur_bool_t}
      - {name: MAX_COMPUTE_QUEUE_INDICES, value: 105, type: uint32_t}
      - {name: KERNEL_SET_SPECIALIZATION_CONSTANTS, value: 106, type: ur_bool_t}
      - {name: MEMORY_BUS_WIDTH, value: 107, type: uint32_t}
      - {name: MAX_WORK_GROUPS_3D, value: 108, type: size_t}
      - {name: ASYNC_BARRIER, value: 109, type: ur_bool_t}
      - {name: MEM_CHANNEL_SUPPORT, value: 110, type: ur_bool_t}
      - {name: HOST_PIPE_READ_WRITE_SUPPORT, value: 111, type: ur_bool_t}
      - {name: MAX_REGISTERS_PER_WORK_GROUP, value: 112, type: uint32_t}
      - {name: IP_VERSION, value: 113, type: uint32_t}
      - {name: VIRTUAL_MEMORY_SUPPORT, value: 114, type: ur_bool_t}
      - {name: ESIMD_SUPPORT, value: 115, type: ur_bool_t}
      - {name: COMPONENT_DEVICES, value: 116, type: ur_device_handle_t}
      - {name: COMPOSITE_DEVICE, value: 117, type: ur_device_handle_t}
      - {name: GLOBAL_VARIABLE_SUPPORT, value: 118, type: ur_bool_t}
      - {name: USM_POOL_SUPPORT, value: 119, type: ur_bool_t}
      - {name: NUM_COMPUTE_UNITS, value: 120, type: uint32_t}
      - {name: PROGRAM_SET_SPECIALIZATION_CONSTANTS, value: 121, type: ur_bool_t}
      - {name: USE_NATIVE_ASSERT, value: 122, type: ur_bool_t}
      - {name: CURRENT_CLOCK_THROTTLE_REASONS, value: 123, type: uint32_t}
      - {name: FAN_SPEED, value: 124, type: int32_t}
      - {name: MIN_POWER_LIMIT, value: 125, type: int32_t}
      - {name: MAX_POWER_LIMIT, value: 126, type: int32_t}
      - {name: BFLOAT16_CONVERSIONS_NATIVE, value: 127, type: ur_bool_t}
      - {name: KERNEL_LAUNCH_CAPABILITIES, value: 128, type: ur_kernel_launch_properties_flags_t}
      - {name: LUID, value: 129, type: uint8_t}
      - {name: NODE_MASK, value: 130, type: uint32_t}
      - {name: COMMAND_BUFFER_SUPPORT_EXP, value: 0x1000, type: ur_bool_t}
      - {name: COMMAND_BUFFER_UPDATE_CAPABILITIES_EXP, value: 0x1001, type: ur_device_command_buffer_update_capability_flags_t}
      - {name: COMMAND_BUFFER_EVENT_SUPPORT_EXP, value: 0x1002, type: ur_bool_t}
      - {name: COMMAND_BUFFER_SUBGRAPH_SUPPORT_EXP, value: 0x1003, type: ur_bool_t}
      - {name: BINDLESS_IMAGES_SUPPORT_EXP, value: 0x2000, type: ur_bool_t}
      - {name: BINDLESS_IMAGES_SHARED_USM_SUPPORT_EXP, value: 0x2001, type: ur_bool_t}
      - {name: BINDLESS_IMAGES_1D_USM_SUPPORT_EXP, value: 0x2002, type: ur_bool_t}
      - {name: BINDLESS_IMAGES_2D_USM_SUPPORT_EXP, value: 0x2003, type: ur_bool_t}
      - {name: IMAGE_PITCH_ALIGN_EXP, value: 0x2004, type: uint32_t}
      - {name: MAX_IMAGE_LINEAR_WIDTH_EXP, value: 0x2005, type: size_t}
      - {name: MAX_IMAGE_LINEAR_HEIGHT_EXP, value: 0x2006, type: size_t}
      - {name: MAX_IMAGE_LINEAR_PITCH_EXP, value: 0x2007, type: size_t}
      - {name: MIPMAP_SUPPORT_EXP, value: 0x2008, type: ur_bool_t}
      - {name: MIPMAP_ANISOTROPY_SUPPORT_EXP, value: 0x2009, type: ur_bool_t}
      - {name: MIPMAP_MAX_ANISOTROPY_EXP, value: 0x200a, type: uint32_t}
      - {name: MIPMAP_LEVEL_REFERENCE_SUPPORT_EXP, value: 0x200b, type: ur_bool_t}
      - {name: EXTERNAL_MEMORY_IMPORT_SUPPORT_EXP, value: 0x200c, type: ur_bool_t}
      - {name: EXTERNAL_SEMAPHORE_IMPORT_SUPPORT_EXP, value: 0x200e, type: ur_bool_t}
      - {name: CUBEMAP_SUPPORT_EXP, value: 0x2010, type: ur_bool_t}
      - {name: CUBEMAP_SEAMLESS_FILTERING_SUPPORT_EXP, value: 0x2011, type: ur_bool_t}
      - {name: BINDLESS_SAMPLED_IMAGE_FETCH_1D_USM_SUPPORT_EXP, value: 0x2012, type: ur_bool_t}
      - {name: BINDLESS_SAMPLED_IMAGE_FETCH_1D_SUPPORT_EXP, value: 0x2013, type: ur_bool_t}
      - {name: BINDLESS_SAMPLED_IMAGE_FETCH_2D_USM_SUPPORT_EXP, value: 0x2014, type: ur_bool_t}
      - {name: BINDLESS_SAMPLED_IMAGE_FETCH_2D_SUPPORT_EXP, value: 0x2015, type: ur_bool_t}
      - {name: BINDLESS_SAMPLED_IMAGE_FETCH_3D_SUPPORT_EXP, value: 0x2017, type: ur_bool_t}
      - {name: TIMESTAMP_RECORDING_SUPPORT_EXP, value: 0x2018, type: ur_bool_t}
      - {name: IMAGE_ARRAY_SUPPORT_EXP, value: 0x2019, type: ur_bool_t}
      - {name: BINDLESS_UNIQUE_ADDRESSING_PER_DIM_SUPPORT_EXP, value: 0x201a, type: ur_bool_t}
      - {name: BINDLESS_SAMPLE_1D_USM_SUPPORT_EXP, value: 0x201b, type: ur_bool_t}
      - {name: BINDLESS_SAMPLE_2D_USM_SUPPORT_EXP, value: 0x201c, type: ur_bool_t}
      - {name: BINDLESS_IMAGES_GATHER_SUPPORT_EXP, value: 0x201d, type: ur_bool_t}
      - {name: ENQUEUE_NATIVE_COMMAND_SUPPORT_EXP, value: 0x2020, type: ur_bool_t}
      - {name: LOW_POWER_EVENTS_SUPPORT_EXP, value: 0x2021, type: ur_bool_t}
      - {name: 2D_BLOCK_ARRAY_CAPABILITIES_EXP, value: 0x2022, type: uint32_t}
      - {name: ASYNC_USM_ALLOCATIONS_SUPPORT_EXP, value: 0x2050, type: ur_bool_t}
      - {name: USM_P2P_SUPPORT_EXP, value: 0x4000, type: ur_bool_t}
      - {name: MULTI_DEVICE_COMPILE_SUPPORT_EXP, value: 0x6000, type: ur_bool_t}
      - {name: USM_CONTEXT_MEMCPY_SUPPORT_EXP, value: 0x7000, type: ur_bool_t}
      - {name: MEMORY_EXPORT_EXPORTABLE_DEVICE_MEM_EXP, value: 0x8000, type: ur_bool_t}
  - name: ur_device_fp_capability_flag_t
    prefix: UR_DEVICE_FP_CAPABILITY_FLAG_
    flags: ur_device_fp_capability_flags_t
    values:
      - {name: CORRECTLY_ROUNDED_DIVIDE_SQRT, value: 0x1}
      - {name: ROUND_TO_NEAREST, value: 0x2}
      - {name: ROUND_TO_ZERO, value: 0x4}
      - {name: ROUND_TO_INF, value: 0x8}
      - {name: INF_NAN, value: 0x10}
      - {name: DENORM, value: 0x20}
      - {name: FMA, value: 0x40}
      - {name: SOFT_FLOAT, value: 0x80}
  - name: ur_device_mem_cache_type_t
    prefix: UR_DEVICE_MEM_CACHE_TYPE_
    values:
      - {name: NONE, value: 0}
      - {name: READ_ONLY_CACHE, value: 1}
      - {name: READ_WRITE_CACHE, value: 2}
  - name: ur_device_local_mem_type_t
    prefix: UR_DEVICE_LOCAL_MEM_TYPE_
    values:
      - {name: NONE, value: 0}
      - {name: LOCAL, value: 1}
      - {name: GLOBAL, value: 2}
  - name: ur_device_exec_capability_flag_t
    prefix: UR_DEVICE_EXEC_CAPABILITY_FLAG_
    flags: ur_device_exec_capability_flags_t
    values:
      - {name: KERNEL, value: 0x1}
      - {name: NATIVE_KERNEL, value: 0x2}
  - name: ur_memory_order_capability_flag_t
    prefix: UR_MEMORY_ORDER_CAPABILITY_FLAG_
    flags: ur_memory_order_capability_flags_t
    values:
      - {name: RELAXED, value: 0x1}
      - {name: ACQUIRE, value: 0x2}
      - {name: RELEASE, value: 0x4}
      - {name: ACQ_REL, value: 0x8}
      - {name: SEQ_CST, value: 0x10}
  - name: ur_memory_scope_capability_flag_t
    prefix: UR_MEMORY_SCOPE_CAPABILITY_FLAG_
    flags: ur_memory_scope_capability_flags_t
    values:
      - {name: WORK_ITEM, value: 0x1}
      - {name: SUB_GROUP, value: 0x2}
      - {name: WORK_GROUP, value: 0x4}
      - {name: DEVICE, value: 0x8}
      - {name: SYSTEM, value: 0x10}
  - name: ur_device_usm_access_capability_flag_t
    prefix: UR_DEVICE_USM_ACCESS_CAPABILITY_FLAG_
    flags: ur_device_usm_access_capability_flags_t
    values:
      - {name: ACCESS, value: 0x1}
      - {name: ATOMIC_ACCESS, value: 0x2}
      - {name: CONCURRENT_ACCESS, value: 0x4}
      - {name: ATOMIC_CONCURRENT_ACCESS, value: 0x8}
  - name: ur_kernel_launch_properties_flag_t
    prefix: UR_KERNEL_LAUNCH_PROPERTIES_FLAG_
    flags: ur_kernel_launch_properties_flags_t
    values:
      - {name: COOPERATIVE, value: 0x1}
      - {name: CLUSTER_DIMENSION, value: 0x2}
      - {name: WORK_GROUP_MEMORY, value: 0x4}
      - {name: OPPORTUNISTIC_QUEUE_SERIALIZE, value: 0x8}
  - name: ur_context_flag_t
    prefix: UR_CONTEXT_FLAG_
    flags: ur_context_flags_t
    values:
      - {name: TBD, value: 0x1}
  - name: ur_context_info_t
    prefix: UR_CONTEXT_INFO_
    values:
      - {name: NUM_DEVICES, value: 0, type: uint32_t}
      - {name: DEVICES, value: 1, type: ur_device_handle_t}
      - {name: REFERENCE_COUNT, value: 2, type: uint32_t}
      - {name: USM_MEMCPY2D_SUPPORT, value: 3, type: ur_bool_t}
      - {name: USM_FILL2D_SUPPORT, value: 4, type: ur_bool_t}
  - name: ur_mem_flag_t
    prefix: UR_MEM_FLAG_
    flags: ur_mem_flags_t
    values:
      - {name: READ_WRITE, value: 0x1}
      - {name: WRITE_ONLY, value: 0x2}
      - {name: READ_ONLY, value: 0x4}
      - {name: USE_HOST_POINTER, value: 0x8}
      - {name: ALLOC_HOST_POINTER, value: 0x10}
      - {name: ALLOC_COPY_HOST_POINTER, value: 0x20}
  - name: ur_mem_info_t
    prefix: UR_MEM_INFO_
    values:
      - {name: SIZE, value: 0, type: size_t}
      - {name: CONTEXT, value: 1, type: ur_context_handle_t}
      - {name: REFERENCE_COUNT, value: 2, type: uint32_t}
  - name: ur_buffer_create_type_t
    prefix: UR_BUFFER_CREATE_TYPE_
    values:
      - {name: REGION, value: 0}
  - name: ur_usm_pool_flag_t
    prefix: UR_USM_POOL_FLAG_
    flags: ur_usm_pool_flags_t
    values:
      - {name: ZERO_INITIALIZE_BLOCK, value: 0x1}
      - {name: USE_NATIVE_MEMORY_POOL_EXP, value: 0x2}
      - {name: READ_ONLY_EXP, value: 0x4}
  - name: ur_usm_type_t
    prefix: UR_USM_TYPE_
    values:
      - {name: UNKNOWN, value: 0}
      - {name: HOST, value: 1}
      - {name: DEVICE, value: 2}
      - {name: SHARED, value: 3}
  - name: ur_usm_alloc_info_t
    prefix: UR_USM_ALLOC_INFO_
    values:
      - {name: TYPE, value: 0, type: ur_usm_type_t}
      - {name: BASE_PTR, value: 1, type: uintptr_t}
      - {name: SIZE, value: 2, type: size_t}
      - {name: DEVICE, value: 3, type: ur_device_handle_t}
      - {name: POOL, value: 4, type: ur_usm_pool_handle_t}
  - name: ur_usm_advice_flag_t
    prefix: UR_USM_ADVICE_FLAG_
    flags: ur_usm_advice_flags_t
    values:
      - {name: DEFAULT, value: 0x1}
      - {name: SET_READ_MOSTLY, value: 0x2}
      - {name: CLEAR_READ_MOSTLY, value: 0x4}
      - {name: SET_PREFERRED_LOCATION, value: 0x8}
      - {name: CLEAR_PREFERRED_LOCATION, value: 0x10}
      - {name: SET_NON_ATOMIC_MOSTLY, value: 0x20}
      - {name: CLEAR_NON_ATOMIC_MOSTLY, value: 0x40}
      - {name: BIAS_CACHED, value: 0x80}
      - {name: BIAS_UNCACHED, value: 0x100}
      - {name: SET_ACCESSED_BY_DEVICE, value: 0x200}
      - {name: CLEAR_ACCESSED_BY_DEVICE, value: 0x400}
      - {name: SET_ACCESSED_BY_HOST, value: 0x800}
      - {name: CLEAR_ACCESSED_BY_HOST, value: 0x1000}
      - {name: SET_PREFERRED_LOCATION_HOST, value: 0x2000}
      - {name: CLEAR_PREFERRED_LOCATION_HOST, value: 0x4000}
      - {name: SET_NON_COHERENT_MEMORY, value: 0x8000}
      - {name: CLEAR_NON_COHERENT_MEMORY, value: 0x10000}
  - name: ur_usm_pool_info_t
    prefix: UR_USM_POOL_INFO_
    values:
      - {name: REFERENCE_COUNT, value: 0, type: uint32_t}
      - {name: CONTEXT, value: 1, type: ur_context_handle_t}
      - {name: RELEASE_THRESHOLD_EXP, value: 0x2050, type: size_t}
      - {name: MAXIMUM_SIZE_EXP, value: 0x2051, type: size_t}
      - {name: RESERVED_CURRENT_EXP, value: 0x2052, type: size_t}
      - {name: RESERVED_HIGH_EXP, value: 0x2053, type: size_t}
      - {name: USED_CURRENT_EXP, value: 0x2054, type: size_t}
      - {name: USED_HIGH_EXP, value: 0x2055, type: size_t}
  - name: ur_virtual_mem_granularity_info_t
    prefix: UR_VIRTUAL_MEM_GRANULARITY_INFO_
    values:
      - {name: MINIMUM, value: 0x30100, type: size_t}
      - {name: RECOMMENDED, value: 0x30101, type: size_t}
  - name: ur_virtual_mem_access_flag_t
    prefix: UR_VIRTUAL_MEM_ACCESS_FLAG_
    flags: ur_virtual_mem_access_flags_t
    values:
      - {name: NONE, value: 0x1}
      - {name: READ_WRITE, value: 0x2}
      - {name: READ_ONLY, value: 0x4}
  - name: ur_virtual_mem_info_t
    prefix: UR_VIRTUAL_MEM_INFO_
    values:
      - {name: ACCESS_MODE, value: 0, type: ur_virtual_mem_access_flags_t}
  - name: ur_physical_mem_flag_t
    prefix: UR_PHYSICAL_MEM_FLAG_
    flags: ur_physical_mem_flags_t
    values:
      - {name: TBD, value: 0x1}
  - name: ur_physical_mem_info_t
    prefix: UR_PHYSICAL_MEM_INFO_
    values:
      - {name: CONTEXT, value: 0, type: ur_context_handle_t}
      - {name: DEVICE, value: 1, type: ur_device_handle_t}
      - {name: SIZE, value: 2, type: size_t}
      - {name: PROPERTIES, value: 3, type: ur_physical_mem_properties_t}
      - {name: REFERENCE_COUNT, value: 4, type: uint32_t}
  - name: ur_program_metadata_type_t
    prefix: UR_PROGRAM_METADATA_TYPE_
    values:
      - {name: UINT32, value: 0}
      - {name: UINT64, value: 1}
      - {name: BYTE_ARRAY, value: 2}
      - {name: STRING, value: 3}
  - name: ur_program_info_t
    prefix: UR_PROGRAM_INFO_
    values:
      - {name: REFERENCE_COUNT, value: 0, type: uint32_t}
      - {name: CONTEXT, value: 1, type: ur_context_handle_t}
      - {name: NUM_DEVICES, value: 2, type: uint32_t}
      - {name: DEVICES, value: 3, type: ur_device_handle_t}
      - {name: IL, value: 4, type: char}
      - {name: BINARY_SIZES, value: 5, type: size_t}
      - {name: BINARIES, value: 6, type: uintptr_t, documented: unsigned char}
      - {name: NUM_KERNELS, value: 7, type: size_t}
      - {name: KERNEL_NAMES, value: 8, type: char}
  - name: ur_program_build_status_t
    prefix: UR_PROGRAM_BUILD_STATUS_
    values:
      - {name: NONE, value: 0}
      - {name: ERROR, value: 1}
      - {name: SUCCESS, value: 2}
      - {name: IN_PROGRESS, value: 3}
  - name: ur_program_binary_type_t
    prefix: UR_PROGRAM_BINARY_TYPE_
    values:
      - {name: NONE, value: 0}
      - {name: COMPILED_OBJECT, value: 1}
      - {name: LIBRARY, value: 2}
      - {name: EXECUTABLE, value: 3}
  - name: ur_program_build_info_t
    prefix: UR_PROGRAM_BUILD_INFO_
    values:
      - {name: STATUS, value: 0, type: ur_program_build_status_t}
      - {name: OPTIONS, value: 1, type: char}
      - {name: LOG, value: 2, type: char}
      - {name: BINARY_TYPE, value: 3, type: ur_program_binary_type_t}
  - name: ur_kernel_info_t
    prefix: UR_KERNEL_INFO_
    values:
      - {name: FUNCTION_NAME, value: 0, type: char}
      - {name: NUM_ARGS, value: 1, type: uint32_t}
      - {name: REFERENCE_COUNT, value: 2, type: uint32_t}
      - {name: CONTEXT, value: 3, type: ur_context_handle_t}
      - {name: PROGRAM, value: 4, type: ur_program_handle_t}
      - {name: ATTRIBUTES, value: 5, type: char}
      - {name: NUM_REGS, value: 6, type: uint32_t}
      - {name: SPILL_MEM_SIZE, value: 7, type: uint32_t}
  - name: ur_kernel_group_info_t
    prefix: UR_KERNEL_GROUP_INFO_
    values:
      - {name: GLOBAL_WORK_SIZE, value: 0, type: size_t}
      - {name: WORK_GROUP_SIZE, value: 1, type: size_t}
      - {name: COMPILE_WORK_GROUP_SIZE, value: 2, type: size_t}
      - {name: LOCAL_MEM_SIZE, value: 3, type: size_t}
      - {name: PREFERRED_WORK_GROUP_SIZE_MULTIPLE, value: 4, type: size_t}
      - {name: PRIVATE_MEM_SIZE, value: 5, type: size_t}
      - {name: COMPILE_MAX_WORK_GROUP_SIZE, value: 6, type: size_t}
      - {name: COMPILE_MAX_LINEAR_WORK_GROUP_SIZE, value: 7, type: size_t}
  - name: ur_kernel_sub_group_info_t
    prefix: UR_KERNEL_SUB_GROUP_INFO_
    values:
      - {name: MAX_SUB_GROUP_SIZE, value: 0, type: uint32_t}
      - {name: MAX_NUM_SUB_GROUPS, value: 1, type: uint32_t}
      - {name: COMPILE_NUM_SUB_GROUPS, value: 2, type: uint32_t}
      - {name: SUB_GROUP_SIZE_INTEL, value: 3, type: uint32_t}
  - name: ur_kernel_cache_config_t
    prefix: UR_KERNEL_CACHE_CONFIG_
    values:
      - {name: DEFAULT, value: 0}
      - {name: LARGE_SLM, value: 1}
      - {name: LARGE_DATA, value: 2}
  - name: ur_kernel_exec_info_t
    prefix: UR_KERNEL_EXEC_INFO_
    values:
      - {name: USM_INDIRECT_ACCESS, value: 0}
      - {name: USM_PTRS, value: 1}
      - {name: CACHE_CONFIG, value: 2}
  - name: ur_queue_info_t
    prefix: UR_QUEUE_INFO_
    values:
      - {name: CONTEXT, value: 0, type: ur_context_handle_t}
      - {name: DEVICE, value: 1, type: ur_device_handle_t}
      - {name: DEVICE_DEFAULT, value: 2, type: ur_queue_handle_t}
      - {name: FLAGS, value: 3, type: ur_queue_flags_t}
      - {name: REFERENCE_COUNT, value: 4, type: uint32_t}
      - {name: SIZE, value: 5, type: uint32_t}
      - {name: EMPTY, value: 6, type: ur_bool_t}
  - name: ur_queue_flag_t
    prefix: UR_QUEUE_FLAG_
    flags: ur_queue_flags_t
    values:
      - {name: OUT_OF_ORDER_EXEC_MODE_ENABLE, value: 0x1}
      - {name: PROFILING_ENABLE, value: 0x2}
      - {name: ON_DEVICE, value: 0x4}
      - {name: ON_DEVICE_DEFAULT, value: 0x8}
      - {name: DISCARD_EVENTS, value: 0x10}
      - {name: PRIORITY_LOW, value: 0x20}
      - {name: PRIORITY_HIGH, value: 0x40}
      - {name: SUBMISSION_BATCHED, value: 0x80}
      - {name: SUBMISSION_IMMEDIATE, value: 0x100}
      - {name: USE_DEFAULT_STREAM, value: 0x200}
      - {name: SYNC_WITH_DEFAULT_STREAM, value: 0x400}
      - {name: LOW_POWER_EVENTS_SUPPORT_EXP, value: 0x800}
  - name: ur_command_t
    prefix: UR_COMMAND_
    values:
      - {name: KERNEL_LAUNCH, value: 0}
      - {name: EVENTS_WAIT, value: 1}
      - {name: EVENTS_WAIT_WITH_BARRIER, value: 2}
      - {name: MEM_BUFFER_READ, value: 3}
      - {name: MEM_BUFFER_WRITE, value: 4}
      - {name: MEM_BUFFER_READ_RECT, value: 5}
      - {name: MEM_BUFFER_WRITE_RECT, value: 6}
      - {name: MEM_BUFFER_COPY, value: 7}
      - {name: MEM_BUFFER_COPY_RECT, value: 8}
      - {name: MEM_BUFFER_FILL, value: 9}
      - {name: MEM_IMAGE_READ, value: 10}
      - {name: MEM_IMAGE_WRITE, value: 11}
      - {name: MEM_IMAGE_COPY, value: 12}
      - {name: MEM_BUFFER_MAP, value: 14}
      - {name: MEM_UNMAP, value: 16}
      - {name: USM_FILL, value: 17}
      - {name: USM_MEMCPY, value: 18}
      - {name: USM_PREFETCH, value: 19}
      - {name: USM_ADVISE, value: 20}
      - {name: USM_FILL_2D, value: 21}
      - {name: USM_MEMCPY_2D, value: 22}
      - {name: DEVICE_GLOBAL_VARIABLE_WRITE, value: 23}
      - {name: DEVICE_GLOBAL_VARIABLE_READ, value: 24}
      - {name: READ_HOST_PIPE, value: 25}
      - {name: WRITE_HOST_PIPE, value: 26}
      - {name: ENQUEUE_COMMAND_BUFFER_EXP, value: 0x1000}
      - {name: EXTERNAL_SEMAPHORE_WAIT_EXP, value: 0x2000}
      - {name: EXTERNAL_SEMAPHORE_SIGNAL_EXP, value: 0x2001}
      - {name: TIMESTAMP_RECORDING_EXP, value: 0x2002}
      - {name: ENQUEUE_NATIVE_EXP, value: 0x2004}
      - {name: ENQUEUE_USM_DEVICE_ALLOC_EXP, value: 0x2050}
      - {name: ENQUEUE_USM_SHARED_ALLOC_EXP, value: 0x2051}
      - {name: ENQUEUE_USM_HOST_ALLOC_EXP, value: 0x2052}
      - {name: ENQUEUE_USM_FREE_EXP, value: 0x2053}
  - name: ur_event_status_t
    prefix: UR_EVENT_STATUS_
    values:
      - {name: COMPLETE, value: 0}
      - {name: RUNNING, value: 1}
      - {name: SUBMITTED, value: 2}
      - {name: QUEUED, value: 3}
      - {name: ERROR, value: 4}
  - name: ur_event_info_t
    prefix: UR_EVENT_INFO_
    values:
      - {name: COMMAND_QUEUE, value: 0, type: ur_queue_handle_t}
      - {name: CONTEXT, value: 1, type: ur_context_handle_t}
      - {name: COMMAND_TYPE, value: 2, type: ur_command_t}
      - {name: COMMAND_EXECUTION_STATUS, value: 3, type: ur_event_status_t}
      - {name: REFERENCE_COUNT, value: 4, type: uint32_t}
  - name: ur_profiling_info_t
    prefix: UR_PROFILING_INFO_
    values:
      - {name: COMMAND_QUEUED, value: 0, type: uint64_t}
      - {name: COMMAND_SUBMIT, value: 1, type: uint64_t}
      - {name: COMMAND_START, value: 2, type: uint64_t}
      - {name: COMMAND_END, value: 3, type: uint64_t}
      - {name: COMMAND_COMPLETE, value: 4, type: uint64_t}
  - name: ur_execution_info_t
    prefix: UR_EXECUTION_INFO_
    values:
      - {name: COMPLETE, value: 0}
      - {name: RUNNING, value: 1}
      - {name: SUBMITTED, value: 2}
      - {name: QUEUED, value: 3}
  - name: ur_kernel_launch_property_id_t
    prefix: UR_KERNEL_LAUNCH_PROPERTY_ID_
    values:
      - {name: IGNORE, value: 0}
      - {name: COOPERATIVE, value: 1}
      - {name: CLUSTER_DIMENSION, value: 2}
      - {name: WORK_GROUP_MEMORY, value: 3}
      - {name: OPPORTUNISTIC_QUEUE_SERIALIZE, value: 4}
  - name: ur_map_flag_t
    prefix: UR_MAP_FLAG_
    flags: ur_map_flags_t
    values:
      - {name: READ, value: 0x1}
      - {name: WRITE, value: 0x2}
      - {name: WRITE_INVALIDATE_REGION, value: 0x4}
  - name: ur_usm_migration_flag_t
    prefix: UR_USM_MIGRATION_FLAG_
    flags: ur_usm_migration_flags_t
    values:
      - {name: DEFAULT, value: 0x1}
  - name: ur_exp_async_usm_alloc_flag_t
    prefix: UR_EXP_ASYNC_USM_ALLOC_FLAG_
    flags: ur_exp_async_usm_alloc_flags_t
    values:
      - {name: TBD, value: 0x1}
  - name: ur_device_command_buffer_update_capability_flag_t
    prefix: UR_DEVICE_COMMAND_BUFFER_UPDATE_CAPABILITY_FLAG_
    flags: ur_device_command_buffer_update_capability_flags_t
    values:
      - {name: KERNEL_ARGUMENTS, value: 0x1}
      - {name: LOCAL_WORK_SIZE, value: 0x2}
      - {name: GLOBAL_WORK_SIZE, value: 0x4}
      - {name: GLOBAL_WORK_OFFSET, value: 0x8}
      - {name: KERNEL_HANDLE, value: 0x10}
      - {name: EVENTS, value: 0x20}
  - name: ur_exp_command_buffer_info_t
    prefix: UR_EXP_COMMAND_BUFFER_INFO_
    values:
      - {name: REFERENCE_COUNT, value: 0, type: uint32_t}
      - {name: DESCRIPTOR, value: 1, type: ur_exp_command_buffer_desc_t}
  - name: ur_exp_peer_info_t
    prefix: UR_EXP_PEER_INFO_
    values:
      - {name: UR_PEER_ACCESS_SUPPORT, value: 0, type: int32_t}
      - {name: UR_PEER_ATOMICS_SUPPORT, value: 1, type: int32_t}
  - name: ur_exp_enqueue_ext_flag_t
    prefix: UR_EXP_ENQUEUE_EXT_FLAG_
    flags: ur_exp_enqueue_ext_flags_t
    values:
      - {name: LOW_POWER_EVENTS_SUPPORT, value: 0x800}
  - name: ur_exp_enqueue_native_command_flag_t
    prefix: UR_EXP_ENQUEUE_NATIVE_COMMAND_FLAG_
    flags: ur_exp_enqueue_native_command_flags_t
    values:
      - {name: TBD, value: 0x1}

structs:
  - name: ur_base_desc_t
    fields: [ur_structure_type_t stype, const void *pNext]
  - name: ur_rect_offset_t
    fields: [uint64_t x, uint64_t y, uint64_t z]
  - name: ur_rect_region_t
    fields: [uint64_t width, uint64_t height, uint64_t depth]
  - name: ur_platform_native_properties_t
    fields: [ur_structure_type_t stype, void *pNext, bool isNativeHandleOwned]
  - name: ur_device_binary_t
    fields: [ur_structure_type_t stype, const void *pNext, const char *pDeviceTargetSpec]
  - name: ur_device_partition_properties_t
    fields: [ur_structure_type_t stype, void *pNext, const void *pProperties, size_t PropCount]
  - name: ur_device_native_properties_t
    fields: [ur_structure_type_t stype, void *pNext, bool isNativeHandleOwned]
  - name: ur_context_properties_t
    fields: [ur_structure_type_t stype, void *pNext, ur_context_flags_t flags]
  - name: ur_context_native_properties_t
    fields: [ur_structure_type_t stype, void *pNext, bool isNativeHandleOwned]
  - name: ur_buffer_properties_t
    fields: [ur_structure_type_t stype, void *pNext, void *pHost]
  - name: ur_buffer_region_t
    fields: [ur_structure_type_t stype, const void *pNext, size_t origin, size_t size]
  - name: ur_mem_native_properties_t
    fields: [ur_structure_type_t stype, void *pNext, bool isNativeHandleOwned]
  - name: ur_usm_desc_t
    fields: [ur_structure_type_t stype, const void *pNext, ur_usm_advice_flags_t hints, uint32_t align]
  - name: ur_usm_pool_desc_t
    fields: [ur_structure_type_t stype, const void *pNext, ur_usm_pool_flags_t flags]
  - name: ur_usm_pool_limits_desc_t
    fields: [ur_structure_type_t stype, const void *pNext, size_t maxPoolableSize, size_t minDriverAllocSize]
  - name: ur_physical_mem_properties_t
    fields: [ur_structure_type_t stype, void *pNext, ur_physical_mem_flags_t flags]
  - {name: ur_program_metadata_value_t, union_words: 1, members: [uint32_t data32, uint64_t data64, char *pString, void *pData]}
  - name: ur_program_metadata_t
    fields: [const char *pName, ur_program_metadata_type_t type, size_t size, ur_program_metadata_value_t value]
  - name: ur_program_properties_t
    fields: [ur_structure_type_t stype, void *pNext, uint32_t count, const ur_program_metadata_t *pMetadatas]
  - name: ur_specialization_constant_info_t
    fields: [uint32_t id, size_t size, const void *pValue]
  - name: ur_program_native_properties_t
    fields: [ur_structure_type_t stype, void *pNext, bool isNativeHandleOwned]
  - name: ur_kernel_arg_value_properties_t
    fields: [ur_structure_type_t stype, void *pNext]
  - name: ur_kernel_arg_local_properties_t
    fields: [ur_structure_type_t stype, void *pNext]
  - name: ur_kernel_arg_pointer_properties_t
    fields: [ur_structure_type_t stype, void *pNext]
  - name: ur_kernel_exec_info_properties_t
    fields: [ur_structure_type_t stype, void *pNext]
  - name: ur_kernel_arg_mem_obj_properties_t
    fields: [ur_structure_type_t stype, void *pNext, ur_mem_flags_t memoryAccess]
  - name: ur_kernel_native_properties_t
    fields: [ur_structure_type_t stype, void *pNext, bool isNativeHandleOwned]
  - name: ur_queue_properties_t
    fields: [ur_structure_type_t stype, void *pNext, ur_queue_flags_t flags]
  - name: ur_queue_native_desc_t
    fields: [ur_structure_type_t stype, const void *pNext, void *pNativeData]
  - name: ur_queue_native_properties_t
    fields: [ur_structure_type_t stype, void *pNext, bool isNativeHandleOwned]
  - name: ur_event_native_properties_t
    fields: [ur_structure_type_t stype, void *pNext, bool isNativeHandleOwned]
  - {name: ur_kernel_launch_property_value_t, union_words: 2, members: [int cooperative, size_t workgroup_mem_size, int opportunistic_queue_serialize]}
  - name: ur_kernel_launch_property_t
    fields: [ur_kernel_launch_property_id_t id, ur_kernel_launch_property_value_t value]
  - name: ur_exp_async_usm_alloc_properties_t
    fields: [ur_structure_type_t stype, void *pNext, ur_exp_async_usm_alloc_flags_t flags]
  - name: ur_exp_command_buffer_desc_t
    fields: [ur_structure_type_t stype, const void *pNext, ur_bool_t isUpdatable, ur_bool_t isInOrder,
      ur_bool_t enableProfiling]
  - name: ur_exp_command_buffer_update_memobj_arg_desc_t
    fields: [ur_structure_type_t stype, const void *pNext, uint32_t argIndex,
      const ur_kernel_arg_mem_obj_properties_t *pProperties, ur_mem_handle_t hNewMemObjArg]
  - name: ur_exp_command_buffer_update_pointer_arg_desc_t
    fields: [ur_structure_type_t stype, const void *pNext, uint32_t argIndex,
      const ur_kernel_arg_pointer_properties_t *pProperties, const void *pNewPointerArg]
  - name: ur_exp_command_buffer_update_value_arg_desc_t
    fields: [ur_structure_type_t stype, const void *pNext, uint32_t argIndex, size_t argSize,
      const ur_kernel_arg_value_properties_t *pProperties, const void *pNewValueArg]
  - name: ur_exp_command_buffer_update_kernel_launch_desc_t
    fields: [ur_structure_type_t stype, const void *pNext, ur_exp_command_buffer_command_handle_t hCommand,
      ur_kernel_handle_t hNewKernel, uint32_t numNewMemObjArgs, uint32_t numNewPointerArgs,
      uint32_t numNewValueArgs, uint32_t newWorkDim,
      const ur_exp_command_buffer_update_memobj_arg_desc_t *pNewMemObjArgList,
      const ur_exp_command_buffer_update_pointer_arg_desc_t *pNewPointerArgList,
      const ur_exp_command_buffer_update_value_arg_desc_t *pNewValueArgList, size_t *pNewGlobalWorkOffset,
      size_t *pNewGlobalWorkSize, size_t *pNewLocalWorkSize]
  - name: ur_exp_enqueue_ext_properties_t
    fields: [ur_structure_type_t stype, void *pNext, ur_exp_enqueue_ext_flags_t flags]
  - name: ur_exp_enqueue_native_command_properties_t
    fields: [ur_structure_type_t stype, void *pNext, ur_exp_enqueue_native_command_flags_t flags]

# Parameters that many functions share, with their checks.
groups:
  - name: query
    query: true
    params:
      - size_t propSize
      - {c: void *pPropValue, optional: true}
      - {c: size_t *pPropSizeRet, optional: true}
    checks:
      - {result: INVALID_SIZE, when: propSize == 0 && pPropValue != NULL}
      - {result: INVALID_NULL_POINTER, when: propSize != 0 && pPropValue == NULL}
      - {result: INVALID_NULL_POINTER, when: pPropValue == NULL && pPropSizeRet == NULL}
  # A call that documents no check of these finds its other errors first.
  - name: late_query
    query: true
    params:
      - size_t propSize
      - {c: void *pPropValue, optional: true}
      - {c: size_t *pPropSizeRet, optional: true}
  - name: wait_list
    params:
      - uint32_t numEventsInWaitList
      - {c: const ur_event_handle_t *phEventWaitList, count: numEventsInWaitList, optional: true, invalid: INVALID_EVENT_WAIT_LIST}
    checks:
      - {result: INVALID_EVENT_WAIT_LIST, when: phEventWaitList == NULL && numEventsInWaitList > 0}
      - {result: INVALID_EVENT_WAIT_LIST, when: phEventWaitList != NULL && numEventsInWaitList == 0}
  - name: event
    params:
      - {c: ur_event_handle_t *phEvent, optional: true}
  - name: sync_points
    params:
      - uint32_t numSyncPointsInWaitList
      - {c: const ur_exp_command_buffer_sync_point_t *pSyncPointWaitList, count: numSyncPointsInWaitList, optional: true}
    checks:
      - {result: INVALID_COMMAND_BUFFER_SYNC_POINT_WAIT_LIST_EXP, when: pSyncPointWaitList == NULL && numSyncPointsInWaitList > 0}
      - {result: INVALID_COMMAND_BUFFER_SYNC_POINT_WAIT_LIST_EXP, when: pSyncPointWaitList != NULL && numSyncPointsInWaitList == 0}
  - name: placement
    bundle: true
    params:
      - {group: sync_points}
      - {group: wait_list}
      - {c: ur_exp_command_buffer_sync_point_t *pSyncPoint, optional: true}
      - {group: event}
      - {c: ur_exp_command_buffer_command_handle_t *phCommand, optional: true}

functions:
  - name: urAdapterGet
    by: shim
    params:
      - uint32_t NumEntries
      - {c: ur_adapter_handle_t *phAdapters, count: NumEntries, optional: true, out: true}
      - {c: uint32_t *pNumAdapters, optional: true}
    checks:
      - {result: INVALID_SIZE, when: NumEntries == 0 && phAdapters != NULL}
  - name: urAdapterRelease
    by: shim
    params: [ur_adapter_handle_t hAdapter]
  - name: urAdapterRetain
    by: retain
    params: [ur_adapter_handle_t hAdapter]
  - name: urAdapterGetLastError
    by: shim
    params: [ur_adapter_handle_t hAdapter, const char **ppMessage, int32_t *pError]
  - name: urAdapterGetInfo
    params:
      - ur_adapter_handle_t hAdapter
      - ur_adapter_info_t propName
      - {group: query}
  - name: urAdapterSetLoggerCallback
    by: shim
    params:
      - ur_adapter_handle_t hAdapter
      - ur_logger_callback_t pfnLoggerCallback
      - {c: void *pUserData, optional: true}
      - ur_logger_level_t level
  - name: urAdapterSetLoggerCallbackLevel
    by: shim
    params: [ur_adapter_handle_t hAdapter, ur_logger_level_t level]
  - name: urPlatformGet
    params:
      - ur_adapter_handle_t hAdapter
      - uint32_t NumEntries
      - {c: ur_platform_handle_t *phPlatforms, count: NumEntries, optional: true, out: true}
      - {c: uint32_t *pNumPlatforms, optional: true}
    checks:
      - {result: INVALID_SIZE, when: NumEntries == 0 && phPlatforms != NULL}
      - {result: INVALID_VALUE, when: pNumPlatforms == NULL && phPlatforms == NULL}
  - name: urPlatformGetInfo
    params:
      - ur_platform_handle_t hPlatform
      - ur_platform_info_t propName
      - {group: query}
  - name: urPlatformGetNativeHandle
    by: unsupported
    params: [ur_platform_handle_t hPlatform, ur_native_handle_t *phNativePlatform]
  - name: urPlatformCreateWithNativeHandle
    by: unsupported
    params:
      - ur_native_handle_t hNativePlatform
      - ur_adapter_handle_t hAdapter
      - {c: const ur_platform_native_properties_t *pProperties, optional: true}
      - ur_platform_handle_t *phPlatform
  - name: urPlatformGetApiVersion
    params: [ur_platform_handle_t hPlatform, ur_api_version_t *pVersion]
  - name: urPlatformGetBackendOption
    params: [ur_platform_handle_t hPlatform, const char *pFrontendOption, const char **ppPlatformOption]
  - name: urContextCreate
    params:
      - uint32_t DeviceCount
      - {c: const ur_device_handle_t *phDevices, count: DeviceCount}
      - {c: const ur_context_properties_t *pProperties, optional: true}
      - ur_context_handle_t *phContext
  - name: urContextRetain
    by: retain
    params: [ur_context_handle_t hContext]
  - name: urContextRelease
    by: release
    params: [ur_context_handle_t hContext]
  - name: urContextGetInfo
    params:
      - ur_context_handle_t hContext
      - ur_context_info_t propName
      - {group: query}
  - name: urContextGetNativeHandle
    params: [ur_context_handle_t hContext, ur_native_handle_t *phNativeContext]
  - name: urContextCreateWithNativeHandle
    params:
      - ur_native_handle_t hNativeContext
      - ur_adapter_handle_t hAdapter
      - uint32_t numDevices
      - {c: const ur_device_handle_t *phDevices, count: numDevices, optional: true}
      - {c: const ur_context_native_properties_t *pProperties, optional: true}
      - ur_context_handle_t *phContext
  - name: urContextSetExtendedDeleter
    params:
      - ur_context_handle_t hContext
      - ur_context_extended_deleter_t pfnDeleter
      - {c: void *pUserData, optional: true}
  - name: urEventGetInfo
    params:
      - ur_event_handle_t hEvent
      - ur_event_info_t propName
      - {group: query}
  - name: urEventGetProfilingInfo
    params:
      - ur_event_handle_t hEvent
      - ur_profiling_info_t propName
      - {group: late_query}
    checks:
      - {result: INVALID_VALUE, when: pPropValue && propSize == 0}
  - name: urEventWait
    params:
      - uint32_t numEvents
      - {c: const ur_event_handle_t *phEventWaitList, count: numEvents}
    checks:
      - {result: INVALID_VALUE, when: numEvents == 0}
  - name: urEventRetain
    by: retain
    params: [ur_event_handle_t hEvent]
  - name: urEventRelease
    by: shim
    params: [ur_event_handle_t hEvent]
  - name: urEventGetNativeHandle
    params: [ur_event_handle_t hEvent, ur_native_handle_t *phNativeEvent]
  - name: urEventCreateWithNativeHandle
    params:
      - ur_native_handle_t hNativeEvent
      - ur_context_handle_t hContext
      - {c: const ur_event_native_properties_t *pProperties, optional: true}
      - ur_event_handle_t *phEvent
  - name: urEventSetCallback
    params:
      - ur_event_handle_t hEvent
      - ur_execution_info_t execStatus
      - ur_event_callback_t pfnNotify
      - {c: void *pUserData, optional: true}
    checks:
      - {result: UNSUPPORTED_ENUMERATION, when: execStatus == UR_EXECUTION_INFO_QUEUED}
  - name: urProgramCreateWithIL
    params:
      - ur_context_handle_t hContext
      - const void *pIL
      - size_t length
      - {c: const ur_program_properties_t *pProperties, optional: true}
      - ur_program_handle_t *phProgram
    checks:
      - {result: INVALID_NULL_POINTER, when: NULL != pProperties && pProperties->count > 0 && NULL == pProperties->pMetadatas}
      - {result: INVALID_SIZE, when: NULL != pProperties && NULL != pProperties->pMetadatas && pProperties->count == 0}
      - {result: INVALID_SIZE, when: length == 0}
  - name: urProgramCreateWithBinary
    params:
      - ur_context_handle_t hContext
      - uint32_t numDevices
      - {c: ur_device_handle_t *phDevices, count: numDevices}
      - {c: size_t *pLengths, count: numDevices}
      - {c: const uint8_t **ppBinaries, count: numDevices}
      - {c: const ur_program_properties_t *pProperties, optional: true}
      - ur_program_handle_t *phProgram
    checks:
      - {result: INVALID_NULL_POINTER, when: NULL != pProperties && pProperties->count > 0 && NULL == pProperties->pMetadatas}
      - {result: INVALID_SIZE, when: NULL != pProperties && NULL != pProperties->pMetadatas && pProperties->count == 0}
      - {result: INVALID_SIZE, when: numDevices == 0}
  - name: urProgramBuild
    params:
      - ur_context_handle_t hContext
      - ur_program_handle_t hProgram
      - {c: const char *pOptions, optional: true}
  - name: urProgramCompile
    params:
      - ur_context_handle_t hContext
      - ur_program_handle_t hProgram
      - {c: const char *pOptions, optional: true}
  - name: urProgramLink
    params:
      - ur_context_handle_t hContext
      - uint32_t count
      - {c: const ur_program_handle_t *phPrograms, count: count}
      - {c: const char *pOptions, optional: true}
      - ur_program_handle_t *phProgram
    checks:
      - {result: INVALID_SIZE, when: count == 0}
  - name: urProgramRetain
    by: retain
    params: [ur_program_handle_t hProgram]
  - name: urProgramRelease
    by: release
    params: [ur_program_handle_t hProgram]
  - name: urProgramGetFunctionPointer
    params:
      - ur_device_handle_t hDevice
      - ur_program_handle_t hProgram
      - const char *pFunctionName
      - void **ppFunctionPointer
  - name: urProgramGetGlobalVariablePointer
    params:
      - ur_device_handle_t hDevice
      - ur_program_handle_t hProgram
      - const char *pGlobalVariableName
      - {c: size_t *pGlobalVariableSizeRet, optional: true}
      - void **ppGlobalVariablePointerRet
  - name: urProgramGetInfo
    params:
      - ur_program_handle_t hProgram
      - ur_program_info_t propName
      - {group: query}
  - name: urProgramGetBuildInfo
    params:
      - ur_program_handle_t hProgram
      - ur_device_handle_t hDevice
      - ur_program_build_info_t propName
      - {group: query}
  - name: urProgramSetSpecializationConstants
    by: unsupported
    params:
      - ur_program_handle_t hProgram
      - uint32_t count
      - {c: const ur_specialization_constant_info_t *pSpecConstants, count: count}
    checks:
      - {result: INVALID_SIZE, when: count == 0}
  - name: urProgramGetNativeHandle
    params: [ur_program_handle_t hProgram, ur_native_handle_t *phNativeProgram]
  - name: urProgramCreateWithNativeHandle
    by: unsupported
    params:
      - ur_native_handle_t hNativeProgram
      - ur_context_handle_t hContext
      - {c: const ur_program_native_properties_t *pProperties, optional: true}
      - ur_program_handle_t *phProgram
  - name: urProgramBuildExp
    params:
      - ur_program_handle_t hProgram
      - uint32_t numDevices
      - {c: ur_device_handle_t *phDevices, count: numDevices}
      - {c: const char *pOptions, optional: true}
  - name: urProgramCompileExp
    params:
      - ur_program_handle_t hProgram
      - uint32_t numDevices
      - {c: ur_device_handle_t *phDevices, count: numDevices}
      - {c: const char *pOptions, optional: true}
  - name: urProgramLinkExp
    params:
      - ur_context_handle_t hContext
      - uint32_t numDevices
      - {c: ur_device_handle_t *phDevices, count: numDevices}
      - uint32_t count
      - {c: const ur_program_handle_t *phPrograms, count: count}
      - {c: const char *pOptions, optional: true}
      - ur_program_handle_t *phProgram
    checks:
      - {result: INVALID_SIZE, when: count == 0}
  - name: urKernelCreate
    params: [ur_program_handle_t hProgram, const char *pKernelName, ur_kernel_handle_t *phKernel]
  - name: urKernelGetInfo
    params:
      - ur_kernel_handle_t hKernel
      - ur_kernel_info_t propName
      - {group: query}
  - name: urKernelGetGroupInfo
    by: both
    params:
      - ur_kernel_handle_t hKernel
      - ur_device_handle_t hDevice
      - ur_kernel_group_info_t propName
      - {group: query}
  - name: urKernelGetSubGroupInfo
    params:
      - ur_kernel_handle_t hKernel
      - ur_device_handle_t hDevice
      - ur_kernel_sub_group_info_t propName
      - {group: query}
  - name: urKernelRetain
    by: retain
    params: [ur_kernel_handle_t hKernel]
  - name: urKernelRelease
    by: release
    params: [ur_kernel_handle_t hKernel]
  - name: urKernelGetNativeHandle
    params: [ur_kernel_handle_t hKernel, ur_native_handle_t *phNativeKernel]
  - name: urKernelCreateWithNativeHandle
    by: unsupported
    params:
      - ur_native_handle_t hNativeKernel
      - ur_context_handle_t hContext
      - {c: ur_program_handle_t hProgram, optional: true}
      - {c: const ur_kernel_native_properties_t *pProperties, optional: true}
      - ur_kernel_handle_t *phKernel
  - name: urKernelGetSuggestedLocalWorkSize
    params:
      - ur_kernel_handle_t hKernel
      - ur_queue_handle_t hQueue
      - uint32_t numWorkDim
      - const size_t *pGlobalWorkOffset
      - const size_t *pGlobalWorkSize
      - size_t *pSuggestedLocalWorkSize
  - name: urKernelSetArgValue
    by: shim
    params:
      - ur_kernel_handle_t hKernel
      - uint32_t argIndex
      - size_t argSize
      - {c: const ur_kernel_arg_value_properties_t *pProperties, optional: true}
      - const void *pArgValue
  - name: urKernelSetArgLocal
    by: shim
    params:
      - ur_kernel_handle_t hKernel
      - uint32_t argIndex
      - size_t argSize
      - {c: const ur_kernel_arg_local_properties_t *pProperties, optional: true}
  - name: urKernelSetArgPointer
    by: shim
    params:
      - ur_kernel_handle_t hKernel
      - uint32_t argIndex
      - {c: const ur_kernel_arg_pointer_properties_t *pProperties, optional: true}
      - {c: const void *pArgValue, optional: true}
  - name: urKernelSetExecInfo
    params:
      - ur_kernel_handle_t hKernel
      - ur_kernel_exec_info_t propName
      - size_t propSize
      - {c: const ur_kernel_exec_info_properties_t *pProperties, optional: true}
      - const void *pPropValue
  - name: urKernelSetArgMemObj
    by: shim
    params:
      - ur_kernel_handle_t hKernel
      - uint32_t argIndex
      - {c: const ur_kernel_arg_mem_obj_properties_t *pProperties, optional: true}
      - {c: ur_mem_handle_t hArgValue, optional: true}
  - name: urKernelSetSpecializationConstants
    by: unsupported
    params: [ur_kernel_handle_t hKernel, uint32_t count, const ur_specialization_constant_info_t *pSpecConstants]
    checks:
      - {result: INVALID_SIZE, when: count == 0}
  - name: urKernelSuggestMaxCooperativeGroupCount
    params:
      - ur_kernel_handle_t hKernel
      - ur_device_handle_t hDevice
      - uint32_t workDim
      - const size_t *pLocalWorkSize
      - size_t dynamicSharedMemorySize
      - uint32_t *pGroupCountRet
    checks:
      - {result: INVALID_WORK_DIMENSION, when: workDim < 1 || workDim > 3}
  - name: urQueueGetInfo
    params:
      - ur_queue_handle_t hQueue
      - ur_queue_info_t propName
      - {group: query}
  - name: urQueueCreate
    params:
      - ur_context_handle_t hContext
      - ur_device_handle_t hDevice
      - {c: const ur_queue_properties_t *pProperties, optional: true}
      - ur_queue_handle_t *phQueue
    checks:
      - {result: INVALID_QUEUE_PROPERTIES, when: pProperties != NULL && pProperties->flags & UR_QUEUE_FLAG_PRIORITY_HIGH && pProperties->flags & UR_QUEUE_FLAG_PRIORITY_LOW}
      - {result: INVALID_QUEUE_PROPERTIES, when: pProperties != NULL && pProperties->flags & UR_QUEUE_FLAG_SUBMISSION_BATCHED && pProperties->flags & UR_QUEUE_FLAG_SUBMISSION_IMMEDIATE}
  - name: urQueueRetain
    by: retain
    params: [ur_queue_handle_t hQueue]
  - name: urQueueRelease
    by: release
    params: [ur_queue_handle_t hQueue]
  - name: urQueueGetNativeHandle
    params:
      - ur_queue_handle_t hQueue
      - {c: ur_queue_native_desc_t *pDesc, optional: true}
      - ur_native_handle_t *phNativeQueue
  - name: urQueueCreateWithNativeHandle
    params:
      - ur_native_handle_t hNativeQueue
      - ur_context_handle_t hContext
      - {c: ur_device_handle_t hDevice, optional: true}
      - {c: const ur_queue_native_properties_t *pProperties, optional: true}
      - ur_queue_handle_t *phQueue
  - name: urQueueFinish
    params: [ur_queue_handle_t hQueue]
  - name: urQueueFlush
    params: [ur_queue_handle_t hQueue]
  - name: urMemBufferCreate
    params:
      - ur_context_handle_t hContext
      - ur_mem_flags_t flags
      - size_t size
      - {c: const ur_buffer_properties_t *pProperties, optional: true}
      - ur_mem_handle_t *phBuffer
    checks:
      - {result: INVALID_BUFFER_SIZE, when: size == 0}
      - {result: INVALID_HOST_PTR, when: pProperties == NULL && (flags & (UR_MEM_FLAG_USE_HOST_POINTER | UR_MEM_FLAG_ALLOC_COPY_HOST_POINTER)) != 0}
      - {result: INVALID_HOST_PTR, when: pProperties != NULL && pProperties->pHost == NULL && (flags & (UR_MEM_FLAG_USE_HOST_POINTER | UR_MEM_FLAG_ALLOC_COPY_HOST_POINTER)) != 0}
      - {result: INVALID_HOST_PTR, when: pProperties != NULL && pProperties->pHost != NULL && (flags & (UR_MEM_FLAG_USE_HOST_POINTER | UR_MEM_FLAG_ALLOC_COPY_HOST_POINTER)) == 0}
  - name: urMemRetain
    by: retain
    params: [ur_mem_handle_t hMem]
  - name: urMemRelease
    by: release
    params: [ur_mem_handle_t hMem]
  - name: urMemBufferPartition
    params:
      - ur_mem_handle_t hBuffer
      - ur_mem_flags_t flags
      - ur_buffer_create_type_t bufferCreateType
      - const ur_buffer_region_t *pRegion
      - ur_mem_handle_t *phMem
    checks:
      - {result: INVALID_BUFFER_SIZE, when: pRegion && pRegion->size == 0}
  - name: urMemGetNativeHandle
    params:
      - ur_mem_handle_t hMem
      - {c: ur_device_handle_t hDevice, optional: true}
      - ur_native_handle_t *phNativeMem
  - name: urMemBufferCreateWithNativeHandle
    params:
      - ur_native_handle_t hNativeMem
      - ur_context_handle_t hContext
      - {c: const ur_mem_native_properties_t *pProperties, optional: true}
      - ur_mem_handle_t *phMem
  - name: urMemGetInfo
    params:
      - ur_mem_handle_t hMemory
      - ur_mem_info_t propName
      - {group: query}
  - name: urPhysicalMemCreate
    params:
      - ur_context_handle_t hContext
      - ur_device_handle_t hDevice
      - size_t size
      - {c: const ur_physical_mem_properties_t *pProperties, optional: true}
      - ur_physical_mem_handle_t *phPhysicalMem
  - name: urPhysicalMemRetain
    by: retain
    params: [ur_physical_mem_handle_t hPhysicalMem]
  - name: urPhysicalMemRelease
    by: release
    params: [ur_physical_mem_handle_t hPhysicalMem]
  - name: urPhysicalMemGetInfo
    params:
      - ur_physical_mem_handle_t hPhysicalMem
      - ur_physical_mem_info_t propName
      - {group: query}
  - name: urEnqueueKernelLaunch
    by: both
    params:
      - ur_queue_handle_t hQueue
      - ur_kernel_handle_t hKernel
      - uint32_t workDim
      - {c: const size_t *pGlobalWorkOffset, optional: true}
      - const size_t *pGlobalWorkSize
      - {c: const size_t *pLocalWorkSize, optional: true}
      - uint32_t numPropsInLaunchPropList
      - {c: const ur_kernel_launch_property_t *launchPropList, count: numPropsInLaunchPropList, optional: true}
      - {group: wait_list}
      - {group: event}
    checks:
      - {result: INVALID_NULL_POINTER, when: launchPropList == NULL && numPropsInLaunchPropList > 0}
  - name: urEnqueueEventsWait
    params:
      - ur_queue_handle_t hQueue
      - {group: wait_list}
      - {group: event}
  - name: urEnqueueEventsWaitWithBarrier
    params:
      - ur_queue_handle_t hQueue
      - {group: wait_list}
      - {group: event}
  - name: urEnqueueMemBufferRead
    params:
      - ur_queue_handle_t hQueue
      - ur_mem_handle_t hBuffer
      - bool blockingRead
      - size_t offset
      - size_t size
      - void *pDst
      - {group: wait_list}
      - {group: event}
  - name: urEnqueueMemBufferWrite
    params:
      - ur_queue_handle_t hQueue
      - ur_mem_handle_t hBuffer
      - bool blockingWrite
      - size_t offset
      - size_t size
      - const void *pSrc
      - {group: wait_list}
      - {group: event}
  - name: urEnqueueMemBufferReadRect
    params:
      - ur_queue_handle_t hQueue
      - ur_mem_handle_t hBuffer
      - bool blockingRead
      - ur_rect_offset_t bufferOrigin
      - ur_rect_offset_t hostOrigin
      - ur_rect_region_t region
      - size_t bufferRowPitch
      - size_t bufferSlicePitch
      - size_t hostRowPitch
      - size_t hostSlicePitch
      - void *pDst
      - {group: wait_list}
      - {group: event}
    checks:
      - {result: INVALID_SIZE, when: region.width == 0 || region.height == 0 || region.depth == 0}
      - {result: INVALID_SIZE, when: bufferRowPitch != 0 && bufferRowPitch < region.width}
      - {result: INVALID_SIZE, when: hostRowPitch != 0 && hostRowPitch < region.width}
      - {result: INVALID_SIZE, when: "bufferSlicePitch != 0 && bufferSlicePitch < region.height * (bufferRowPitch != 0 ? bufferRowPitch : region.width)"}
      - {result: INVALID_SIZE, when: "bufferSlicePitch != 0 && bufferSlicePitch % (bufferRowPitch != 0 ? bufferRowPitch : region.width) != 0"}
      - {result: INVALID_SIZE, when: "hostSlicePitch != 0 && hostSlicePitch < region.height * (hostRowPitch != 0 ? hostRowPitch : region.width)"}
      - {result: INVALID_SIZE, when: "hostSlicePitch != 0 && hostSlicePitch % (hostRowPitch != 0 ? hostRowPitch : region.width) != 0"}
  - name: urEnqueueMemBufferWriteRect
    params:
      - ur_queue_handle_t hQueue
      - ur_mem_handle_t hBuffer
      - bool blockingWrite
      - ur_rect_offset_t bufferOrigin
      - ur_rect_offset_t hostOrigin
      - ur_rect_region_t region
      - size_t bufferRowPitch
      - size_t bufferSlicePitch
      - size_t hostRowPitch
      - size_t hostSlicePitch
      - void *pSrc
      - {group: wait_list}
      - {group: event}
    checks:
      - {result: INVALID_SIZE, when: region.width == 0 || region.height == 0 || region.depth == 0}
      - {result: INVALID_SIZE, when: bufferRowPitch != 0 && bufferRowPitch < region.width}
      - {result: INVALID_SIZE, when: hostRowPitch != 0 && hostRowPitch < region.width}
      - {result: INVALID_SIZE, when: "bufferSlicePitch != 0 && bufferSlicePitch < region.height * (bufferRowPitch != 0 ? bufferRowPitch : region.width)"}
      - {result: INVALID_SIZE, when: "bufferSlicePitch != 0 && bufferSlicePitch % (bufferRowPitch != 0 ? bufferRowPitch : region.width) != 0"}
      - {result: INVALID_SIZE, when: "hostSlicePitch != 0 && hostSlicePitch < region.height * (hostRowPitch != 0 ? hostRowPitch : region.width)"}
      - {result: INVALID_SIZE, when: "hostSlicePitch != 0 && hostSlicePitch % (hostRowPitch != 0 ? hostRowPitch : region.width) != 0"}
  - name: urEnqueueMemBufferCopy
    params:
      - ur_queue_handle_t hQueue
      - ur_mem_handle_t hBufferSrc
      - ur_mem_handle_t hBufferDst
      - size_t srcOffset
      - size_t dstOffset
      - size_t size
      - {group: wait_list}
      - {group: event}
  - name: urEnqueueMemBufferCopyRect
    params:
      - ur_queue_handle_t hQueue
      - ur_mem_handle_t hBufferSrc
      - ur_mem_handle_t hBufferDst
      - ur_rect_offset_t srcOrigin
      - ur_rect_offset_t dstOrigin
      - ur_rect_region_t region
      - size_t srcRowPitch
      - size_t srcSlicePitch
      - size_t dstRowPitch
      - size_t dstSlicePitch
      - {group: wait_list}
      - {group: event}
    checks:
      - {result: INVALID_SIZE, when: region.width == 0 || region.height == 0 || region.depth == 0}
      - {result: INVALID_SIZE, when: srcRowPitch != 0 && srcRowPitch < region.width}
      - {result: INVALID_SIZE, when: dstRowPitch != 0 && dstRowPitch < region.width}
      - {result: INVALID_SIZE, when: "srcSlicePitch != 0 && srcSlicePitch < region.height * (srcRowPitch != 0 ? srcRowPitch : region.width)"}
      - {result: INVALID_SIZE, when: "srcSlicePitch != 0 && srcSlicePitch % (srcRowPitch != 0 ? srcRowPitch : region.width) != 0"}
      - {result: INVALID_SIZE, when: "dstSlicePitch != 0 && dstSlicePitch < region.height * (dstRowPitch != 0 ? dstRowPitch : region.width)"}
      - {result: INVALID_SIZE, when: "dstSlicePitch != 0 && dstSlicePitch % (dstRowPitch != 0 ? dstRowPitch : region.width) != 0"}
  - name: urEnqueueMemBufferFill
    params:
      - ur_queue_handle_t hQueue
      - ur_mem_handle_t hBuffer
      - const void *pPattern
      - size_t patternSize
      - size_t offset
      - size_t size
      - {group: wait_list}
      - {group: event}
    checks:
      - {result: INVALID_SIZE, when: patternSize == 0 || size == 0}
      - {result: INVALID_SIZE, when: patternSize > size}
      - {result: INVALID_SIZE, when: (patternSize & (patternSize - 1)) != 0}
      - {result: INVALID_SIZE, when: size % patternSize != 0}
      - {result: INVALID_SIZE, when: offset % patternSize != 0}
  - name: urEnqueueMemBufferMap
    params:
      - ur_queue_handle_t hQueue
      - ur_mem_handle_t hBuffer
      - bool blockingMap
      - ur_map_flags_t mapFlags
      - size_t offset
      - size_t size
      - {group: wait_list}
      - {group: event}
      - void **ppRetMap
  - name: urEnqueueMemUnmap
    params:
      - ur_queue_handle_t hQueue
      - ur_mem_handle_t hMem
      - void *pMappedPtr
      - {group: wait_list}
      - {group: event}
  - name: urEnqueueUSMFill
    params:
      - ur_queue_handle_t hQueue
      - void *pMem
      - size_t patternSize
      - const void *pPattern
      - size_t size
      - {group: wait_list}
      - {group: event}
    checks:
      - {result: INVALID_SIZE, when: patternSize == 0 || size == 0}
      - {result: INVALID_SIZE, when: patternSize > size}
      - {result: INVALID_SIZE, when: size % patternSize != 0}
  - name: urEnqueueUSMMemcpy
    by: both
    params:
      - ur_queue_handle_t hQueue
      - bool blocking
      - void *pDst
      - const void *pSrc
      - size_t size
      - {group: wait_list}
      - {group: event}
    checks:
      - {result: INVALID_SIZE, when: size == 0}
  - name: urEnqueueUSMPrefetch
    params:
      - ur_queue_handle_t hQueue
      - const void *pMem
      - size_t size
      - ur_usm_migration_flags_t flags
      - {group: wait_list}
      - {group: event}
    checks:
      - {result: INVALID_SIZE, when: size == 0}
  - name: urEnqueueUSMAdvise
    params:
      - ur_queue_handle_t hQueue
      - const void *pMem
      - size_t size
      - ur_usm_advice_flags_t advice
      - {group: event}
    checks:
      - {result: INVALID_SIZE, when: size == 0}
  - name: urEnqueueUSMFill2D
    params:
      - ur_queue_handle_t hQueue
      - void *pMem
      - size_t pitch
      - size_t patternSize
      - const void *pPattern
      - size_t width
      - size_t height
      - {group: wait_list}
      - {group: event}
    checks:
      - {result: INVALID_SIZE, when: pitch == 0}
      - {result: INVALID_SIZE, when: pitch < width}
      - {result: INVALID_SIZE, when: patternSize == 0}
      - {result: INVALID_SIZE, when: patternSize > width * height}
      - {result: INVALID_SIZE, when: patternSize != 0 && ((patternSize & (patternSize - 1)) != 0)}
      - {result: INVALID_SIZE, when: width == 0}
      - {result: INVALID_SIZE, when: height == 0}
      - {result: INVALID_SIZE, when: width * height % patternSize != 0}
  - name: urEnqueueUSMMemcpy2D
    params:
      - ur_queue_handle_t hQueue
      - bool blocking
      - void *pDst
      - size_t dstPitch
      - const void *pSrc
      - size_t srcPitch
      - size_t width
      - size_t height
      - {group: wait_list}
      - {group: event}
    checks:
      - {result: INVALID_SIZE, when: srcPitch == 0}
      - {result: INVALID_SIZE, when: dstPitch == 0}
      - {result: INVALID_SIZE, when: srcPitch < width}
      - {result: INVALID_SIZE, when: dstPitch < width}
      - {result: INVALID_SIZE, when: height == 0}
  - name: urEnqueueDeviceGlobalVariableWrite
    params:
      - ur_queue_handle_t hQueue
      - ur_program_handle_t hProgram
      - const char *name
      - bool blockingWrite
      - size_t count
      - size_t offset
      - const void *pSrc
      - {group: wait_list}
      - {group: event}
  - name: urEnqueueDeviceGlobalVariableRead
    params:
      - ur_queue_handle_t hQueue
      - ur_program_handle_t hProgram
      - const char *name
      - bool blockingRead
      - size_t count
      - size_t offset
      - void *pDst
      - {group: wait_list}
      - {group: event}
  - name: urEnqueueEventsWaitWithBarrierExt
    params:
      - ur_queue_handle_t hQueue
      - {c: const ur_exp_enqueue_ext_properties_t *pProperties, optional: true}
      - {group: wait_list}
      - {group: event}
  - name: urEnqueueUSMDeviceAllocExp
    params:
      - ur_queue_handle_t hQueue
      - {c: ur_usm_pool_handle_t pPool, optional: true}
      - const size_t size
      - {c: const ur_exp_async_usm_alloc_properties_t *pProperties, optional: true}
      - {group: wait_list}
      - void **ppMem
      - {group: event}
  - name: urEnqueueUSMSharedAllocExp
    params:
      - ur_queue_handle_t hQueue
      - {c: ur_usm_pool_handle_t pPool, optional: true}
      - const size_t size
      - {c: const ur_exp_async_usm_alloc_properties_t *pProperties, optional: true}
      - {group: wait_list}
      - void **ppMem
      - {group: event}
  - name: urEnqueueUSMHostAllocExp
    params:
      - ur_queue_handle_t hQueue
      - {c: ur_usm_pool_handle_t pPool, optional: true}
      - const size_t size
      - {c: const ur_exp_async_usm_alloc_properties_t *pProperties, optional: true}
      - {group: wait_list}
      - void **ppMem
      - {group: event}
  - name: urEnqueueUSMFreeExp
    params:
      - ur_queue_handle_t hQueue
      - {c: ur_usm_pool_handle_t pPool, optional: true}
      - void *pMem
      - {group: wait_list}
      - {group: event}
  - name: urEnqueueCommandBufferExp
    params:
      - ur_queue_handle_t hQueue
      - ur_exp_command_buffer_handle_t hCommandBuffer
      - {group: wait_list}
      - {group: event}
  - name: urEnqueueTimestampRecordingExp
    params:
      - ur_queue_handle_t hQueue
      - bool blocking
      - {group: wait_list}
      - ur_event_handle_t *phEvent
  - name: urEnqueueNativeCommandExp
    params:
      - ur_queue_handle_t hQueue
      - ur_exp_enqueue_native_command_function_t pfnNativeEnqueue
      - {c: void *data, optional: true}
      - uint32_t numMemsInMemList
      - {c: const ur_mem_handle_t *phMemList, count: numMemsInMemList, optional: true}
      - {c: const ur_exp_enqueue_native_command_properties_t *pProperties, optional: true}
      - {group: wait_list}
      - {group: event}
  - name: urUSMHostAlloc
    params:
      - ur_context_handle_t hContext
      - {c: const ur_usm_desc_t *pUSMDesc, optional: true}
      - {c: ur_usm_pool_handle_t pool, optional: true}
      - size_t size
      - void **ppMem
    checks:
      - {result: INVALID_VALUE, when: pUSMDesc && pUSMDesc->align != 0 && ((pUSMDesc->align & (pUSMDesc->align-1)) != 0)}
      - {result: INVALID_USM_SIZE, when: size == 0}
  - name: urUSMDeviceAlloc
    params:
      - ur_context_handle_t hContext
      - ur_device_handle_t hDevice
      - {c: const ur_usm_desc_t *pUSMDesc, optional: true}
      - {c: ur_usm_pool_handle_t pool, optional: true}
      - size_t size
      - void **ppMem
    checks:
      - {result: INVALID_VALUE, when: pUSMDesc && pUSMDesc->align != 0 && ((pUSMDesc->align & (pUSMDesc->align-1)) != 0)}
      - {result: INVALID_USM_SIZE, when: size == 0}
  - name: urUSMSharedAlloc
    params:
      - ur_context_handle_t hContext
      - ur_device_handle_t hDevice
      - {c: const ur_usm_desc_t *pUSMDesc, optional: true}
      - {c: ur_usm_pool_handle_t pool, optional: true}
      - size_t size
      - void **ppMem
    checks:
      - {result: INVALID_VALUE, when: pUSMDesc && pUSMDesc->align != 0 && ((pUSMDesc->align & (pUSMDesc->align-1)) != 0)}
      - {result: INVALID_USM_SIZE, when: size == 0}
  - name: urUSMFree
    params: [ur_context_handle_t hContext, void *pMem]
  - name: urUSMGetMemAllocInfo
    params:
      - ur_context_handle_t hContext
      - const void *pMem
      - ur_usm_alloc_info_t propName
      - {group: query}
  - name: urUSMPoolCreate
    params: [ur_context_handle_t hContext, ur_usm_pool_desc_t *pPoolDesc, ur_usm_pool_handle_t *ppPool]
  - name: urUSMPoolRetain
    by: retain
    params: [ur_usm_pool_handle_t pPool]
  - name: urUSMPoolRelease
    by: release
    params: [ur_usm_pool_handle_t pPool]
  - name: urUSMPoolGetInfo
    params:
      - ur_usm_pool_handle_t hPool
      - ur_usm_pool_info_t propName
      - {group: query}
  - name: urUSMPoolCreateExp
    params:
      - ur_context_handle_t hContext
      - ur_device_handle_t hDevice
      - ur_usm_pool_desc_t *pPoolDesc
      - ur_usm_pool_handle_t *pPool
  - name: urUSMPoolDestroyExp
    params: [ur_context_handle_t hContext, ur_device_handle_t hDevice, ur_usm_pool_handle_t hPool]
  - name: urUSMPoolGetDefaultDevicePoolExp
    params: [ur_context_handle_t hContext, ur_device_handle_t hDevice, ur_usm_pool_handle_t *pPool]
  - name: urUSMPoolGetInfoExp
    params:
      - ur_usm_pool_handle_t hPool
      - ur_usm_pool_info_t propName
      - {c: void *pPropValue, optional: true}
      - {c: size_t *pPropSizeRet, optional: true}
    checks:
      - {result: INVALID_NULL_POINTER, when: pPropValue == NULL && pPropSizeRet == NULL}
  - name: urUSMPoolSetInfoExp
    params: [ur_usm_pool_handle_t hPool, ur_usm_pool_info_t propName, void *pPropValue, size_t propSize]
  - name: urUSMPoolSetDevicePoolExp
    params: [ur_context_handle_t hContext, ur_device_handle_t hDevice, ur_usm_pool_handle_t hPool]
  - name: urUSMPoolGetDevicePoolExp
    params: [ur_context_handle_t hContext, ur_device_handle_t hDevice, ur_usm_pool_handle_t *pPool]
  - name: urUSMPoolTrimToExp
    params:
      - ur_context_handle_t hContext
      - ur_device_handle_t hDevice
      - ur_usm_pool_handle_t hPool
      - size_t minBytesToKeep
  - name: urUSMPitchedAllocExp
    params:
      - ur_context_handle_t hContext
      - ur_device_handle_t hDevice
      - {c: const ur_usm_desc_t *pUSMDesc, optional: true}
      - {c: ur_usm_pool_handle_t pool, optional: true}
      - size_t widthInBytes
      - size_t height
      - size_t elementSizeBytes
      - void **ppMem
      - size_t *pResultPitch
    checks:
      - {result: INVALID_VALUE, when: pUSMDesc && pUSMDesc->align != 0 && ((pUSMDesc->align & (pUSMDesc->align-1)) != 0)}
      - {result: INVALID_USM_SIZE, when: widthInBytes == 0}
  - name: urUSMContextMemcpyExp
    params: [ur_context_handle_t hContext, void *pDst, const void *pSrc, size_t size]
    checks:
      - {result: INVALID_SIZE, when: size == 0}
  - name: urUSMImportExp
    params: [ur_context_handle_t hContext, void *pMem, size_t size]
  - name: urUSMReleaseExp
    params: [ur_context_handle_t hContext, void *pMem]
  - name: urCommandBufferCreateExp
    params:
      - ur_context_handle_t hContext
      - ur_device_handle_t hDevice
      - const ur_exp_command_buffer_desc_t *pCommandBufferDesc
      - ur_exp_command_buffer_handle_t *phCommandBuffer
  - name: urCommandBufferRetainExp
    by: retain
    params: [ur_exp_command_buffer_handle_t hCommandBuffer]
  - name: urCommandBufferReleaseExp
    by: release
    params: [ur_exp_command_buffer_handle_t hCommandBuffer]
  - name: urCommandBufferFinalizeExp
    params: [ur_exp_command_buffer_handle_t hCommandBuffer]
  - name: urCommandBufferAppendKernelLaunchExp
    params:
      - ur_exp_command_buffer_handle_t hCommandBuffer
      - ur_kernel_handle_t hKernel
      - uint32_t workDim
      - {c: const size_t *pGlobalWorkOffset, optional_later: true}
      - const size_t *pGlobalWorkSize
      - {c: const size_t *pLocalWorkSize, optional: true}
      - uint32_t numKernelAlternatives
      - {c: ur_kernel_handle_t *phKernelAlternatives, count: numKernelAlternatives, optional: true}
      - {group: placement}
    checks:
      - {result: INVALID_VALUE, when: phKernelAlternatives == NULL && numKernelAlternatives > 0}
      - {result: INVALID_VALUE, when: phKernelAlternatives != NULL && numKernelAlternatives == 0}
  - name: urCommandBufferAppendUSMMemcpyExp
    params:
      - ur_exp_command_buffer_handle_t hCommandBuffer
      - void *pDst
      - const void *pSrc
      - size_t size
      - {group: placement}
    checks:
      - {result: INVALID_SIZE, when: size == 0}
  - name: urCommandBufferAppendUSMFillExp
    params:
      - ur_exp_command_buffer_handle_t hCommandBuffer
      - void *pMemory
      - const void *pPattern
      - size_t patternSize
      - size_t size
      - {group: placement}
    checks:
      - {result: INVALID_SIZE, when: patternSize == 0 || size == 0}
      - {result: INVALID_SIZE, when: patternSize > size}
      - {result: INVALID_SIZE, when: size % patternSize != 0}
  - name: urCommandBufferAppendMemBufferCopyExp
    params:
      - ur_exp_command_buffer_handle_t hCommandBuffer
      - ur_mem_handle_t hSrcMem
      - ur_mem_handle_t hDstMem
      - size_t srcOffset
      - size_t dstOffset
      - size_t size
      - {group: placement}
  - name: urCommandBufferAppendMemBufferWriteExp
    params:
      - ur_exp_command_buffer_handle_t hCommandBuffer
      - ur_mem_handle_t hBuffer
      - size_t offset
      - size_t size
      - const void *pSrc
      - {group: placement}
  - name: urCommandBufferAppendMemBufferReadExp
    params:
      - ur_exp_command_buffer_handle_t hCommandBuffer
      - ur_mem_handle_t hBuffer
      - size_t offset
      - size_t size
      - void *pDst
      - {group: placement}
  - name: urCommandBufferAppendMemBufferCopyRectExp
    params:
      - ur_exp_command_buffer_handle_t hCommandBuffer
      - ur_mem_handle_t hSrcMem
      - ur_mem_handle_t hDstMem
      - ur_rect_offset_t srcOrigin
      - ur_rect_offset_t dstOrigin
      - ur_rect_region_t region
      - size_t srcRowPitch
      - size_t srcSlicePitch
      - size_t dstRowPitch
      - size_t dstSlicePitch
      - {group: placement}
  - name: urCommandBufferAppendMemBufferWriteRectExp
    params:
      - ur_exp_command_buffer_handle_t hCommandBuffer
      - ur_mem_handle_t hBuffer
      - ur_rect_offset_t bufferOffset
      - ur_rect_offset_t hostOffset
      - ur_rect_region_t region
      - size_t bufferRowPitch
      - size_t bufferSlicePitch
      - size_t hostRowPitch
      - size_t hostSlicePitch
      - void *pSrc
      - {group: placement}
  - name: urCommandBufferAppendMemBufferReadRectExp
    params:
      - ur_exp_command_buffer_handle_t hCommandBuffer
      - ur_mem_handle_t hBuffer
      - ur_rect_offset_t bufferOffset
      - ur_rect_offset_t hostOffset
      - ur_rect_region_t region
      - size_t bufferRowPitch
      - size_t bufferSlicePitch
      - size_t hostRowPitch
      - size_t hostSlicePitch
      - void *pDst
      - {group: placement}
  - name: urCommandBufferAppendMemBufferFillExp
    params:
      - ur_exp_command_buffer_handle_t hCommandBuffer
      - ur_mem_handle_t hBuffer
      - const void *pPattern
      - size_t patternSize
      - size_t offset
      - size_t size
      - {group: placement}
  - name: urCommandBufferAppendUSMPrefetchExp
    params:
      - ur_exp_command_buffer_handle_t hCommandBuffer
      - const void *pMemory
      - size_t size
      - ur_usm_migration_flags_t flags
      - {group: placement}
    checks:
      - {result: INVALID_SIZE, when: size == 0}
  - name: urCommandBufferAppendUSMAdviseExp
    params:
      - ur_exp_command_buffer_handle_t hCommandBuffer
      - const void *pMemory
      - size_t size
      - ur_usm_advice_flags_t advice
      - {group: placement}
    checks:
      - {result: INVALID_SIZE, when: size == 0}
  - name: urCommandBufferAppendNativeCommandExp
    params:
      - ur_exp_command_buffer_handle_t hCommandBuffer
      - ur_exp_command_buffer_native_command_function_t pfnNativeCommand
      - {c: void *pData, optional: true}
      - {c: ur_exp_command_buffer_handle_t hChildCommandBuffer, optional: true}
      - {group: sync_points}
      - {c: ur_exp_command_buffer_sync_point_t *pSyncPoint, optional: true}
  - name: urCommandBufferUpdateKernelLaunchExp
    params:
      - ur_exp_command_buffer_handle_t hCommandBuffer
      - uint32_t numKernelUpdates
      - {c: const ur_exp_command_buffer_update_kernel_launch_desc_t *pUpdateKernelLaunch, count: numKernelUpdates}
    checks:
      - {result: INVALID_SIZE, when: numKernelUpdates == 0}
  - name: urCommandBufferUpdateSignalEventExp
    params: [ur_exp_command_buffer_command_handle_t hCommand, ur_event_handle_t *phSignalEvent]
  - name: urCommandBufferUpdateWaitEventsExp
    params:
      - ur_exp_command_buffer_command_handle_t hCommand
      - {group: wait_list}
  - name: urCommandBufferGetInfoExp
    params:
      - ur_exp_command_buffer_handle_t hCommandBuffer
      - ur_exp_command_buffer_info_t propName
      - {group: query}
  - name: urCommandBufferGetNativeHandleExp
    params: [ur_exp_command_buffer_handle_t hCommandBuffer, ur_native_handle_t *phNativeCommandBuffer]
  - name: urUsmP2PEnablePeerAccessExp
    params: [ur_device_handle_t commandDevice, ur_device_handle_t peerDevice]
  - name: urUsmP2PDisablePeerAccessExp
    params: [ur_device_handle_t commandDevice, ur_device_handle_t peerDevice]
  - name: urUsmP2PPeerAccessGetInfoExp
    params:
      - ur_device_handle_t commandDevice
      - ur_device_handle_t peerDevice
      - ur_exp_peer_info_t propName
      - {group: query}
  - name: urVirtualMemGranularityGetInfo
    params:
      - ur_context_handle_t hContext
      - {c: ur_device_handle_t hDevice, optional: true}
      - size_t allocationSize
      - ur_virtual_mem_granularity_info_t propName
      - {group: query}
  - name: urVirtualMemReserve
    params:
      - ur_context_handle_t hContext
      - {c: const void *pStart, optional: true}
      - size_t size
      - void **ppStart
  - name: urVirtualMemFree
    params: [ur_context_handle_t hContext, const void *pStart, size_t size]
  - name: urVirtualMemMap
    params:
      - ur_context_handle_t hContext
      - const void *pStart
      - size_t size
      - ur_physical_mem_handle_t hPhysicalMem
      - size_t offset
      - ur_virtual_mem_access_flags_t flags
  - name: urVirtualMemUnmap
    params: [ur_context_handle_t hContext, const void *pStart, size_t size]
  - name: urVirtualMemSetAccess
    params: [ur_context_handle_t hContext, const void *pStart, size_t size, ur_virtual_mem_access_flags_t flags]
  - name: urVirtualMemGetInfo
    params:
      - ur_context_handle_t hContext
      - const void *pStart
      - size_t size
      - ur_virtual_mem_info_t propName
      - {group: query}
  - name: urDeviceGet
    params:
      - ur_platform_handle_t hPlatform
      - ur_device_type_t DeviceType
      - uint32_t NumEntries
      - {c: ur_device_handle_t *phDevices, count: NumEntries, optional: true, out: true}
      - {c: uint32_t *pNumDevices, optional: true}
    checks:
      - {result: INVALID_SIZE, when: NumEntries == 0 && phDevices != NULL}
      - {result: INVALID_NULL_POINTER, when: NumEntries > 0 && phDevices == NULL}
  - name: urDeviceGetInfo
    params:
      - ur_device_handle_t hDevice
      - ur_device_info_t propName
      - {group: query}
  - name: urDeviceRetain
    by: shim
    params: [ur_device_handle_t hDevice]
  - name: urDeviceRelease
    by: shim
    params: [ur_device_handle_t hDevice]
  - name: urDevicePartition
    params:
      - ur_device_handle_t hDevice
      - const ur_device_partition_properties_t *pProperties
      - uint32_t NumDevices
      - {c: ur_device_handle_t *phSubDevices, count: NumDevices, optional: true, out: true}
      - {c: uint32_t *pNumDevicesRet, optional: true}
    checks:
      - {result: INVALID_NULL_POINTER, when: NULL == pProperties->pProperties}
  - name: urDeviceSelectBinary
    params:
      - ur_device_handle_t hDevice
      - {c: const ur_device_binary_t *pBinaries, count: NumBinaries}
      - uint32_t NumBinaries
      - uint32_t *pSelectedBinary
    checks:
      - {result: INVALID_SIZE, when: NumBinaries == 0}
  - name: urDeviceGetNativeHandle
    params: [ur_device_handle_t hDevice, ur_native_handle_t *phNativeDevice]
  - name: urDeviceCreateWithNativeHandle
    params:
      - ur_native_handle_t hNativeDevice
      - ur_adapter_handle_t hAdapter
      - {c: const ur_device_native_properties_t *pProperties, optional: true}
      - ur_device_handle_t *phDevice
  - name: urDeviceGetGlobalTimestamps
    params:
      - ur_device_handle_t hDevice
      - {c: uint64_t *pDeviceTimestamp, optional: true}
      - {c: uint64_t *pHostTimestamp, optional: true}
