topic: Command buffers
doc: >-
  A command buffer records launches, copies and fills once, and any queue of its device replays
  them in order. Every device has command buffers. With graphs, a replay is one call of the driver.

capabilities:
  - {name: Graphs, id: 15, ur: UR_DEVICE_INFO_COMMAND_BUFFER_SUPPORT_EXP, doc: is submitting a whole command buffer in one call}

objects:
  - {name: CommandBuffer, receiver: b, invalid: InvalidCommandBuffer, doc: is a recorded series of commands for one device}

results:
  - {name: InvalidCommandBuffer, id: 90, doc: the command buffer is closed or of another context or device}

enums:
  - name: CommandKind
    prefix: Command
    driver_only: true
    doc: says what a recorded command does
    values:
      - {name: Launch, id: 1, doc: runs a kernel}
      - {name: Copy, id: 2, doc: copies memory}
      - {name: Fill, id: 3, doc: fills memory}
      - {name: Graph, id: 4, doc: runs a captured graph}

structs:
  - name: Command
    driver_only: true
    doc: holds the arguments of one call of a queue's Launch, Copy, Fill or LaunchGraph, under the same rules
    fields:
      - {name: Kind, type: CommandKind, doc: says which of the other fields count}
      - {name: Kernel, type: Kernel, doc: is the kernel of a launch}
      - {name: Grid, type: Grid, doc: is its work-items}
      - {name: Args, type: bytes, doc: 'is its arguments, valid only during the call'}
      - {name: Dst, type: Span, doc: is the destination of a copy or a fill}
      - {name: Src, type: Span, doc: is the source of a copy}
      - {name: Pattern, type: uint32, doc: is the value of a fill}
      - {name: Width, type: int, doc: is the number of its bytes to use}
      - {name: Graph, type: Graph, doc: is what EndCapture or NewNativeGraph has returned}

calls:
  - name: Context.NewCommandBuffer
    id: 180
    ur: urCommandBufferCreateExp
    doc: 'makes an empty command buffer, to record commands in and to give to Queue.Replay'
    params: [{name: device, type: Device, doc: the device that will run it}]
    returns: [{name: buffer, type: CommandBuffer, doc: 'the buffer, which the caller closes'}]
  - name: CommandBuffer.Launch
    id: 181
    ur: urCommandBufferAppendKernelLaunchExp
    doc: records a launch and checks it as Queue.Launch does. It copies the values of the arguments
    params:
      - {name: kernel, type: Kernel, doc: the kernel}
      - &size {name: size, type: NDRange, doc: 'made by Range, which counts work-items and not groups'}
      - &args {name: args, type: '...Arg', doc: 'one for each parameter in order, made by Ptr, Val, Addr or Raw'}
    returns: [{name: launch, type: int, doc: 'the number of launches recorded before it, for Update'}]
    errors:
      - &arguments {error: InvalidKernelArgs, when: '`args` differ from the kernel''s parameters in number, size or kind'}
      - &memory {error: InvalidMemObject, when: the memory of an argument is freed or foreign}
      - &axes {error: InvalidWorkDimension, when: '`size` does not have one to three axes, or its group has another number of them'}
      - &extent {error: InvalidGlobalWorkSize, when: 'an extent is negative, or takes more groups than the device allows'}
      - &group {error: InvalidWorkGroupSize, when: 'the group is too large, is not the one that the kernel requires, or does not divide a range that is not Padded'}
      - &negative {error: InvalidValue, when: '`size` asks for a negative amount of local memory'}
      - &local {error: OutOfResources, when: '`size` asks for more local memory than the kernel leaves'}
      - &resident {error: CooperativeLaunchTooLarge, when: a Cooperative range has more groups than run at once}
      - &cooperative {error: UnsupportedFeature, when: 'the range is Cooperative, and the device lacks `CapabilityCooperativeLaunch`'}
      - {error: InvalidDevice, when: the program is not loaded on the buffer's device}
  - name: CommandBuffer.Copy
    id: 182
    ur: urCommandBufferAppendUSMMemcpyExp
    doc: records a copy. Each replay takes the route that Queue.Copy would take then
    params:
      - &dst {name: dst, type: Memory, doc: the destination}
      - {name: src, type: Memory, doc: the source, checks: [{rule: same_size, other: dst, error: InvalidSize}]}
    errors: [{error: MemCopyOverlap, when: '`dst` and `src` share a byte'}]
  - name: CommandBuffer.Fill
    id: 183
    ur: urCommandBufferAppendUSMFillExp
    doc: records the filling of memory with copies of a pattern
    params:
      - *dst
      - name: pattern
        type: bytes
        doc: 'one or more bytes, which are copied during the call'
        checks: [{rule: not_empty, error: InvalidSize}, {rule: divides, other: dst, error: InvalidSize}]
  - name: CommandBuffer.Update
    id: 184
    ur: urCommandBufferUpdateKernelLaunchExp
    doc: gives a recorded launch new work-items and arguments. Replays already submitted keep the old ones
    params:
      - {name: launch, type: int, doc: what Launch returned, checks: [{rule: min, value: 0}]}
      - *size
      - *args
    errors:
      - {error: InvalidValue, when: the buffer has no such launch}
      - {error: InvalidKernel, when: the launch's program is closed}
      - *arguments
      - *memory
      - *axes
      - *extent
      - *group
      - *negative
      - *local
      - *resident
      - *cooperative
  - name: CommandBuffer.Close
    id: 185
    ur: urCommandBufferReleaseExp
    closes: true
    doc: releases the buffer. Replays already submitted still run
  - name: Queue.Replay
    id: 186
    ur: urEnqueueCommandBufferExp
    doc: >-
      enqueues the commands recorded so far. It enqueues nothing if one of them names freed memory
      or a closed program. Replays of one buffer on different queues may run one after the other
    params: [{name: buffer, type: CommandBuffer, doc: a buffer of the queue's device}]
    errors:
      - {error: InvalidCommandBuffer, when: '`buffer` is for another device'}
      - {error: InvalidMemObject, when: recorded memory has been freed}
      - {error: InvalidKernel, when: the program of a recorded kernel is closed}

interfaces:
  - name: GraphDevice
    extends: Device
    capability: Graphs
    doc: is a device that prepares a series of commands ahead of time
    methods:
      - name: NewGraph
        id: 187
        doc: prepares commands that run one after another. It gives ErrUnsupportedFeature if a captured graph cannot be a part of another
        params: [{name: commands, type: '[]Command', doc: one or more commands}]
        returns: [{name: graph, type: Graph, doc: the graph}]
  - name: Graph
    doc: is a prepared series of commands. The runtime never updates or launches one from two goroutines at once
    methods:
      - name: Update
        id: 188
        doc: replaces a launch by another of the same kernel, for later launches of the graph only
        params: [{name: index, type: int, doc: the command's place}, {name: command, type: Command, doc: the new launch}]
      - name: Close
        id: 189
        doc: releases a graph that no unfinished command uses
  - name: GraphQueue
    extends: Queue
    capability: Graphs
    doc: is a queue that runs graphs
    methods:
      - name: LaunchGraph
        id: 190
        doc: submits a graph, even if earlier launches of it have not finished
        params: [{name: graph, type: Graph, doc: a graph of the queue's device}]
