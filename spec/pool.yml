topic: Memory pools
doc: >-
  A context keeps one pool for the memory of each device and one for host memory, so that most
  allocations never reach the driver. An allocation waits for freed memory if its pool is at its bound or
  the device is full: see Config.AllocTimeout.

types:
  - {name: PoolStats, doc: counts the bytes and the allocations of a pool}

calls:
  - name: Queue.Alloc
    id: 170
    ur: urEnqueueUSMDeviceAllocExp
    doc: >-
      allocates memory on the queue's device for the queue's later commands. It can be memory that
      earlier commands still use, so another queue must wait for this one before it touches it
    params: [{name: size, type: int, doc: the length in bytes, checks: [{rule: min, value: 1, error: InvalidUSMSize}]}]
    returns: [{name: memory, type: Memory, doc: 'the whole allocation, which the caller frees'}]
    errors: [{error: OutOfDeviceMemory, when: 'the device has no room, and no freed memory comes back within `Config.AllocTimeout`'}]
  - name: Queue.Free
    id: 171
    ur: urEnqueueUSMFreeExp
    doc: >-
      is Memory.Free, and also lets the queue's next Alloc take the memory at once, provided that
      the context's other queues have finished what they were given before this call
    params: [{name: memory, type: Memory, doc: a whole allocation}]
    errors: &partial
      - {error: InvalidMemObject, when: '`memory` is only a part of its allocation, or is a variable of a program'}
  - name: Queue.FreeExclusive
    id: 176
    doc: >-
      is Queue.Free for memory that only this queue can still be using: every use by another queue
      has ended, or this queue already waits for it. The queue's next Alloc can then take the memory
      however busy the others are, as after cuMemFreeAsync. The runtime cannot check the promise
    params: [{name: memory, type: Memory, doc: a whole allocation}]
    errors: *partial
  - name: Context.PoolStats
    id: 172
    ur: urUSMPoolGetInfoExp
    doc: describes the pool of one device's memory
    params: [{name: device, type: Device, doc: a device of the context}]
    returns: &stats [{name: stats, type: PoolStats, doc: the counts}]
  - name: Context.HostPoolStats
    id: 173
    doc: describes the pool of host memory, which also holds the staging buffers
    returns: *stats
  - name: Context.SetPoolLimit
    id: 174
    ur: urUSMPoolSetInfoExp
    doc: limits what each pool keeps in blocks of the driver's that are wholly unused. By default only the peak use bounds that
    params: [{name: size, type: int, doc: the limit in bytes, checks: [{rule: min, value: 0, error: InvalidSize}]}]
  - name: Context.TrimPools
    id: 175
    ur: urUSMPoolTrimToExp
    waits: true
    doc: >-
      waits for the work submitted to the context's queues so far, then gives all that is freed back to the driver. If
      the devices have other work, their new commands wait meanwhile until they are idle
