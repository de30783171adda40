topic: Vendor libraries
doc: >-
  A library such as cuBLAS or NCCL takes a stream, and submits work to it. These calls make that
  work a command of a queue, or a part of a command buffer.

capabilities:
  - {name: NativeCommands, id: 25, ur: UR_DEVICE_INFO_ENQUEUE_NATIVE_COMMAND_SUPPORT_EXP, doc: is running other code's work as a command of a queue}
  - {name: GraphCapture, id: 26, doc: is recording what is submitted to a queue in place of running it}
  - {name: DefaultStream, id: 27, doc: is adopting the device's default stream as stream 0}
  - {name: NativeGraphs, id: 29, doc: is running a graph that other code has filled as a part of a command buffer}

types:
  - {name: NativeFunc, doc: 'is a `func(stream uintptr) error` that submits work to a stream of the driver'}

results:
  - name: CaptureUnsupported
    id: 205
    doc: a graph is being captured, and could not repeat the call. It also matches ErrInvalidOperation and ErrUnknown
  - name: CaptureInvalidated
    id: 206
    doc: an earlier failure has spoiled the capture. It also matches ErrUnknown
  - name: CaptureUnmatched
    id: 207
    doc: a capture was ended on another stream or thread than began it, or before a stream that joined it had come back. It also matches ErrUnknown

calls:
  - name: Queue.Do
    id: 340
    ur: urEnqueueNativeCommandExp
    needs: {capability: NativeCommands, by_hand: true}
    doc: >-
      calls work at once, locked to a thread on which the queue's device is current. What work submits
      to the stream counts as one command of the queue, even if it fails or panics. Unlike Native, it
      costs nothing once it has returned, so nothing may be submitted to the stream after that
    params: [&work {name: work, type: NativeFunc, doc: 'the other code, whose error Do wraps'}]
    errors:
      - &nil {error: InvalidNullPointer, when: '`work` is nil'}
      - &failed {error: Unknown, when: '`work` returns an error that has no result of its own. The error matches that one too'}
  - name: Queue.Capture
    id: 341
    ur: urCommandBufferAppendNativeCommandExp
    needs: {capability: GraphCapture, by_hand: true}
    doc: >-
      is Do, but what the stream gets meanwhile is appended to a command buffer and does not run. That
      includes the queue's own launches, copies, fills and replays, from any goroutine. Its waits, events,
      reads, writes and staged copies give ErrCaptureUnsupported. If work fails, nothing is appended
    params:
      - {name: buffer, type: CommandBuffer, doc: a buffer of the queue's device}
      - *work
    errors:
      - *nil
      - *failed
      - {error: InvalidCommandBuffer, when: '`buffer` is for another device'}
      - {error: CaptureInvalidated, when: 'a call has spoiled the capture, such as the driver''s wait for the stream'}
      - {error: CaptureUnmatched, when: '`work` has ended the capture itself, or a stream that joined it has not come back'}
  - name: CommandBuffer.AddNativeGraph
    id: 347
    ur: urCommandBufferGetNativeHandleExp
    needs: {capability: NativeGraphs}
    doc: >-
      appends an empty graph of the driver's, for other code to add nodes to until the buffer's next
      replay. The buffer owns the graph, and cannot know what its nodes use
    returns: [&native {name: native, type: native, doc: a CUgraph or a hipGraph_t}]

interfaces:
  - name: NativeCommandQueue
    extends: Queue
    capability: NativeCommands
    doc: is a queue that lends its stream to other code for a while. Such loans can nest and overlap
    methods:
      - name: Enter
        id: 342
        doc: makes the queue's device current on the calling thread, which stays locked until Leave
        returns:
          - {name: stream, type: native, doc: the vendor's stream}
          - &previous {name: previous, type: native, doc: what Leave needs to restore the thread}
      - {name: Leave, id: 343, doc: undoes an Enter on the same thread, params: [*previous]}
  - name: GraphCaptureQueue
    extends: CapturableQueue
    capability: GraphCapture
    doc: is a queue that makes a graph of what its stream gets. Its device also has Graphs and NativeCommands
    methods:
      - name: BeginCapture
        id: 344
        doc: begins a capture between Enter and Leave. It restricts no call on another stream
      - name: EndCapture
        id: 345
        doc: ends the capture, even if it fails
        returns: [{name: graph, type: Graph, doc: 'what was captured, which cannot be updated, or nil if that is nothing'}]
  - name: NativeGraphDevice
    extends: Device
    capability: NativeGraphs
    doc: is a device that makes graphs for other code to fill. It also has GraphCapture
    methods:
      - name: NewNativeGraph
        id: 348
        doc: makes an empty graph, which the runtime uses as it does a captured one
        returns: [{name: graph, type: Graph, doc: the graph}, *native]
  - name: DefaultStreamDevice
    extends: Device
    capability: DefaultStream
    doc: is a device with a stream that all code in the process shares
    methods:
      - name: DefaultQueue
        id: 346
        doc: wraps that stream, whose handle is 0. Closing the queue leaves the stream alive
        returns: [{name: queue, type: Queue, doc: the queue}]
