# The memory and the numbers that the shim and the Go half share, apart from Unified Runtime's own.

shared_enums:
  - name: urgo_call
    doc: numbers the calls from the shim that are not entry points
    values:
      - {c: URGO_PREPARE_THREAD, go: CallPrepareThread, value: -1}
      - {c: URGO_OPEN, go: CallOpen, value: -2}
      - {c: URGO_DESTROY, go: CallDestroy, value: -3}
  - name: urgo_argument_kind
    go: ArgumentKind
    doc: says what the program has given for a kernel's parameter
    values:
      - {c: URGO_UNSET, go: ArgumentUnset, value: 0}
      - {c: URGO_VALUE, go: ArgumentValue, value: 1}
      - {c: URGO_LOCAL, go: ArgumentLocal, value: 2}
      - {c: URGO_BUFFER, go: ArgumentBuffer, value: 3}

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
