topic: Native handles
doc: >-
  These calls let a program mix urgo with other code that uses the same driver. A handle stays
  urgo's: other code must not destroy it, or use it after its object is closed.

capabilities:
  - {name: NativeHandles, id: 7, doc: is reaching the driver's own handles and adopting its streams}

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
      returns the driver's stream. From then on the runtime assumes that other code submits to it,
      and asks the driver before it reuses memory
    returns: *handle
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
      makes a queue from a stream of other code, which stays its owner. Finish and close the
      queue before the stream is destroyed
    params:
      - {name: device, type: Device, doc: the stream's device}
      - {name: stream, type: native, doc: the driver's stream, checks: [{rule: not_zero, error: InvalidNullHandle}]}
    returns: &queue [{name: queue, type: Queue, doc: the queue}]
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
  - name: NativeHandle
    capability: NativeHandles
    doc: is a device, queue, event, program or kernel that has a handle of the vendor's
    methods:
      - {name: Native, id: 118, infallible: true, doc: returns the vendor's handle, returns: *handle}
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
