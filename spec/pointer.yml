topic: Pointers of other code
doc: >-
  These calls ask what an address is, and bring memory that urgo did not allocate into a context.

capabilities:
  - {name: PointerQueries, id: 8, doc: is describing and adopting memory that other code allocated}
  - {name: HostRegistration, id: 9, doc: is pinning existing host memory}

types:
  - {name: PointerInfo, doc: 'is the kind, device, base and size of an allocation'}

structs:
  - name: Pointer
    driver_only: true
    doc: describes the allocation that holds an address. It is zero for memory that the driver does not know
    fields:
      - {name: Kind, type: MemoryKind, doc: 'follows the owner: pinned or registered host memory is host memory'}
      - {name: Device, type: Device, doc: 'is the owner of device memory, and may be nil for the other kinds'}
      - {name: Base, type: address, doc: is the first byte}
      - {name: Size, type: int, doc: is the length in bytes}
      - {name: HostAddr, type: address, doc: 'is the byte in question as the host sees it, if devices see it elsewhere, and otherwise 0'}
      - {name: DeviceAddr, type: address, doc: 'is then the same byte as devices see it'}

calls:
  - name: Context.PointerInfo
    id: 120
    ur: urUSMGetMemAllocInfo
    doc: >-
      describes the allocation that holds any address. Memory that no driver knows, such as Go's,
      is of MemoryUnknown, and so is that of other code without CapabilityPointerQueries
    params: [{name: addr, type: address, doc: any byte of the allocation}]
    returns: [{name: info, type: PointerInfo, doc: the description}]
  - name: Context.AdoptMemory
    id: 121
    needs: {capability: PointerQueries}
    doc: >-
      makes a view of memory that other code allocated through the same driver. That code stays its
      owner: Free only forgets it, and must come after the work on it and before the owner's own free
    params:
      - {name: addr, type: address, doc: the first byte, checks: [{rule: not_zero, error: InvalidNullPointer}]}
      - {name: size, type: int, doc: the length in bytes, checks: [{rule: min, value: 1, error: InvalidSize}]}
    returns: &memory [{name: memory, type: Memory, doc: the view}]
    errors:
      - {error: InvalidMemObject, when: '`addr` is in no allocation that the driver knows'}
      - {error: InvalidSize, when: the allocation ends before `size` bytes}
  - name: Context.RegisterHost
    id: 122
    ur: urUSMImportExp
    needs: {capability: HostRegistration, by_hand: true}
    doc: >-
      pins existing memory and makes it host memory of the context, until Free. Keep it mapped
      until then, and until the work submitted to the context before Free has finished.
      The driver lets go of it when the devices are next idle, which TrimPools waits for
    params:
      - name: data
        type: bytes
        doc: memory from mmap or C. Go's own memory is refused
        checks: [{rule: not_empty, error: InvalidSize}]
    returns: *memory
    errors:
      - {error: InvalidValue, when: '`data` is Go memory'}
      - {error: InvalidOperation, when: a part of it is pinned already}

interfaces:
  - name: PointerDevice
    extends: Device
    capability: PointerQueries
    doc: is a device that knows every allocation of its platform
    methods:
      - name: PointerInfo
        id: 123
        doc: describes any address, in logarithmic time. An unknown one is no error
        params: [{name: addr, type: address, doc: any byte}]
        returns: [{name: info, type: Pointer, doc: the description}]
  - name: RegisterDevice
    extends: Device
    capability: HostRegistration
    doc: is a device that pins existing host memory
    methods:
      - name: Register
        id: 124
        doc: >-
          lets every device of the platform reach host memory of any alignment. It gives
          ErrInvalidOperation if part of it is pinned already
        params: [&host {name: memory, type: Memory, doc: the range at the host's address}]
        returns: [{name: addr, type: address, doc: the address that devices use for the first byte}]
      - name: Unregister
        id: 125
        doc: undoes Register for memory that no unfinished command uses
        params: [*host]
