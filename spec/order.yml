topic: Ordering without the host
doc: >-
  Queues of any device or process can order their work through a counter, which is 8 aligned bytes
  of device or host memory, or through an event that they share. A Go function can be a command too.

capabilities:
  - {name: Counters, id: 20, doc: is writing a value to memory and waiting for one in a queue}
  - {name: HostFunctions, id: 21, doc: is running a Go function as a command}
  - {name: IPCEvents, id: 22, text: ipc-events, doc: is sharing events with other processes}

types:
  - {name: HostFunc, doc: 'is a func(context.Context) error that a queue runs'}

results:
  - {name: HostFunctionFailed, id: 200, doc: a Go function in the queue has returned an error or panicked}

calls:
  - name: Queue.WriteValue
    id: 300
    needs: {capability: Counters, by_hand: true}
    doc: >-
      enqueues the storing of a value in a counter, in one step. Whoever sees it there also sees
      what the queue's earlier commands have written
    params:
      - &counter {name: counter, type: Memory, doc: 8 bytes of device or host memory at a multiple of 8}
      - &value {name: value, type: int, doc: the value as a 64-bit integer, checks: [{rule: min, value: 0}]}
    errors: &counting
      - {error: InvalidSize, when: '`counter` does not have 8 bytes'}
      - {error: InvalidValue, when: its address is not a multiple of 8}
      - {error: InvalidMemObject, when: 'it is shared memory, which can move'}
  - name: Queue.WaitValue
    id: 301
    needs: {capability: Counters, by_hand: true}
    doc: >-
      holds the queue's later commands back until a counter holds at least a value. The host does
      not wait. If the context is closed and the wait goes on, the counter is raised to math.MaxInt64
    params: [*counter, *value]
    errors: *counting
  - name: Queue.CallHost
    id: 302
    needs: {capability: HostFunctions, by_hand: true}
    doc: >-
      enqueues a Go function. It runs on a goroutine after the queue's earlier commands, and the
      later ones wait until it returns. It may block, but not for its own queue. If it fails or
      panics, every wait that covers it gives ErrHostFunctionFailed, and later functions are left out
    params: [{name: function, type: HostFunc, doc: the function}]
    errors: [{error: InvalidNullPointer, when: '`function` is nil'}]
  - name: Context.NewIPCEvent
    id: 303
    needs: {capability: IPCEvents, of: device}
    doc: >-
      makes an event that other processes can open, and that RecordIPCEvent records any number of
      times. It is complete until then
    params: [{name: device, type: Device, doc: the device whose queues can record it}]
    returns: &event [{name: event, type: Event, doc: 'the event, which the caller closes'}]
  - name: Queue.RecordIPCEvent
    id: 304
    doc: >-
      moves an IPC event to the present end of the queue, for every process. Queues that already
      wait for it keep the place that it had
    params: [{name: event, type: Event, doc: an event from NewIPCEvent or OpenIPCEvent for the queue's device}]
    errors: [{error: InvalidEvent, when: '`event` is not an IPC event, or is of another device'}]
  - name: Event.ExportIPC
    id: 305
    doc: makes a handle for an event from NewIPCEvent. Keep the event open until the importers are done
    returns: [{name: handle, type: IPCHandle, doc: bytes to send to Context.OpenIPCEvent in another process}]
    errors: [{error: InvalidEvent, when: '`e` does not come from `NewIPCEvent`'}]
  - name: Context.OpenIPCEvent
    id: 306
    needs: {capability: IPCEvents, of: device, by_hand: true}
    doc: opens an exported event. In the process that exported it, the result is an alias, which stays with the original's device
    params:
      - {name: device, type: Device, doc: the device whose queues can record it}
      - {name: eventHandle, type: IPCHandle, doc: what Event.ExportIPC returned}
    returns: *event
    errors:
      - {error: InvalidIPCHandle, when: 'the handle is damaged, is of another adapter or of memory, or names an event that is gone'}
      - {error: UnsupportedVersion, when: the handle is of a later format}

interfaces:
  - name: CounterQueue
    extends: Queue
    capability: Counters
    doc: is a queue that writes counters and waits for them
    methods:
      - name: WriteValue
        id: 310
        doc: submits an atomic store that releases the queue's earlier writes to the whole system
        params: &word
          - {name: counter, type: Memory, doc: '8 aligned bytes of host memory, or of device memory that the queue reaches'}
          - {name: value, type: int, doc: a value that is not negative}
      - name: WaitValue
        id: 311
        doc: holds later commands back until the counter holds at least the value
        params: *word
  - name: HostFunctionQueue
    extends: Queue
    capability: HostFunctions
    doc: is a queue in which the host can take a turn
    methods:
      - name: NewHostTurn
        id: 312
        doc: submits a command that lasts until the host ends it
        returns: [{name: turn, type: HostTurn, doc: the command}]
  - name: HostTurn
    doc: is the host's place in a queue. The runtime calls Wait and then End, once each, and possibly after the queue's Close
    methods:
      - name: Wait
        id: 313
        waits: true
        doc: waits until the commands before the turn have finished, or returns the error of ctx
      - name: End
        id: 314
        infallible: true
        doc: lets the queue pass the turn, whether or not it has come there yet
  - name: IPCEventDevice
    extends: Device
    capability: IPCEvents
    doc: is a device that shares events with other processes. Such an event is complete until its first Record
    methods:
      - name: NewIPCEvent
        id: 315
        doc: makes an untimed event, and names it for other processes
        returns:
          - {name: event, type: Event, doc: the event}
          - {name: token, type: bytes, doc: at most 255 bytes}
      - name: OpenIPCEvent
        id: 316
        doc: opens another process's event as one of this device. It gives ErrInvalidIPCHandle if the token is malformed or names nothing
        params: [{name: token, type: bytes, doc: what NewIPCEvent returned there}]
        returns: [{name: event, type: Event, doc: the event}]
