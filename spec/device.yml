topic: Devices and contexts
doc: >-
  A context is a set of devices of one platform. It owns memory, queues, events and programs,
  and its handles mix only with each other.

objects:
  - {name: Device, receiver: d, invalid: InvalidDevice, forwards: true, doc: 'is one GPU, real or simulated'}
  - {name: Context, receiver: c, invalid: InvalidContext, doc: is a set of devices and the objects that they share}

results:
  - {name: InvalidDevice, id: 30, doc: the device belongs elsewhere or its runtime is closed}
  - {name: InvalidContext, id: 31, doc: the context is closed}

structs:
  - name: DeviceInfo
    info: Device
    doc: describes a device
    fields:
      - {name: Name, type: string, ur: UR_DEVICE_INFO_NAME, doc: is the product name}
      - {name: Vendor, type: string, ur: UR_DEVICE_INFO_VENDOR, doc: is the vendor's name}
      - {name: Architecture, type: string, doc: 'names the instruction set, such as "sm_90" or "gfx90a"'}
      - {name: DriverVersion, type: string, doc: 'is that of the device''s driver as major.minor, if known'}
      - {name: UUID, type: uuid, ur: UR_DEVICE_INFO_UUID, doc: identifies the device in every process}
      - {name: PCIAddress, type: string, ur: UR_DEVICE_INFO_PCI_ADDRESS, doc: 'is domain:bus:device.function in lower-case hexadecimal'}
      - {name: Simulated, type: bool, doc: is true if the device is not hardware}
      - {name: Logical, type: bool, doc: is true if the device is one of several that share a GPU}
      - {name: MemorySize, type: int, ur: UR_DEVICE_INFO_GLOBAL_MEM_SIZE, doc: is the device's memory in bytes}
      - {name: ComputeUnits, type: int, ur: UR_DEVICE_INFO_MAX_COMPUTE_UNITS, doc: counts the multiprocessors}
      - {name: SubGroupSize, type: int, ur: UR_DEVICE_INFO_SUB_GROUP_SIZES_INTEL, doc: is the number of work-items in a warp}
      - {name: MaxGroupSize, type: int, ur: UR_DEVICE_INFO_MAX_WORK_GROUP_SIZE, doc: is the most work-items that a group can have}
      - {name: MaxGroupDims, type: dims, ur: UR_DEVICE_INFO_MAX_WORK_ITEM_SIZES, doc: is the largest extent of a group on each axis}
      - {name: MaxGroups, type: dims, ur: UR_DEVICE_INFO_MAX_WORK_GROUPS_3D, doc: is the most groups that a launch can have on each axis}
      - {name: LocalMemorySize, type: int, ur: UR_DEVICE_INFO_LOCAL_MEM_SIZE, doc: is the most local memory that a group can use in bytes}
      - {name: ConstantMemorySize, type: int, ur: UR_DEVICE_INFO_MAX_CONSTANT_BUFFER_SIZE, doc: 'is the constant memory in bytes, or 0 if unknown'}
      - {name: CacheSize, type: int, ur: UR_DEVICE_INFO_GLOBAL_MEM_CACHE_SIZE, doc: 'is the L2 cache in bytes, or 0 if unknown'}
      - {name: RegistersPerGroup, type: int, ur: UR_DEVICE_INFO_MAX_REGISTERS_PER_WORK_GROUP, doc: 'is the most registers that a group can use, or 0 if unknown'}
      - {name: ClockMHz, type: int, ur: UR_DEVICE_INFO_MAX_CLOCK_FREQUENCY, doc: 'is the multiprocessors'' peak clock, or 0 if unknown'}
      - {name: MemoryClockMHz, type: int, ur: UR_DEVICE_INFO_MEMORY_CLOCK_RATE, doc: 'is the memory''s peak clock, or 0 if unknown'}
      - {name: MemoryBusWidth, type: int, ur: UR_DEVICE_INFO_MEMORY_BUS_WIDTH, doc: 'is the memory bus in bits, or 0 if unknown'}
      - {name: ECC, type: bool, ur: UR_DEVICE_INFO_ERROR_CORRECTION_SUPPORT, doc: is true if the memory corrects errors}
      - {name: Integrated, type: bool, ur: UR_DEVICE_INFO_HOST_UNIFIED_MEMORY, doc: is true if the device shares the host's memory}
      - name: ChecksAccess
        type: bool
        doc: is true if a kernel's access to freed, foreign or unreachable memory always fails
      - name: ExclusiveSharedAccess
        type: bool
        doc: >-
          is true if the host must keep off all shared memory while any kernel runs on the device,
          even a kernel that does not use it. A touch then kills the process. CUDA has this limit
          under WSL and on Jetson
      - {name: RDMA, type: RDMAInfo, doc: describes the support for GPUDirect RDMA}
      - {name: Capabilities, type: '[]Capability', doc: lists the optional features that the device has}
      - {name: Unsupported, type: 'map[Capability]string', doc: says why each other feature is missing}

calls:
  - name: Device.AvailableMemory
    id: 10
    ur: urDeviceGetInfo
    doc: asks the driver how much of the device's memory no process is using
    returns: [{name: size, type: int, doc: the free memory in bytes}]
  - name: Runtime.NewContext
    id: 11
    ur: urContextCreate
    doc: makes a context, which owns the memory, queues and programs that the devices share. It enables no peer access
    params:
      - name: devices
        type: '...Device'
        doc: devices of one platform
        checks: [{rule: not_empty}, {rule: unique, error: InvalidDevice}]
    returns: [{name: made, type: Context, doc: 'the context, which the caller closes'}]
    errors: [{error: InvalidDevice, when: the devices are of several platforms}]
  - name: Context.Close
    id: 12
    ur: urContextRelease
    closes: true
    doc: >-
      closes everything that the context owns. It does not wait: unfinished work is canceled
      where the device can do that, and otherwise keeps what it may use until it ends

interfaces:
  - name: Device
    doc: is one GPU. Calls that allocate, run or enable anything come between Retain and Release
    methods:
      - name: Info
        id: 13
        infallible: true
        doc: describes the device
        returns: [{name: info, type: DeviceInfo, doc: the description}]
      - name: Retain
        id: 14
        doc: prepares the device for work. Several runtimes can hold it at once, so the adapter counts
      - name: Release
        id: 15
        doc: undoes one Retain
      - name: AvailableMemory
        id: 16
        doc: reports the memory that is not in use
        returns: [{name: size, type: int, doc: the free memory in bytes}]
      - name: Alloc
        id: 17
        doc: >-
          allocates memory aligned to 256 bytes or more. Every device of the platform can reach
          host and shared memory, and the host can reach both at the same address
        params: [{name: request, type: AllocRequest, doc: what to allocate}]
        returns: [{name: addr, type: address, doc: the first byte}]
      - name: Free
        id: 18
        doc: releases memory that no unfinished command uses
        params: [{name: memory, type: Memory, doc: the whole of what Alloc returned}]
      - name: NewQueue
        id: 19
        doc: makes an in-order queue that runs independently of every other
        returns: [{name: queue, type: Queue, doc: the queue}]
      - name: NewEvent
        id: 20
        doc: makes an event that the device's queues can record any number of times
        params: [{name: timed, type: bool, doc: whether it keeps the time of its completion}]
        returns: [{name: event, type: Event, doc: the event}]
