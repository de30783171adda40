# What adapters/cuda uses of libcuda. See docs/drivers.md.
driver: cuda
header: cuda.h
since: 11.0
status: CUresult

types:
  - abi: int32
    names: [CUresult, CUdevice, CUdevice_attribute, CUdevice_P2PAttribute, CUfunction_attribute, CUjit_option,
      CUlibraryOption, CUmem_advise, CUmemorytype, CUpointer_attribute]
  - abi: uintptr
    names: [CUcontext, CUdeviceptr, CUevent, CUfunction, CUkernel, CUlibrary, CUmodule, CUstream]

functions:
  # The library and its devices.
  - {role: Version, name: cuDriverGetVersion, params: [int *driverVersion], out: [driverVersion]}
  - {role: Init, name: cuInit, params: [unsigned int Flags]}
  - {local: errorName, name: cuGetErrorName, params: [CUresult error, const char **pStr], out: [pStr]}
  - {role: DeviceCount, name: cuDeviceGetCount, params: [int *count], out: [count]}
  - {role: DeviceGet, name: cuDeviceGet, params: [CUdevice *device, int ordinal], out: [device]}
  - {role: DeviceName, name: cuDeviceGetName, params: [char *name, int len, CUdevice dev], memory: [name]}
  - {role: DeviceUUID, name: cuDeviceGetUuid, params: [CUuuid *uuid, CUdevice dev], memory: [uuid], optional: true}
  - {role: DeviceUUID, name: cuDeviceGetUuid_v2, since: 11.4, params: [CUuuid *uuid, CUdevice dev], memory: [uuid], optional: true}
  - {role: DevicePCIAddress, name: cuDeviceGetPCIBusId, params: [char *pciBusId, int len, CUdevice dev], memory: [pciBusId]}
  - {role: DeviceMemorySize, name: cuDeviceTotalMem_v2, params: [size_t *bytes, CUdevice dev], out: [bytes]}
  - {role: DeviceAttribute, name: cuDeviceGetAttribute, params: [int *pi, CUdevice_attribute attrib, CUdevice dev], out: [pi]}

  # Contexts.
  - {local: retainPrimary, name: cuDevicePrimaryCtxRetain, params: [CUcontext *pctx, CUdevice dev], out: [pctx]}
  - {local: releasePrimary, name: cuDevicePrimaryCtxRelease_v2, params: [CUdevice dev]}
  - {local: pushContext, name: cuCtxPushCurrent_v2, params: [CUcontext ctx]}
  - {local: popContext, name: cuCtxPopCurrent_v2, params: [CUcontext *pctx], out: [pctx]}

  # Memory.
  - {role: MemoryInfo, name: cuMemGetInfo_v2, params: [size_t *free, size_t *total], out: [free, total]}
  - {role: AllocDevice, name: cuMemAlloc_v2, params: [CUdeviceptr *dptr, size_t bytesize], out: [dptr]}
  - {role: AllocHost, name: cuMemHostAlloc, params: [void **pp, size_t bytesize, unsigned int Flags], out: [pp]}
  - role: AllocShared
    name: cuMemAllocManaged
    capability: USMShared
    params: [CUdeviceptr *dptr, size_t bytesize, unsigned int flags]
    out: [dptr]
  - {role: Free, name: cuMemFree_v2, params: [CUdeviceptr dptr]}
  - {role: FreeHost, name: cuMemFreeHost, params: [void *p]}
  - local: pointerAttributes
    name: cuPointerGetAttributes
    params: [unsigned int numAttributes, CUpointer_attribute *attributes, void **data, CUdeviceptr ptr]
    memory: [attributes, data]
  - {local: memcpy, name: cuMemcpyAsync, params: [CUdeviceptr dst, CUdeviceptr src, size_t ByteCount, CUstream hStream]}
  - {local: memcpy2D, name: cuMemcpy2DAsync_v2, params: [const CUDA_MEMCPY2D *pCopy, CUstream hStream], memory: [pCopy]}
  - {role: Fill8, name: cuMemsetD8Async, params: [CUdeviceptr dstDevice, unsigned char uc, size_t N, CUstream hStream]}
  - {role: Fill16, name: cuMemsetD16Async, params: [CUdeviceptr dstDevice, unsigned short us, size_t N, CUstream hStream]}
  - {role: Fill32, name: cuMemsetD32Async, params: [CUdeviceptr dstDevice, unsigned int ui, size_t N, CUstream hStream]}
  - role: Prefetch
    name: cuMemPrefetchAsync
    capability: USMHints
    params: [CUdeviceptr devPtr, size_t count, CUdevice dstDevice, CUstream hStream]
  - role: Advise
    name: cuMemAdvise
    capability: USMHints
    params: [CUdeviceptr devPtr, size_t count, CUmem_advise advice, CUdevice device]

  # Streams and events.
  - {role: StreamCreate, name: cuStreamCreate, params: [CUstream *phStream, unsigned int Flags], out: [phStream]}
  - {role: StreamDestroy, name: cuStreamDestroy_v2, params: [CUstream hStream]}
  - {role: StreamQuery, name: cuStreamQuery, params: [CUstream hStream]}
  - {role: StreamSynchronize, name: cuStreamSynchronize, params: [CUstream hStream]}
  - {role: StreamWaitEvent, name: cuStreamWaitEvent, params: [CUstream hStream, CUevent hEvent, unsigned int Flags]}
  - {local: streamContext, name: cuStreamGetCtx, capability: NativeHandles, params: [CUstream hStream, CUcontext *pctx], out: [pctx]}
  - {role: EventCreate, name: cuEventCreate, params: [CUevent *phEvent, unsigned int Flags], out: [phEvent]}
  - {role: EventDestroy, name: cuEventDestroy_v2, params: [CUevent hEvent]}
  - {role: EventRecord, name: cuEventRecord, params: [CUevent hEvent, CUstream hStream]}
  - {role: EventQuery, name: cuEventQuery, params: [CUevent hEvent]}
  - {role: EventSynchronize, name: cuEventSynchronize, params: [CUevent hEvent]}
  - role: EventElapsed
    name: cuEventElapsedTime
    capability: EventTiming
    params: [float *pMilliseconds, CUevent hStart, CUevent hEnd]
    out: [pMilliseconds]

  # Modules and kernels.
  - local: moduleLoad
    name: cuModuleLoadDataEx
    capability: Kernels
    params: [CUmodule *module, const void *image, unsigned int numOptions, CUjit_option *options, void **optionValues]
    out: [module]
    memory: [options, optionValues]
  - {role: ModuleUnload, name: cuModuleUnload, capability: Kernels, params: [CUmodule hmod]}
  - role: ModuleFunction
    name: cuModuleGetFunction
    capability: Kernels
    params: [CUfunction *hfunc, CUmodule hmod, const char *name]
    out: [hfunc]
    memory: [name]
  - role: FunctionAttribute
    name: cuFuncGetAttribute
    capability: Kernels
    params: [int *pi, CUfunction_attribute attrib, CUfunction hfunc]
    out: [pi]
  - role: SetFunctionAttribute
    name: cuFuncSetAttribute
    capability: Kernels
    params: [CUfunction hfunc, CUfunction_attribute attrib, int value]
  - role: Launch
    name: cuLaunchKernel
    capability: Kernels
    params: [CUfunction f, unsigned int gridDimX, unsigned int gridDimY, unsigned int gridDimZ,
      unsigned int blockDimX, unsigned int blockDimY, unsigned int blockDimZ,
      unsigned int sharedMemBytes, CUstream hStream, void **kernelParams, void **extra]
    memory: [kernelParams]

  # Libraries, whose kernels launch with no current context.
  - local: libraryLoad
    name: cuLibraryLoadData
    since: 12.0
    optional: true
    params: [CUlibrary *library, const void *code, CUjit_option *jitOptions, void **jitOptionsValues,
      unsigned int numJitOptions, CUlibraryOption *libraryOptions, void **libraryOptionValues, unsigned int numLibraryOptions]
    out: [library]
  - {local: libraryUnload, name: cuLibraryUnload, since: 12.0, optional: true, params: [CUlibrary library]}
  - {local: libraryModule, name: cuLibraryGetModule, since: 12.0, optional: true, params: [CUmodule *pMod, CUlibrary library], out: [pMod]}
  - local: libraryKernel
    name: cuLibraryGetKernel
    since: 12.0
    optional: true
    params: [CUkernel *pKernel, CUlibrary library, const char *name]
    out: [pKernel]
    memory: [name]
  - {local: kernelFunction, name: cuKernelGetFunction, since: 12.0, optional: true, params: [CUfunction *pFunc, CUkernel kernel], out: [pFunc]}

  # Peers.
  - role: CanAccessPeer
    name: cuDeviceCanAccessPeer
    capability: USMP2P
    params: [int *canAccessPeer, CUdevice dev, CUdevice peerDev]
    out: [canAccessPeer]
  - role: PeerAttribute
    name: cuDeviceGetP2PAttribute
    capability: USMP2P
    params: [int *value, CUdevice_P2PAttribute attrib, CUdevice srcDevice, CUdevice dstDevice]
    out: [value]
  - {local: enablePeer, name: cuCtxEnablePeerAccess, capability: USMP2P, params: [CUcontext peerContext, unsigned int Flags]}
  - {local: disablePeer, name: cuCtxDisablePeerAccess, capability: USMP2P, params: [CUcontext peerContext]}

