topic: Scheduling
doc: >-
  How a device shares its compute units. A launch whose range is `Cooperative` has all its groups
  running at once, so that they can wait for each other.

capabilities:
  - {name: CooperativeLaunch, id: 30, doc: is launching a kernel whose groups all run at once}
  - {name: QueuePriorities, id: 31, doc: is making queues whose kernels start before or after those of others}
  - {name: Occupancy, id: 32, doc: is asking how many groups of a kernel run at once}

results:
  - {name: CooperativeLaunchTooLarge, id: 215, doc: the device cannot run all the groups of a cooperative launch at once}

enums:
  - name: Priority
    doc: says whose groups a device starts first when several queues have some waiting. It orders no commands
    values:
      - {name: Low, id: 1, doc: is the device's lowest. On CUDA that is the normal one}
      - {name: Normal, id: 2, doc: is that of NewQueue}
      - {name: High, id: 3, doc: is the device's highest}

structs:
  - name: Occupancy
    doc: counts the groups of one kernel and size that run at once on an otherwise idle device
    fields:
      - {name: Groups, type: int, doc: 'is the count for the whole device, and so the most that a cooperative launch can have'}
      - {name: GroupsPerComputeUnit, type: int, doc: 'is the count for one multiprocessor, which is what CUDA and HIP report'}

calls:
  - name: Context.NewQueueWithPriority
    id: 380
    needs: {capability: QueuePriorities, of: device}
    doc: is NewQueue for a queue with a priority
    params:
      - {name: device, type: Device, doc: the device that runs its commands}
      - &priority {name: priority, type: Priority, doc: its rank among the device's queues}
    returns: &queue [{name: queue, type: Queue, doc: 'the queue, which the caller closes'}]
  - name: Kernel.Occupancy
    id: 381
    ur: urKernelSuggestMaxCooperativeGroupCount
    needs: {capability: Occupancy, of: device, by_hand: true}
    doc: says how many groups of the kernel run at once
    params:
      - {name: device, type: Device, doc: a device of the context}
      - {name: groupSize, type: int, doc: a group's work-items on all axes together, checks: [{rule: min, value: 1, error: InvalidWorkGroupSize}]}
      - {name: localMemory, type: int, doc: each group's dynamic local memory in bytes, checks: [{rule: min, value: 0}]}
    returns: [{name: occupancy, type: Occupancy, doc: the counts}]
    errors:
      - {error: InvalidWorkGroupSize, when: '`groupSize` exceeds the kernel''s limit'}
      - {error: OutOfResources, when: '`localMemory` is more than the kernel leaves'}

interfaces:
  - name: PriorityDevice
    extends: Device
    capability: QueuePriorities
    doc: is a device whose queues have priorities
    methods:
      - name: NewQueueWithPriority
        id: 382
        doc: is NewQueue for a queue with a priority
        params: [*priority]
        returns: *queue
  - name: OccupancyKernel
    extends: Kernel
    capability: Occupancy
    doc: is a kernel that knows how many of its groups run at once. A device with CooperativeLaunch needs it too
    methods:
      - name: Occupancy
        id: 383
        doc: counts the groups that one compute unit runs at once
        params:
          - {name: groupSize, type: int, doc: 'a group''s work-items, within the kernel''s limit'}
          - {name: localMemory, type: int, doc: 'each group''s dynamic local memory in bytes, within the kernel''s limit'}
        returns: [{name: groups, type: int, doc: the count}]
