topic: Native handles
doc: >-
  These calls let a program mix urgo with other code that uses the same driver. A handle stays
  urgo's: other code must not destroy it, or use it after its object is closed.

capabilities:
  - {name: NativeHandles, id: 7, doc: is reaching the driver's own handles and adopting its streams}

structs:
  - name: NativeCalls
    doc: >-
      has the addresses of the driver's C functions that submit to a stream. Any thread can call them
      with no set-up, and they return 0 for success
    fields:
      - {name: Stream, type: native, doc: is what Queue.Native returns}
      - {name: Launch, type: native, doc: 'takes the parameters of cuLaunchKernel, with a kernel from Kernel.Native'}
      - {name: Copy, type: native, doc: 'takes the destination, the source, the number of bytes and the stream, for memory of the host or of the queue''s device. Within the host it blocks until the copy has ended'}
      - {name: Record, type: native, doc: 'takes an event from Event.Native and the stream, and moves the event to the stream''s end'}

calls:
  - name: Device.Native
    id: 110
    ur: urDeviceGetNativeHandle
    needs: {capability: NativeHandles}
    doc: returns the driver's CUdevice or HIP ordinal
    returns: &handle [{name: handle, type: native, doc: the handle}]
  - name: Queue.Native
    id: 111
    ur: urQueueGetNativeHandle
    needs: {capability: NativeHandles}
    doc: >-
      returns the driver's stream. From then on freed memory also waits for what other code has
      submitted to it, unless IgnoreForeignWork is called. To see that work end, the runtime
      records an event on the stream now and then, but not while the stream is capturing a graph
    returns: *handle
  - name: Queue.NativeCalls
    id: 702
    doc: >-
      is Native for a frontend in C, which can then submit without entering Go. Nothing checks
      such a command, so it should repeat one that the queue has accepted
    returns: &calls [{name: calls, type: NativeCalls, doc: valid until the queue is closed}]
    errors:
      - {error: UnsupportedFeature, when: 'the runtime is traced, or the driver needs each thread set up. Only CUDA 12 and later does not'}
  - name: Queue.IgnoreForeignWork
    id: 107
    needs: {capability: NativeHandles}
    doc: >-
      promises that whatever other code submits to the queue's stream from now on has ended before
      memory that it uses is freed. The runtime then follows only its own commands, with an event
      after each, and touches the stream only inside the calls that submit to the queue, wait for
      it or ask whether it is idle. An adopted stream that has finished can be destroyed before its
      queue is closed. It cannot be undone
  - name: Event.Native
    id: 112
    ur: urEventGetNativeHandle
    needs: {capability: NativeHandles}
    doc: returns the driver's event
    returns: *handle
  - name: Kernel.Native
    id: 113
    ur: urKernelGetNativeHandle
    needs: {capability: NativeHandles, of: device}
    doc: returns the driver's function on one device
    params: [{name: device, type: Device, doc: a device of the context}]
    returns: *handle
  - name: Program.Native
    id: 104
    ur: urProgramGetNativeHandle
    needs: {capability: NativeHandles, of: device}
    doc: returns the driver's module on one device
    params: [{name: device, type: Device, doc: a device of the context}]
    returns: *handle
  - name: Context.Native
    id: 114
    ur: urContextGetNativeHandle
    needs: {capability: NativeHandles, of: device}
    doc: returns what other code makes current to work on a device, which is its primary CUcontext or its HIP ordinal
    params: [{name: device, type: Device, doc: a device of the context}]
    returns: *handle
  - name: Context.AdoptQueue
    id: 115
    ur: urQueueCreateWithNativeHandle
    needs: {capability: NativeHandles, of: device}
    doc: >-
      makes a queue from a stream of other code, which stays its owner. It is treated as after
      Queue.Native. Finish and close the queue before the stream is destroyed, or see Queue.IgnoreForeignWork
    params:
      - {name: device, type: Device, doc: the stream's device}
      - {name: stream, type: native, doc: 'the driver''s stream, or 0 for the default stream of a device with CapabilityDefaultStream'}
    returns: &queue [{name: queue, type: Queue, doc: the queue}]
    errors: [{error: UnsupportedFeature, when: '`stream` is 0, and the device lacks `CapabilityDefaultStream`'}]
  - name: Context.AdoptEvent
    id: 105
    ur: urEventCreateWithNativeHandle
    needs: {capability: NativeHandles, of: device}
    doc: >-
      makes an untimed event from one that other code has recorded and still owns. Close it before
      that code records it again or destroys it
    params:
      - {name: device, type: Device, doc: the event's device}
      - {name: native, type: native, doc: the driver's event, checks: [{rule: not_zero, error: InvalidNullHandle}]}
    returns: &event [{name: event, type: Event, doc: the event}]

interfaces:
  - name: NativeCallQueue
    extends: Queue
    doc: is a queue to whose stream any thread can submit by calling C functions. No capability promises it
    methods:
      - name: NativeCalls
        id: 703
        doc: returns the functions, or gives ErrUnsupportedFeature. Other code has the stream from then on
        returns: *calls
  - name: NativeHandle
    capability: NativeHandles
    doc: is a device, queue, event, program or kernel that has a handle of the vendor's
    methods:
      - {name: Native, id: 118, infallible: true, doc: returns the vendor's handle, returns: *handle}
  - name: CapturableQueue
    extends: Queue
    doc: is a queue on whose stream other code can capture a graph. Only a driver that has such capture needs it
    methods:
      - name: Capturing
        id: 108
        doc: reports whether a capture is under way, without waiting and without disturbing it
        returns: [{name: capturing, type: bool, doc: the answer}]
  - name: NativeDevice
    extends: Device
    capability: NativeHandles
    doc: is a device that works with other code's handles
    methods:
      - name: NativeContext
        id: 116
        doc: returns what other code makes current to work on the device
        returns: *handle
      - name: AdoptQueue
        id: 117
        doc: wraps a stream of this device. Closing the queue leaves the stream alive
        params: [{name: stream, type: native, doc: the vendor's stream}]
        returns: *queue
      - name: AdoptEvent
        id: 106
        doc: wraps a recorded event of this device. Closing the wrapper leaves the vendor's event alone
        params: [{name: native, type: native, doc: the vendor's event}]
        returns: *event
