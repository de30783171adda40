topic: Queues and events
doc: >-
  A queue runs its commands in order, independently of the host and of other queues. An event
  marks a point in a queue, and exists only if you ask for it.

capabilities:
  - {name: EventTiming, id: 4, ur: UR_DEVICE_INFO_TIMESTAMP_RECORDING_SUPPORT_EXP, doc: is measuring the time between two events}
  - {name: QueueCancel, id: 5, doc: is stopping a queue's unfinished work}

objects:
  - {name: Queue, receiver: q, invalid: InvalidQueue, forwards: true, doc: runs commands on one device in order}
  - {name: Event, receiver: e, invalid: InvalidEvent, forwards: true, doc: marks a point in a queue}

results:
  - {name: InvalidQueue, id: 60, doc: the queue is closed or of another context}
  - {name: InvalidEvent, id: 61, doc: the event is closed or of another context or device}
  - {name: ProfilingInfoNotAvailable, id: 62, doc: the event was recorded without timing}

enums:
  - name: EventStatus
    prefix: Event
    ur: ur_event_status_t
    doc: says how far an event has come
    values:
      - {name: Submitted, id: 1, doc: means that a command before the event has not finished}
      - {name: Complete, id: 2, doc: means that every command before the event has finished}

calls:
  - name: Context.NewQueue
    id: 60
    ur: urQueueCreate
    doc: makes a queue, whose commands run in order and independently of those of other queues
    params: [{name: device, type: Device, doc: the device that runs its commands}]
    returns: [{name: queue, type: Queue, doc: 'the queue, which the caller closes'}]
  - name: Queue.Close
    id: 61
    ur: urQueueRelease
    closes: true
    doc: closes the queue without waiting. Its commands still run and its events stay valid
  - name: Queue.Finish
    id: 62
    quick: true
    ur: urQueueFinish
    waits: true
    doc: waits for the commands submitted before the call. If ctx ends first, they go on running
    errors: &stopped
      - {error: DeviceFault, when: 'a command has done something illegal, such as an access out of bounds'}
      - {error: HostFunctionFailed, when: a function from `CallHost` has failed}
  - name: Queue.Idle
    id: 63
    ur: urQueueGetInfo
    doc: reports without waiting whether every command has finished
    returns: [{name: idle, type: bool, doc: the answer}]
    errors: *stopped
  - name: Queue.Cancel
    id: 64
    forward: CancelQueue
    doc: >-
      stops the running command and drops the others. Waits for them end with ErrCanceled,
      and the queue then takes new commands
  - name: Queue.Record
    id: 65
    quick: true
    ur: urEnqueueEventsWait
    doc: makes an event that completes when the commands submitted so far have finished
    returns: &event [{name: event, type: Event, doc: 'the event, which the caller closes'}]
  - name: Queue.RecordTimed
    id: 66
    ur: urEnqueueTimestampRecordingExp
    needs: {capability: EventTiming}
    doc: is Record for an event that also keeps the time of its completion
    returns: *event
  - name: Queue.WaitFor
    id: 67
    ur: urEnqueueEventsWaitWithBarrier
    doc: holds the queue's later commands back until the events are complete. The host does not wait
    params: [{name: events, type: '...Event', doc: events of any queue and device of the context}]
  - name: Queue.WaitForQueue
    id: 386
    doc: >-
      holds the queue's later commands back until those that other has been given so far have
      finished. It is Record, WaitFor and Close in one call. The host does not wait
    params: [{name: other, type: Queue, doc: a queue of any device of the context}]
  - name: Event.Wait
    id: 68
    ur: urEventWait
    waits: true
    doc: waits until the commands before the event have finished. If ctx ends first, they go on running
    errors: *stopped
  - name: Event.Status
    id: 69
    ur: urEventGetInfo
    doc: reports without waiting whether the event is complete
    returns: [{name: status, type: EventStatus, doc: the status}]
    errors: *stopped
  - name: Event.Since
    id: 70
    ur: urEventGetProfilingInfo
    doc: returns the device time from start to e. Both must be timed and complete
    params: &start [{name: start, type: Event, doc: an event of the same device}]
    returns: &elapsed [{name: elapsed, type: duration, doc: 'the time, negative if start came later'}]
    errors:
      - {error: ProfilingInfoNotAvailable, when: either event does not come from `RecordTimed`}
      - {error: NotReady, when: either event is not complete}
      - {error: InvalidEvent, when: '`start` was recorded on another device'}
  - name: Event.Close
    id: 71
    quick: true
    ur: urEventRelease
    closes: true
    doc: releases the event. Queues that already wait for it go on waiting

interfaces:
  - name: Queue
    doc: >-
      runs commands in order. Methods that submit a command return without waiting for it, and a
      wait never holds up another goroutine. After a command faults, methods return ErrDeviceFault
      or ErrDeviceLost, and only those two results tell the runtime that nothing is still running
    methods:
      - name: Copy
        id: 72
        doc: >-
          submits a copy between spans of one size that do not overlap. Device memory is the
          queue's own or that of an enabled peer
        params: [&dst {name: dst, type: Memory, doc: the destination}, &src {name: src, type: Memory, doc: the source}]
      - name: Copy2D
        id: 73
        doc: is Copy for two or more rows. Each span ends with its last row
        params: [*dst, *src, {name: rect, type: Rect, doc: the rows}]
      - name: Fill
        id: 74
        doc: submits a fill. The address and the size of dst are multiples of the pattern's width
        params:
          - *dst
          - {name: pattern, type: uint32, doc: 'the value, stored little-endian'}
          - {name: width, type: int, doc: 'the bytes of pattern to use: 1, 2 or 4'}
      - name: Record
        id: 75
        doc: moves an event to the present end of the queue
        params: [{name: event, type: Event, doc: an event of the queue's device}]
      - name: WaitFor
        id: 76
        doc: >-
          holds later commands back until the event's present place is reached, even if the event
          is recorded again or closed before then
        params: [{name: event, type: Event, doc: a recorded event of any device of the platform}]
      - name: Finish
        id: 77
        waits: true
        doc: waits for the commands submitted so far, or returns the error of ctx
      - name: Idle
        id: 78
        doc: reports whether every command has finished
        returns: [{name: idle, type: bool, doc: the answer}]
      - name: Close
        id: 79
        doc: releases an idle queue
  - name: Event
    doc: marks a place in a queue. It is recorded before any other use and outlives that queue
    methods:
      - name: Done
        id: 80
        doc: reports whether the queue has passed the event
        returns: [{name: done, type: bool, doc: the answer}]
      - name: Wait
        id: 81
        waits: true
        doc: waits until the queue has passed the event, or returns the error of ctx
      - name: Close
        id: 82
        doc: releases the event, complete or not
  - name: TimedEvent
    extends: Event
    capability: EventTiming
    doc: is an event that keeps the time of its completion
    methods:
      - name: Since
        id: 83
        doc: returns the time between two complete, timed events of one device
        params: *start
        returns: *elapsed
  - name: DetourQueue
    extends: Queue
    doc: is a queue whose driver does some copies or fills wrongly, or makes the caller wait for them. Only such a driver needs it
    methods:
      - name: NeedsDetour
        id: 84
        infallible: true
        doc: >-
          reports whether the runtime should keep a command from the driver. It then makes a copy in
          two steps through memory of the queue's device, a fill as a copy, and a graph command by command
        params:
          - {name: command, type: Command, doc: 'a copy, of whole spans or of rows in them, or a fill'}
          - {name: mayWait, type: bool, doc: 'true if there can be no buffer for a detour, so that only a wrong result should count'}
        returns: [{name: detour, type: bool, doc: the answer}]
  - {name: CancelQueue, extends: Queue, capability: QueueCancel, doc: is a queue whose work can be stopped}
