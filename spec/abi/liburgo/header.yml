# What urgo.h says beyond the declarations of the folder above: the calls that liburgo promises, in
# the header's order, and what each does. A call's doc continues a sentence that starts with its name.
# Programs link against these, so none may ever be taken out.

# The tags of the structures. The folder above has only those that urgo reads.
structure_types:
  - {name: CONTEXT_PROPERTIES, value: 0}
  - {name: BUFFER_PROPERTIES, value: 2}
  - {name: BUFFER_REGION, value: 3}
  - {name: PROGRAM_PROPERTIES, value: 6}
  - {name: USM_DESC, value: 7}
  - {name: USM_POOL_DESC, value: 10}
  - {name: DEVICE_BINARY, value: 12}
  - {name: CONTEXT_NATIVE_PROPERTIES, value: 16}
  - {name: KERNEL_NATIVE_PROPERTIES, value: 17}
  - {name: QUEUE_NATIVE_PROPERTIES, value: 18}
  - {name: MEM_NATIVE_PROPERTIES, value: 19}
  - {name: EVENT_NATIVE_PROPERTIES, value: 20}
  - {name: PLATFORM_NATIVE_PROPERTIES, value: 21}
  - {name: DEVICE_NATIVE_PROPERTIES, value: 22}
  - {name: PROGRAM_NATIVE_PROPERTIES, value: 23}
  - {name: QUEUE_NATIVE_DESC, value: 25}
  - {name: DEVICE_PARTITION_PROPERTIES, value: 26}
  - {name: KERNEL_ARG_MEM_OBJ_PROPERTIES, value: 27}
  - {name: KERNEL_ARG_POINTER_PROPERTIES, value: 29}
  - {name: KERNEL_EXEC_INFO_PROPERTIES, value: 31}
  - {name: KERNEL_ARG_VALUE_PROPERTIES, value: 32}
  - {name: KERNEL_ARG_LOCAL_PROPERTIES, value: 33}
  - {name: EXP_COMMAND_BUFFER_UPDATE_KERNEL_LAUNCH_DESC, value: 0x1001}
  - {name: EXP_COMMAND_BUFFER_UPDATE_MEMOBJ_ARG_DESC, value: 0x1002}
  - {name: EXP_COMMAND_BUFFER_UPDATE_POINTER_ARG_DESC, value: 0x1003}
  - {name: EXP_COMMAND_BUFFER_UPDATE_VALUE_ARG_DESC, value: 0x1004}
  - {name: EXP_ASYNC_USM_ALLOC_PROPERTIES, value: 0x2050}
  - {name: EXP_ENQUEUE_NATIVE_COMMAND_PROPERTIES, value: 0x3000}
  - {name: EXP_ENQUEUE_EXT_PROPERTIES, value: 0x4000}

