topic: Inter-process memory
doc: >-
  A view of device memory can be exported as a small handle, sent to another process by any
  means, and opened there. The exporter keeps the memory until the importers are done.

capabilities:
  - {name: IPC, id: 10, ur: UR_DEVICE_INFO_IPC_MEMORY_SUPPORT_EXP, doc: is opening device memory in another process}

types:
  - {name: IPCHandle, doc: is a slice of bytes that names exported memory}

results:
  - {name: InvalidIPCHandle, text: invalid-ipc-handle, id: 80, doc: 'the handle is damaged, is of another adapter, or names memory that is gone'}
  - {name: ExposesNeighbors, id: 81, doc: an export would expose other allocations too}

enums:
  - name: ExportFlags
    prefix: Export
    flags: true
    doc: changes how memory is exported
    values:
      - name: WithNeighbors
        id: 1
        doc: accepts that the importer can reach other allocations, present and future, that share the memory's pages
  - name: Attribution
    prefix: Attributed
    doc: says which device imported memory is taken to live on
    values:
      - {name: ToOwner, id: 1, doc: 'is the real owner, found by its UUID'}
      - {name: ToImporter, id: 2, doc: 'is the importer''s device, because the owner is not visible'}

calls:
  - name: Memory.ExportIPC
    id: 130
    ur: urIPCGetMemHandleExp
    needs: {capability: IPC, by_hand: true}
    doc: >-
      makes a handle for this view of device memory. Drivers share whole pages and pools, so the
      memory needs AllocExportable, or the call ExportWithNeighbors
    params: [{name: flags, type: '...ExportFlags', doc: options}]
    returns: [{name: handle, type: IPCHandle, doc: bytes to send to Context.OpenIPC in another process}]
    errors:
      - {error: InvalidMemObject, when: '`m` is not device memory, or is imported, a reservation or a variable of a program'}
      - {error: InvalidSize, when: '`m` is empty'}
      - {error: ExposesNeighbors, when: 'the memory lacks `AllocExportable`, and the call `ExportWithNeighbors`'}
  - name: Context.OpenIPC
    id: 131
    ur: urIPCOpenMemHandleExp
    needs: {capability: IPC, of: device, by_hand: true}
    doc: >-
      opens exported memory, until Free. A handle can be opened any number of times, and in the
      process that exported it, where the result is an alias
    params:
      - {name: device, type: Device, doc: 'the device whose kernels will use it. If the context also has the owner, the memory is opened there, unless this device has peer access to it already'}
      - {name: handle, type: IPCHandle, doc: what ExportIPC returned}
    returns:
      - {name: memory, type: Memory, doc: the exported view}
      - {name: attribution, type: Attribution, doc: which device the memory names}
    errors:
      - {error: InvalidIPCHandle, when: 'the handle is damaged, is of another adapter or of an event, or names memory that is gone'}
      - {error: UnsupportedVersion, when: the handle is of a later format}

interfaces:
  - name: IPCDevice
    extends: Device
    capability: IPC
    doc: is a device that shares memory with other processes. The runtime does the counting and the aliases
    methods:
      - name: ExportMemory
        id: 132
        doc: names one of the device's allocations for other processes
        params: [{name: memory, type: Memory, doc: a whole allocation of the driver's}]
        returns: [{name: token, type: bytes, doc: at most 255 bytes}]
      - name: OpenMemory
        id: 133
        doc: >-
          maps an allocation of another process as memory of this device, which need not be its
          owner. Kernels of other devices may be unable to reach it, whatever their peer access. It gives ErrInvalidIPCHandle if the token is malformed or names nothing
        params: [{name: token, type: bytes, doc: what ExportMemory returned there}]
        returns: [{name: memory, type: Memory, doc: the whole allocation}]
      - name: CloseMemory
        id: 134
        doc: undoes OpenMemory for memory that no unfinished command uses
        params: [{name: memory, type: Memory, doc: what OpenMemory returned}]
