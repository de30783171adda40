topic: Unified shared memory
doc: >-
  Every size, offset and pitch of these calls counts bytes. `ur.AllocDevice`, `ur.Write` and their kin
  are the same calls for typed memory, and count elements.

capabilities:
  - {name: USMShared, text: usm-shared, id: 1, ur: UR_DEVICE_INFO_USM_SINGLE_SHARED_SUPPORT, doc: is memory that migrates between the host and devices}
  - {name: USMHints, text: usm-hints, id: 2, doc: is prefetching of shared memory and advice on it}

objects:
  - name: Memory
    receiver: m
    invalid: InvalidMemObject
    driver_type: Span
    doc: is a view of the bytes of a USM allocation

results:
  - {name: InvalidMemObject, id: 40, doc: the memory was freed or is of another context or kind}
  - {name: InvalidUSMSize, text: invalid-usm-size, id: 41, doc: an allocation cannot have this size. It matches ErrInvalidSize too}
  - {name: MemCopyOverlap, id: 42, doc: the source and the destination of a copy overlap}

enums:
  - name: MemoryKind
    prefix: Memory
    ur: ur_usm_type_t
    doc: says who owns memory
    values:
      - {name: Unknown, id: 0, doc: is memory that no driver knows}
      - {name: Host, id: 1, doc: is pinned host memory that devices can reach}
      - {name: Device, id: 2, doc: lives on one device and is out of the host's reach}
      - {name: Shared, id: 3, doc: migrates to whichever processor uses it}
  - name: AllocFlags
    prefix: Alloc
    flags: true
    doc: changes how memory is allocated
    values:
      - {name: Oversubscribe, id: 1, doc: lets shared memory exceed the device's own}
      - {name: Unpooled, id: 2, doc: takes the memory straight from the driver and gives it back as soon as the device is idle}
      - {name: Exportable, id: 4, doc: 'is AllocUnpooled in pages that hold nothing else, so that an export exposes no other allocation'}
  - name: Migration
    prefix: Migrate
    ur: ur_usm_migration_flags_t
    doc: says where a prefetch moves memory
    values:
      - {name: ToDevice, id: 1, doc: moves it to the queue's device}
      - {name: ToHost, id: 2, doc: moves it to the host}
  - name: Advice
    ur: ur_usm_advice_flags_t
    doc: tells the driver how shared memory will be used
    values:
      - {name: SetReadMostly, id: 1, doc: lets each reader keep a copy}
      - {name: ClearReadMostly, id: 2, doc: undoes AdviceSetReadMostly}
      - {name: SetPreferredLocation, id: 3, doc: keeps the memory on the queue's device}
      - {name: SetPreferredLocationHost, id: 4, doc: keeps the memory on the host}
      - {name: ClearPreferredLocation, id: 5, doc: undoes either preferred location}
      - {name: SetAccessedByDevice, id: 6, doc: keeps the memory mapped for the queue's device}
      - {name: ClearAccessedByDevice, id: 7, doc: undoes AdviceSetAccessedByDevice}
      - {name: SetAccessedByHost, id: 8, doc: keeps the memory mapped for the host}
      - {name: ClearAccessedByHost, id: 9, doc: undoes AdviceSetAccessedByHost}

structs:
  - name: Span
    driver_only: true
    doc: is a non-empty range inside one live allocation. It is never Go memory
    fields:
      - {name: Addr, type: address, doc: is the first byte}
      - {name: Size, type: int, doc: is the length in bytes}
      - {name: Kind, type: MemoryKind, doc: is the allocation's kind}
  - name: AllocRequest
    driver_only: true
    doc: describes memory to allocate
    fields:
      - {name: Kind, type: MemoryKind, doc: is the kind of memory}
      - {name: Size, type: int, doc: is the positive length in bytes}
      - {name: Pooled, type: bool, doc: is true if the memory is for the runtime's pool}
  - name: Rect
    doc: is the shape of a two-dimensional copy
    fields:
      - {name: Width, type: int, doc: is the length of a row in bytes}
      - {name: Height, type: int, doc: is the number of rows}
      - {name: DstPitch, type: int, doc: is the distance in bytes between the starts of two rows of the destination}
      - {name: SrcPitch, type: int, doc: is the same distance in bytes in the source}

calls:
  - name: Context.AllocHost
    id: 30
    ur: urUSMHostAlloc
    doc: allocates pinned host memory that every device of the context can reach. Its contents are undefined
    params:
      - &size {name: size, type: int, doc: the length in bytes, checks: [{rule: min, value: 1, error: InvalidUSMSize}]}
      - &flags {name: flags, type: '...AllocFlags', doc: options}
    returns: &allocated [{name: memory, type: Memory, doc: 'the whole allocation, which the caller frees'}]
    errors: [{error: OutOfHostMemory, when: the host cannot pin that much}]
  - name: Context.AllocDevice
    id: 31
    ur: urUSMDeviceAlloc
    doc: allocates memory on a device. Its contents are undefined
    params: [{name: device, type: Device, doc: the device that it lives on. Kernels of others need peer access to it}, *size, *flags]
    returns: *allocated
    errors: [{error: OutOfDeviceMemory, when: 'the device has no room, and no freed memory comes back within `Config.AllocTimeout`'}]
  - name: Context.AllocShared
    id: 32
    ur: urUSMSharedAlloc
    needs: {capability: USMShared, of: device}
    doc: >-
      allocates memory that migrates between the host and devices. Its contents are undefined.
      See DeviceInfo.ExclusiveSharedAccess before the host uses it beside a kernel.
      Without AllocOversubscribe, the shared memory of all runtimes on a device cannot exceed the device's own
    params: [{name: device, type: Device, doc: the device whose memory it counts against}, *size, *flags]
    returns: *allocated
    errors: [{error: OutOfDeviceMemory, when: the device's shared memory would exceed its own}]
  - name: Memory.Free
    id: 33
    ur: urUSMFree
    closes: true
    doc: >-
      frees the allocation, of which m must be the whole. It does not wait: the memory is reused
      only when all work submitted to the context's queues before this call has ended
    errors: [{error: InvalidMemObject, when: '`m` is only a part of its allocation, or is a variable of a program'}]
  - name: Context.MemoryAt
    id: 34
    doc: >-
      turns a raw address inside one of the context's allocations into a view. Only a view of a
      reservation can go on past its end, into the reservations that follow it without a gap
    params:
      - {name: addr, type: address, doc: the first byte, checks: [{rule: not_zero, error: InvalidNullPointer}]}
      - {name: size, type: int, doc: the length in bytes, checks: [{rule: min, value: 0, error: InvalidSize}]}
    returns: [{name: view, type: Memory, doc: a view that dies with the allocation}]
    errors:
      - {error: InvalidMemObject, when: '`addr` is in no allocation of the context'}
      - {error: InvalidSize, when: the allocation ends before `size` bytes}
  - name: Queue.Copy
    id: 35
    ur: urEnqueueUSMMemcpy
    doc: >-
      enqueues a copy of all of src into dst, which are any two memories of the context; Slice
      selects a part. It takes the direct route if the
      queue's device can reach both, and otherwise goes through the host
    params:
      - &dst {name: dst, type: Memory, doc: the destination}
      - {name: src, type: Memory, doc: the source, checks: [{rule: same_size, other: dst, error: InvalidSize}]}
    errors: [{error: MemCopyOverlap, when: '`dst` and `src` share a byte'}]
  - name: Queue.Copy2D
    id: 36
    ur: urEnqueueUSMMemcpy2D
    doc: enqueues a copy of evenly spaced rows, by the route that Copy would take
    params:
      - *dst
      - {name: src, type: Memory, doc: the source}
      - {name: rect, type: Rect, doc: 'the rows, which start at the first byte of each view. Its width and pitches count bytes'}
    errors:
      - {error: InvalidSize, when: 'a side of `rect` is negative, a pitch is less than the width, or the rows do not fit a view'}
      - {error: MemCopyOverlap, when: a row of `dst` shares a byte with a row of `src`}
  - name: Queue.Fill
    id: 37
    ur: urEnqueueUSMFill
    doc: enqueues the filling of memory with copies of a pattern
    params:
      - *dst
      - name: pattern
        type: bytes
        doc: 'one or more bytes, which are read during the call'
        checks: [{rule: not_empty, error: InvalidSize}, {rule: divides, other: dst, error: InvalidSize}]
  - name: Queue.Write
    id: 38
    doc: >-
      enqueues a copy from a Go slice, which the caller may change or drop as soon as the call
      returns. While the queue holds 64 MiB of unfinished writes, the call blocks for room
    params:
      - *dst
      - {name: src, type: bytes, doc: the data, checks: [{rule: same_size, other: dst, error: InvalidSize}]}
  - name: Queue.Read
    id: 39
    waits: true
    doc: >-
      copies memory into a Go slice after the queue's earlier commands. If ctx ends first, part of
      dst may be written, but nothing touches it after the call returns
    params:
      - {name: dst, type: bytes, doc: the destination}
      - {name: src, type: Memory, doc: the source, checks: [{rule: same_size, other: dst, error: InvalidSize}]}
    errors:
      - {error: DeviceFault, when: 'an earlier command has done something illegal, such as an access out of bounds'}
      - {error: HostFunctionFailed, when: an earlier function from `CallHost` has failed}
  - name: Queue.Prefetch
    id: 40
    ur: urEnqueueUSMPrefetch
    forward: HintQueue
    enqueues: true
    doc: enqueues the migration of shared memory ahead of its use
    params:
      - &hinted
        name: memory
        type: Memory
        doc: shared memory
        checks: [{rule: kind, kind: Shared, error: InvalidMemObject}, {rule: not_empty, error: InvalidSize}]
      - {name: to, type: Migration, doc: where it moves}
  - name: Queue.Advise
    id: 41
    ur: urEnqueueUSMAdvise
    forward: HintQueue
    doc: tells the driver how shared memory will be used. It changes speed, never contents
    params: [*hinted, {name: advice, type: Advice, doc: the expected use}]

interfaces:
  - {name: HintQueue, extends: Queue, capability: USMHints, doc: is a queue that takes hints about shared memory}