constants:
  - {role: InvalidValue, name: CUDA_ERROR_INVALID_VALUE, value: 1}
  - {role: NoDevice, name: CUDA_ERROR_NO_DEVICE, value: 100}
  - {local: invalidContext, name: CUDA_ERROR_INVALID_CONTEXT, value: 201}
  - {role: NotReady, name: CUDA_ERROR_NOT_READY, value: 600}

  - {role: AttrMaxGroupSize, name: CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, value: 1}
  - {role: AttrMaxGroupX, name: CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, value: 2}
  - {role: AttrMaxGroupY, name: CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, value: 3}
  - {role: AttrMaxGroupZ, name: CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, value: 4}
  - {role: AttrMaxGroupsX, name: CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, value: 5}
  - {role: AttrMaxGroupsY, name: CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, value: 6}
  - {role: AttrMaxGroupsZ, name: CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, value: 7}
  - {role: AttrLocalMemory, name: CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, value: 8}
  - {role: AttrSubGroupSize, name: CU_DEVICE_ATTRIBUTE_WARP_SIZE, value: 10}
  - {role: AttrMaxPitch, name: CU_DEVICE_ATTRIBUTE_MAX_PITCH, value: 11}
  - {role: AttrComputeUnits, name: CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, value: 16}
  - {local: attrMajor, name: CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, value: 75}
  - {local: attrMinor, name: CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, value: 76}
  - {role: AttrManagedMemory, name: CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY, value: 83}
  - {role: AttrConcurrentManaged, name: CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, value: 89}
  - {role: AttrLocalMemoryOptIn, name: CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, value: 97, optional: true}
  - {role: PeerAtomics, name: CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED, value: 3}

  - {role: HostPortable, name: CU_MEMHOSTALLOC_PORTABLE, value: 1}
  - {role: HostMapped, name: CU_MEMHOSTALLOC_DEVICEMAP, value: 2}
  - {role: AttachGlobal, name: CU_MEM_ATTACH_GLOBAL, value: 1}
  - {role: MemoryHost, name: CU_MEMORYTYPE_HOST, value: 1}
  - {role: MemoryDevice, name: CU_MEMORYTYPE_DEVICE, value: 2}
  - {local: memoryUnified, name: CU_MEMORYTYPE_UNIFIED, value: 4}
  - {local: pointerType, name: CU_POINTER_ATTRIBUTE_MEMORY_TYPE, value: 2}
  - {local: pointerManaged, name: CU_POINTER_ATTRIBUTE_IS_MANAGED, value: 8}
  - {local: pointerOrdinal, name: CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, value: 9}
  - {local: pointerBase, name: CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, value: 11}
  - {local: pointerSize, name: CU_POINTER_ATTRIBUTE_RANGE_SIZE, value: 12}

  - {role: HostDevice, name: CU_DEVICE_CPU, value: -1}
  - {role: SetReadMostly, name: CU_MEM_ADVISE_SET_READ_MOSTLY, value: 1}
  - {role: UnsetReadMostly, name: CU_MEM_ADVISE_UNSET_READ_MOSTLY, value: 2}
  - {role: SetPreferredLocation, name: CU_MEM_ADVISE_SET_PREFERRED_LOCATION, value: 3}
  - {role: UnsetPreferredLocation, name: CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION, value: 4}
  - {role: SetAccessedBy, name: CU_MEM_ADVISE_SET_ACCESSED_BY, value: 5}
  - {role: UnsetAccessedBy, name: CU_MEM_ADVISE_UNSET_ACCESSED_BY, value: 6}

  - {role: StreamNonBlocking, name: CU_STREAM_NON_BLOCKING, value: 1}
  - {role: StreamLegacy, name: CU_STREAM_LEGACY, value: 1}
  - {role: StreamPerThread, name: CU_STREAM_PER_THREAD, value: 2}
  - {role: EventUntimed, name: CU_EVENT_DISABLE_TIMING, value: 2}

  - {local: jitErrorLog, name: CU_JIT_ERROR_LOG_BUFFER, value: 5}
  - {local: jitErrorLogSize, name: CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, value: 6}
  - {role: FunctionMaxGroupSize, name: CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, value: 0}
  - {role: FunctionLocalMemory, name: CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, value: 1}
  - {role: FunctionMaxDynamicMemory, name: CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, value: 8, optional: true}

