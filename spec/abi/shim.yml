# The memory and the numbers that the shim and the Go half share, apart from Unified Runtime's own.

shared_enums:
  - name: urgo_call
    doc: numbers the calls from the shim that are not entry points
    values:
      - {c: URGO_PREPARE_THREAD, go: CallPrepareThread, value: -1}
      - {c: URGO_OPEN, go: CallOpen, value: -2}
      - {c: URGO_DESTROY, go: CallDestroy, value: -3}
      - {c: URGO_MARK_ANEW, go: CallMarkAnew, value: -4}
  - name: urgo_argument_kind
    go: ArgumentKind
    doc: says what the program has given for a kernel's parameter
    values:
      - {c: URGO_UNSET, go: ArgumentUnset, value: 0}
      - {c: URGO_VALUE, go: ArgumentValue, value: 1}
      - {c: URGO_LOCAL, go: ArgumentLocal, value: 2}
      - {c: URGO_BUFFER, go: ArgumentBuffer, value: 3}
  - name: urgo_extent_kind
    go: ExtentKind
    doc: says what memory an extent is
    values:
      - {c: URGO_NO_EXTENT, go: ExtentNone, value: 0}
      - {c: URGO_ON_DEVICE, go: ExtentOnDevice, value: 1}
      - {c: URGO_PINNED, go: ExtentPinned, value: 2}
      - {c: URGO_PAGEABLE, go: ExtentPageable, value: 3}

shared_structs:
  - name: urgo_object
    go: Object
    doc: is what a handle points to. It is never unmapped, so a stale handle can be recognized
    fields:
      - {c: const urgo_slot *table, go: Table uintptr, doc: the loader dispatches through this}
      - {c: _Atomic uint32_t references, go: References atomic.Int32}
      - {c: uint32_t kind, go: Kind Kind}
      - c: struct urgo_signature *signature
        or: struct urgo_object *next
        go: Extra uintptr
        doc: a kernel's signature, or the next of the released events
      - c: struct urgo_lane *lane
        or: ur_context_handle_t context
        go: Home uintptr
        doc: an event's lane, or a settled buffer's context
      - {c: _Atomic uintptr_t native, go: Native atomic.Uintptr, doc: "the driver's event of one that can become a spare, a settled buffer's address, or a context's count of frees"}
      - {c: ur_command_t command, go: Command Command, doc: of an event}
      - {c: struct urgo_queue *queue, go: Queue uintptr, doc: of a queue}
  - name: urgo_lane
    go: Lane
    doc: is what the shortcut needs of a lane
    fields:
      - {c: _Atomic uintptr_t stream, go: Stream atomic.Uintptr, doc: 0 while the shortcut is closed}
      - {c: uintptr_t launch, go: Launch uintptr}
      - {c: uintptr_t copy, go: Copy uintptr}
      - {c: uintptr_t record, go: Record uintptr}
      - {c: _Atomic ur_event_handle_t tip, go: Tip atomic.Uintptr, doc: "the last command's event, if it has one. Only a hint, for chains"}
      - {c: _Atomic ur_event_handle_t unmarked, go: Unmarked atomic.Uintptr, doc: "the last event, while it has no mark"}
      - {c: _Atomic uint32_t touched, go: Touched atomic.Bool, doc: the shim has submitted since Go last looked}
      - {c: "_Atomic ur_event_handle_t spares[8]", go: "Spares [8]atomic.Uintptr"}
  - name: urgo_extent
    go: Extent
    doc: is some memory that the shortcut may copy
    fields:
      - {c: uintptr_t start, go: Start uintptr}
      - {c: size_t size, go: Size int}
      - {c: uint32_t kind, go: Kind ExtentKind}
  - name: urgo_queue
    go: Queue
    doc: is what the shortcut needs of a queue
    fields:
      - {c: ur_context_handle_t context, go: Context Handle}
      - {c: ur_device_handle_t device, go: Device Handle}
      - {c: _Atomic uint32_t single, go: Single atomic.Bool, doc: only the first lane is in use}
      - {c: _Atomic uint32_t turn, go: Turn atomic.Uint32, doc: "modulo the number of lanes, that of the next command which continues no chain"}
      - {c: "struct urgo_lane *lanes[4]", go: "Lanes [4]*Lane"}
      - {c: _Atomic uint32_t locked, go: Locked atomic.Bool, doc: somebody is using the rest}
      - {c: uintptr_t frees, go: Frees uintptr, doc: the context's count when the extents were offered}
      - {c: "struct urgo_extent extents[8]", go: "Extents [8]Extent", doc: the latest first}
  - name: urgo_plan
    go: Plan
    doc: is a launch that Go has checked, and that the shortcut may repeat
    fields:
      - {c: ur_context_handle_t context, go: Context Handle}
      - {c: ur_device_handle_t device, go: Device Handle}
      - {c: size_t axes, go: Axes int}
      - {c: "size_t global[3]", go: "Global [3]int"}
      - {c: "size_t group[3]", go: "Group [3]int"}
      - {c: bool grouped, go: Grouped bool, doc: the program has chosen the group}
      - {c: "uint32_t groups[3]", go: "Groups [3]uint32"}
      - {c: uint32_t local_memory, go: LocalMemory uint32}
      - {c: uintptr_t kernel, go: Kernel uintptr}
      - {c: size_t locals, go: Locals int, doc: how many arguments are local memory}
      - {c: "size_t local_sizes[8]", go: "LocalSizes [8]int"}
      - {c: "size_t local_offsets[8]", go: "LocalOffsets [8]int"}
  - name: urgo_argument
    go: Argument
    doc: is one parameter of a kernel, and what the program has set it to
    fields:
      - {c: uint32_t kind, go: Kind ArgumentKind}
      - {c: ur_mem_flags_t access, go: Access MemFlags, doc: of a buffer}
      - {c: size_t size, go: Size int, doc: of the parameter}
      - {c: uint8_t *value, go: Value *byte, doc: as many bytes as the parameter has}
      - {c: size_t local_size, go: LocalSize Size}
      - {c: ur_mem_handle_t buffer, go: Buffer Handle}
  - name: urgo_signature
    go: Signature
    doc: is what the shim needs to set a kernel's arguments without a call to Go
    fields:
      - {c: "size_t required_group[3]", go: "RequiredGroup [3]int"}
      - {c: struct urgo_argument *arguments, go: "Arguments []Argument"}
      - {c: size_t count}
      - {c: size_t capacity}
      - {c: _Atomic uint32_t locked, go: Locked atomic.Bool, doc: somebody is using the plans}
      - {c: struct urgo_plan *plans, go: Plans *Plan, doc: the latest first}
      - {c: size_t plan_count, go: PlanCount int}
  - name: urgo_link
    go: Link
    doc: is what one shim shares with Go
    fields:
      - {c: uint32_t stamp, go: Stamp uint32, doc: stays first so that libraries of different builds can compare it}
      - {c: ur_backend_t backend, go: Backend Backend}
      - {c: const urgo_slot *table, go: Table uintptr}
      - {c: ur_adapter_handle_t adapter, go: Adapter Handle}
      - {c: _Atomic ur_event_handle_t released, go: Released atomic.Uintptr, doc: events that Go has yet to destroy}
      - {c: const char *no_text, go: NoText Text}
      - {c: ur_api_version_t version, go: Version APIVersion, doc: what the loader has asked for}
      - {c: bool trace, go: Trace bool}
  - name: urgo_failure
    go: Failure
    doc: is the last failure of a thread
    fields:
      - {c: int32_t code, go: Code int32}
      - {c: "char message[2044]", go: "Message [2044]byte"}