sections:
  - title: The adapter
    doc: There is one adapter, which has the platforms of every vendor.
    functions:
      - {name: urAdapterGet, doc: 'starts urgo if need be, and gives a reference to the adapter'}
      - {name: urAdapterRetain, doc: adds a reference}
      - {name: urAdapterRelease, doc: 'takes a reference away. The last closes the drivers, so release all else first'}
      - {name: urAdapterGetLastError, doc: 'gives the message and the vendor''s code of this thread''s last failure, whatever its result. The thread''s next failure overwrites the text'}
      - {name: urAdapterGetInfo, doc: 'answers a query. The backend is unknown if the platforms differ in theirs, or if there is none'}
      - {name: urAdapterSetLoggerCallback, doc: 'has a function called with the message of each failure, on the thread that failed'}
      - {name: urAdapterSetLoggerCallbackLevel, doc: silences that function if the level is above that of errors}

  - title: Platforms and devices
    doc: A platform is the devices of one driver. Both live as long as the adapter.
    functions:
      - {name: urPlatformGet, doc: 'lists the platforms. There is none on a machine without a GPU, unless URGO_ADAPTER is null'}
      - {name: urPlatformGetInfo, doc: 'answers a query. The backend of simulated devices is CUDA, and their version is "simulated"'}
      - {name: urPlatformGetApiVersion, doc: gives the version of Unified Runtime that this header follows}
      - {name: urPlatformGetBackendOption, doc: 'gives the empty string for each of -O0 to -O3, since images come compiled'}
      - {name: urPlatformGetNativeHandle, doc: would give the driver's handle of a platform}
      - {name: urPlatformCreateWithNativeHandle, doc: would find a platform by the driver's handle}
      - {name: urDeviceGet, doc: 'lists a platform''s devices of one type. All are GPUs, and the first is the default'}
      - {name: urDeviceGetInfo, doc: answers a query about a device}
      - {name: urDeviceRetain, doc: 'does nothing, since devices are not counted'}
      - {name: urDeviceRelease, doc: does nothing either}
      - {name: urDevicePartition, doc: always fails. URGO_LOGICAL_DEVICES splits a GPU instead}
      - {name: urDeviceSelectBinary, doc: 'picks the first image whose target suits the device: "nvptx64" or "amdgcn"'}
      - {name: urDeviceGetNativeHandle, doc: gives the CUdevice or the HIP ordinal}
      - {name: urDeviceCreateWithNativeHandle, doc: finds the device that has such a handle. It fails if both vendors have one}
      - {name: urDeviceGetGlobalTimestamps, doc: 'gives the nanoseconds since 1970 twice, because events are dated by the host''s clock'}

  - title: Peer access
    doc: It lets the kernels of one device use another's memory, in that direction only.
    functions:
      - {name: urUsmP2PPeerAccessGetInfoExp, doc: 'says whether commandDevice can reach the memory of peerDevice, or use atomics on it'}
      - {name: urUsmP2PEnablePeerAccessExp, doc: 'lets commandDevice reach all memory of peerDevice, whenever it was allocated'}
      - {name: urUsmP2PDisablePeerAccessExp, doc: undoes that. Finish the work that needs the access first}

  - title: Contexts
    doc: A context joins devices of one platform. What is made in it keeps it alive, but for USM, which ends with it.
    functions:
      - {name: urContextCreate, doc: makes a context. It enables no peer access}
      - {name: urContextRetain, doc: adds a reference}
      - {name: urContextRelease, doc: takes a reference away}
      - {name: urContextGetInfo, doc: answers a query about a context}
      - {name: urContextGetNativeHandle, doc: 'gives the primary CUcontext, or the HIP ordinal, of the first device'}
      - {name: urContextCreateWithNativeHandle, doc: makes a context from such a handle. It takes no other CUcontext than a primary one}
      - {name: urContextSetExtendedDeleter, doc: has a function called when the context ends}

  - title: Queues
    doc: A queue runs commands on one device, in order unless its flags say otherwise.
    functions:
      - {name: urQueueCreate, doc: makes a queue}
      - {name: urQueueRetain, doc: adds a reference}
      - {name: urQueueRelease, doc: takes a reference away. The last waits for the queue's commands}
      - {name: urQueueGetInfo, doc: answers a query about a queue}
      - {name: urQueueFinish, doc: 'waits for the commands submitted so far, and reports a kernel''s fault'}
      - {name: urQueueFlush, doc: 'does nothing, since no command is held back'}
      - {name: urQueueGetNativeHandle, doc: gives the driver's stream. The queue runs in order from then on}
      - {name: urQueueCreateWithNativeHandle, doc: 'makes a queue over a stream of the program''s, which stays its owner'}
      - {name: urEnqueueEventsWait, doc: 'enqueues a command that only waits: for the given events or, without any, for the queue''s earlier commands'}
      - {name: urEnqueueEventsWaitWithBarrier, doc: 'does the same, and holds the queue''s later commands back too'}
      - {name: urEnqueueEventsWaitWithBarrierExt, doc: 'is the same with properties, which change nothing'}
      - {name: urEnqueueTimestampRecordingExp, doc: 'enqueues a command whose event has a time, also on a queue that does not profile'}
      - {name: urEnqueueNativeCommandExp, doc: calls a function at once. What that submits to the queue's stream counts as one command}

  - title: Events
    doc: An event tells of one command.
    functions:
      - {name: urEventWait, doc: waits until the events' commands have ended}
      - {name: urEventRetain, doc: adds a reference}
      - {name: urEventRelease, doc: takes a reference away. The command goes on}
      - {name: urEventGetInfo, doc: 'answers a query about an event, without waiting'}
      - {name: urEventGetProfilingInfo, doc: gives one of a command's times in nanoseconds. Its queue must profile}
      - {name: urEventSetCallback, doc: 'has a function called, on another thread, once the command has reached a status'}
      - {name: urEventGetNativeHandle, doc: gives the driver's event}
      - {name: urEventCreateWithNativeHandle, doc: 'makes an event from one that the program has recorded, and still owns'}

  - title: Unified shared memory
    doc: USM is memory with an address. Copies also take the program's own memory.
    functions:
      - {name: urUSMHostAlloc, doc: 'allocates pinned host memory, which every device of the context can reach'}
      - {name: urUSMDeviceAlloc, doc: 'allocates memory on a device, which the host cannot reach'}
      - {name: urUSMSharedAlloc, doc: allocates memory that migrates between the host and devices}
      - {name: urUSMPitchedAllocExp, doc: 'allocates device memory for rows, and gives the distance between two'}
      - {name: urUSMFree, doc: 'frees an allocation. It does not wait, but the memory is reused only after the work submitted so far'}
      - {name: urUSMGetMemAllocInfo, doc: answers a query about the allocation that holds an address}
      - {name: urUSMImportExp, doc: 'pins memory of the program''s, so that it counts as host USM'}
      - {name: urUSMReleaseExp, doc: 'undoes that, after waiting for the context''s work'}
      - {name: urUSMContextMemcpyExp, doc: 'copies without a queue, and returns when the copy has ended'}
      - {name: urEnqueueUSMMemcpy, doc: 'enqueues a copy, also between devices without peer access. One to the program''s own memory has ended when the call returns'}
      - {name: urEnqueueUSMMemcpy2D, doc: does the same for evenly spaced rows}
      - {name: urEnqueueUSMFill, doc: enqueues the filling of memory with copies of a pattern}
      - {name: urEnqueueUSMFill2D, doc: does the same for evenly spaced rows}
      - {name: urEnqueueUSMPrefetch, doc: enqueues the migration of shared memory to the queue's device}
      - {name: urEnqueueUSMAdvise, doc: 'tells the driver how shared memory will be used. It changes speed, never contents'}
      - {name: urEnqueueUSMDeviceAllocExp, doc: allocates device memory for the queue's later commands}
      - {name: urEnqueueUSMSharedAllocExp, doc: does the same with shared memory}
      - {name: urEnqueueUSMHostAllocExp, doc: does the same with host memory}
      - {name: urEnqueueUSMFreeExp, doc: frees an allocation after the queue's earlier commands}

  - title: Pools
    doc: A pool keeps accounts and limits. The memory of all a context's pools is cached together.
    functions:
      - {name: urUSMPoolCreate, doc: makes a pool for every kind of USM}
      - {name: urUSMPoolRetain, doc: adds a reference}
      - {name: urUSMPoolRelease, doc: takes a reference away}
      - {name: urUSMPoolGetInfo, doc: answers a query about a pool}
      - {name: urUSMPoolCreateExp, doc: makes a pool for the memory of one device}
      - {name: urUSMPoolDestroyExp, doc: releases such a pool}
      - {name: urUSMPoolGetDefaultDevicePoolExp, doc: gives the pool that a device starts with}
      - {name: urUSMPoolGetDevicePoolExp, doc: gives the pool from which a device's queues allocate now}
      - {name: urUSMPoolSetDevicePoolExp, doc: chooses that pool}
      - {name: urUSMPoolGetInfoExp, doc: answers a query into a buffer that it takes to be large enough}
      - {name: urUSMPoolSetInfoExp, doc: 'sets a pool''s release threshold, or resets one of its peaks'}
      - {name: urUSMPoolTrimToExp, doc: 'gives all cached memory back to the driver, unless less than minBytesToKeep would be left'}

  - title: Virtual memory
    doc: Addresses and the memory behind them are made apart. Sizes and addresses are multiples of the granularity.
    functions:
      - {name: urVirtualMemGranularityGetInfo, doc: 'gives the granularity of one device, or of all in the context'}
      - {name: urVirtualMemReserve, doc: reserves addresses with nothing behind them. pStart is only a wish}
      - {name: urVirtualMemFree, doc: gives a whole reservation back}
      - {name: urVirtualMemMap, doc: puts all of some physical memory behind reserved addresses}
      - {name: urVirtualMemUnmap, doc: 'removes whole mappings, after waiting for the context''s work'}
      - {name: urVirtualMemSetAccess, doc: says what the context's devices may do to whole mappings}
      - {name: urVirtualMemGetInfo, doc: gives that access}
      - {name: urPhysicalMemCreate, doc: allocates memory of a device that has no address until it is mapped}
      - {name: urPhysicalMemRetain, doc: adds a reference}
      - {name: urPhysicalMemRelease, doc: takes a reference away. The memory lives on while it is mapped}
      - {name: urPhysicalMemGetInfo, doc: answers a query about physical memory}

  - title: Buffers
    doc: A buffer is memory without a fixed address, which moves to the device whose command needs it.
    functions:
      - {name: urMemBufferCreate, doc: makes a buffer}
      - {name: urMemBufferPartition, doc: makes a buffer of a range of another}
      - {name: urMemRetain, doc: adds a reference}
      - {name: urMemRelease, doc: takes a reference away}
      - {name: urMemGetInfo, doc: answers a query about a buffer}
      - {name: urMemGetNativeHandle, doc: 'moves a buffer to a device, and gives its address there'}
      - {name: urMemBufferCreateWithNativeHandle, doc: 'makes a buffer of device memory that stays the program''s, from an address to the end of its allocation'}
      - {name: urEnqueueMemBufferRead, doc: enqueues a copy from a buffer to the host}
      - {name: urEnqueueMemBufferWrite, doc: enqueues a copy from the host to a buffer}
      - {name: urEnqueueMemBufferCopy, doc: enqueues a copy between buffers}
      - {name: urEnqueueMemBufferReadRect, doc: is urEnqueueMemBufferRead for a box of rows and slices}
      - {name: urEnqueueMemBufferWriteRect, doc: is urEnqueueMemBufferWrite for such a box}
      - {name: urEnqueueMemBufferCopyRect, doc: is urEnqueueMemBufferCopy for such a box}
      - {name: urEnqueueMemBufferFill, doc: enqueues the filling of a range of a buffer with copies of a pattern}
      - {name: urEnqueueMemBufferMap, doc: gives host memory that holds a range of a buffer once the command has ended}
      - {name: urEnqueueMemUnmap, doc: 'ends that, and puts what the host has written into the buffer'}

  - title: Programs
    doc: A program is compiled code for some devices of a context.
    functions:
      - {name: urProgramCreateWithBinary, doc: 'makes a program from one image for each device: PTX, a cubin, a fat binary, an AMD code object or an offload bundle. It copies them'}
      - {name: urProgramCreateWithIL, doc: 'always fails, since these devices do not compile SPIR-V'}
      - {name: urProgramBuild, doc: 'loads a program on all its devices, which its kernels need. The options change nothing'}
      - {name: urProgramBuildExp, doc: does the same on some of them}
      - {name: urProgramCompile, doc: 'loads a program too, which is the only way to find its errors'}
      - {name: urProgramCompileExp, doc: does the same on some devices}
      - {name: urProgramLink, doc: gathers programs into one. It resolves no symbol between them}
      - {name: urProgramLinkExp, doc: does the same for some devices}
      - {name: urProgramRetain, doc: adds a reference}
      - {name: urProgramRelease, doc: takes a reference away}
      - {name: urProgramGetInfo, doc: answers a query about a program}
      - {name: urProgramGetBuildInfo, doc: 'answers a query about its build on one device, such as for the log'}
      - {name: urProgramGetFunctionPointer, doc: gives the driver's handle of a kernel}
      - {name: urProgramGetGlobalVariablePointer, doc: gives the size and the address of a variable on one device}
      - {name: urProgramGetNativeHandle, doc: 'gives the driver''s module on the program''s first device, and builds the program there if need be'}
      - {name: urProgramCreateWithNativeHandle, doc: would make a program from such a module}
      - {name: urProgramSetSpecializationConstants, doc: would give values to the constants of SPIR-V}
      - {name: urEnqueueDeviceGlobalVariableWrite, doc: enqueues a copy of count bytes into a variable on the queue's device}
      - {name: urEnqueueDeviceGlobalVariableRead, doc: enqueues such a copy out of a variable}

  - title: Kernels
    doc: A kernel keeps the arguments that it is given, so threads that set different ones need a kernel each.
    functions:
      - {name: urKernelCreate, doc: finds a kernel in a program that has been built}
      - {name: urKernelRetain, doc: adds a reference}
      - {name: urKernelRelease, doc: takes a reference away}
      - {name: urKernelSetArgValue, doc: 'copies the bytes of an argument, which must be as many as the parameter has. An integer may be wider by zeros'}
      - {name: urKernelSetArgPointer, doc: 'sets an argument to an address. It takes the address itself, not a pointer to it'}
      - {name: urKernelSetArgMemObj, doc: sets an argument to a buffer}
      - {name: urKernelSetArgLocal, doc: sets aside local memory for each work-group. The argument is its offset in the dynamic shared memory}
      - {name: urKernelSetExecInfo, doc: 'changes nothing: a kernel reaches all USM, and the driver chooses the cache'}
      - {name: urKernelSetSpecializationConstants, doc: would give values to the constants of SPIR-V}
      - {name: urKernelGetInfo, doc: answers a query about a kernel}
      - {name: urKernelGetGroupInfo, doc: answers one about its work-groups on a device}
      - {name: urKernelGetSubGroupInfo, doc: answers one about its warps on a device}
      - {name: urKernelGetSuggestedLocalWorkSize, doc: gives the group size that a launch without one would get}
      - {name: urKernelSuggestMaxCooperativeGroupCount, doc: counts the groups that can run at once. That is 0 for a group that cannot be launched}
      - {name: urKernelGetNativeHandle, doc: gives the driver's function on the first device}
      - {name: urKernelCreateWithNativeHandle, doc: would make a kernel from such a function}
      - {name: urEnqueueKernelLaunch, doc: 'enqueues a kernel with its present arguments. The global size counts work-items, not groups. Without a local size, urgo chooses one that divides it'}

  - title: Command buffers
    doc: A command buffer records commands once for any number of runs. They run one after the other, which meets every sync point.
    functions:
      - {name: urCommandBufferCreateExp, doc: makes an empty command buffer for one device}
      - {name: urCommandBufferRetainExp, doc: adds a reference}
      - {name: urCommandBufferReleaseExp, doc: takes a reference away}
      - {name: urCommandBufferGetInfoExp, doc: answers a query about a command buffer}
      - {name: urCommandBufferAppendKernelLaunchExp, doc: records a launch with the kernel's present arguments. An update can switch to one of the alternatives}
      - {name: urCommandBufferAppendUSMMemcpyExp, doc: records what urEnqueueUSMMemcpy would enqueue}
      - {name: urCommandBufferAppendUSMFillExp, doc: records what urEnqueueUSMFill would enqueue}
      - {name: urCommandBufferAppendUSMPrefetchExp, doc: records what urEnqueueUSMPrefetch would enqueue}
      - {name: urCommandBufferAppendUSMAdviseExp, doc: records what urEnqueueUSMAdvise would enqueue}
      - {name: urCommandBufferAppendMemBufferReadExp, doc: records what urEnqueueMemBufferRead would enqueue}
      - {name: urCommandBufferAppendMemBufferWriteExp, doc: records what urEnqueueMemBufferWrite would enqueue}
      - {name: urCommandBufferAppendMemBufferCopyExp, doc: records what urEnqueueMemBufferCopy would enqueue}
      - {name: urCommandBufferAppendMemBufferReadRectExp, doc: records what urEnqueueMemBufferReadRect would enqueue}
      - {name: urCommandBufferAppendMemBufferWriteRectExp, doc: records what urEnqueueMemBufferWriteRect would enqueue}
      - {name: urCommandBufferAppendMemBufferCopyRectExp, doc: records what urEnqueueMemBufferCopyRect would enqueue}
      - {name: urCommandBufferAppendMemBufferFillExp, doc: records what urEnqueueMemBufferFill would enqueue}
      - {name: urCommandBufferAppendNativeCommandExp, doc: 'records, as one command, the nodes that a function adds to the driver''s graph of the child buffer'}
      - {name: urCommandBufferGetNativeHandleExp, doc: gives that graph}
      - {name: urCommandBufferFinalizeExp, doc: ends the recording}
      - {name: urEnqueueCommandBufferExp, doc: enqueues the commands of a finalized buffer}
      - {name: urCommandBufferUpdateKernelLaunchExp, doc: 'changes recorded launches of an updatable buffer: all that it is given, or none'}
      - {name: urCommandBufferUpdateSignalEventExp, doc: gives a command that was recorded with an event a new one for its later runs}
      - {name: urCommandBufferUpdateWaitEventsExp, doc: gives a recorded command as many other events to wait for}