# DeviceFault and DeviceLost are only for failures after which the context runs nothing.
codes:
  - {name: CUDA_ERROR_INVALID_VALUE, value: 1, result: InvalidValue}
  - {name: CUDA_ERROR_OUT_OF_MEMORY, value: 2, result: OutOfDeviceMemory}
  - {name: CUDA_ERROR_NOT_INITIALIZED, value: 3, result: Uninitialized}
  - {name: CUDA_ERROR_DEINITIALIZED, value: 4, result: DeviceLost}
  - {name: CUDA_ERROR_STUB_LIBRARY, value: 34, since: 11.1, result: Uninitialized}
  - {name: CUDA_ERROR_DEVICE_UNAVAILABLE, value: 46, since: 11.7, result: OutOfResources}
  - {name: CUDA_ERROR_NO_DEVICE, value: 100, result: DeviceNotFound}
  - {name: CUDA_ERROR_INVALID_DEVICE, value: 101, result: InvalidDevice}
  - {name: CUDA_ERROR_INVALID_IMAGE, value: 200, result: ProgramBuildFailure}
  - {name: CUDA_ERROR_INVALID_CONTEXT, value: 201, result: InvalidContext}
  - {name: CUDA_ERROR_NO_BINARY_FOR_GPU, value: 209, result: InvalidBinary}
  - {name: CUDA_ERROR_ECC_UNCORRECTABLE, value: 214, result: DeviceLost}
  - {name: CUDA_ERROR_PEER_ACCESS_UNSUPPORTED, value: 217, result: PeerAccessUnsupported}
  - {name: CUDA_ERROR_INVALID_PTX, value: 218, result: ProgramBuildFailure}
  - {name: CUDA_ERROR_NVLINK_UNCORRECTABLE, value: 220, result: DeviceLost}
  - {name: CUDA_ERROR_JIT_COMPILER_NOT_FOUND, value: 221, result: ProgramBuildFailure}
  - {name: CUDA_ERROR_UNSUPPORTED_PTX_VERSION, value: 222, since: 11.1, result: ProgramBuildFailure}
  - {name: CUDA_ERROR_JIT_COMPILATION_DISABLED, value: 223, since: 11.2, result: ProgramBuildFailure}
  - {name: CUDA_ERROR_CONTAINED, value: 226, since: 12.8, result: DeviceFault}
  - {name: CUDA_ERROR_INVALID_SOURCE, value: 300, result: ProgramBuildFailure}
  - {name: CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND, value: 302, result: ProgramBuildFailure}
  - {name: CUDA_ERROR_SHARED_OBJECT_INIT_FAILED, value: 303, result: ProgramBuildFailure}
  - {name: CUDA_ERROR_INVALID_HANDLE, value: 400, result: InvalidValue}
  - {name: CUDA_ERROR_ILLEGAL_STATE, value: 401, result: InvalidOperation}
  - {name: CUDA_ERROR_NOT_FOUND, value: 500, result: InvalidKernelName}
  - {name: CUDA_ERROR_NOT_READY, value: 600, result: NotReady}
  - {name: CUDA_ERROR_ILLEGAL_ADDRESS, value: 700, result: DeviceFault}
  - {name: CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, value: 701, result: OutOfResources}
  - {name: CUDA_ERROR_LAUNCH_TIMEOUT, value: 702, result: DeviceFault}
  - {name: CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED, value: 704, result: PeerAccessAlreadyEnabled}
  - {name: CUDA_ERROR_PEER_ACCESS_NOT_ENABLED, value: 705, result: PeerAccessNotEnabled}
  - {name: CUDA_ERROR_CONTEXT_IS_DESTROYED, value: 709, result: DeviceLost}
  - {name: CUDA_ERROR_ASSERT, value: 710, result: DeviceFault}
  - {name: CUDA_ERROR_TOO_MANY_PEERS, value: 711, result: TooManyPeers}
  - {name: CUDA_ERROR_HARDWARE_STACK_ERROR, value: 714, result: DeviceFault}
  - {name: CUDA_ERROR_ILLEGAL_INSTRUCTION, value: 715, result: DeviceFault}
  - {name: CUDA_ERROR_MISALIGNED_ADDRESS, value: 716, result: DeviceFault}
  - {name: CUDA_ERROR_INVALID_ADDRESS_SPACE, value: 717, result: DeviceFault}
  - {name: CUDA_ERROR_INVALID_PC, value: 718, result: DeviceFault}
  - {name: CUDA_ERROR_LAUNCH_FAILED, value: 719, result: DeviceFault}
  - {name: CUDA_ERROR_TENSOR_MEMORY_LEAK, value: 721, since: 12.8, result: DeviceFault}
  - {name: CUDA_ERROR_NOT_PERMITTED, value: 800, result: InvalidOperation}
  - {name: CUDA_ERROR_NOT_SUPPORTED, value: 801, result: UnsupportedFeature}
  - {name: CUDA_ERROR_MPS_CLIENT_TERMINATED, value: 810, since: 11.8, result: DeviceLost}
  - {name: CUDA_ERROR_EXTERNAL_DEVICE, value: 911, since: 11.4, result: DeviceLost}

structs:
  - {role: RawUUID, name: CUuuid, size: 16, fields: [{field: 'char bytes[16]', offset: 0}]}
  - local: copy2D
    name: CUDA_MEMCPY2D
    size: 128
    fields:
      - {field: CUmemorytype srcMemoryType, offset: 16}
      - {field: CUdeviceptr srcDevice, offset: 32}
      - {field: size_t srcPitch, offset: 48}
      - {field: CUmemorytype dstMemoryType, offset: 72}
      - {field: CUdeviceptr dstDevice, offset: 88}
      - {field: size_t dstPitch, offset: 104}
      - {field: size_t WidthInBytes, offset: 112}
      - {field: size_t Height, offset: 120}
