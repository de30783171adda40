topic: Virtual memory
doc: >-
  Addresses and the memory behind them can be made apart and joined at will. A reservation is a
  Memory like any other: its views are mapped, opened to devices, copied and passed to kernels,
  and a view can span several mappings, or from MemoryAt several adjacent reservations. Peer access does not apply to it; SetAccess does.

capabilities:
  - {name: VirtualMemory, id: 11, ur: UR_DEVICE_INFO_VIRTUAL_MEMORY_SUPPORT, doc: is reserving addresses and mapping physical memory there}
  - {name: PhysicalSharing, id: 12, doc: is passing physical memory between processes as a file descriptor}

objects:
  - {name: PhysicalMemory, receiver: p, invalid: InvalidMemObject, doc: is memory of one device that has no address until it is mapped}

enums:
  - name: Access
    ur: ur_virtual_mem_access_flags_t
    doc: says what a device may do to mapped memory
    values:
      - {name: None, id: 0, doc: allows nothing}
      - {name: Read, id: 1, doc: allows reads}
      - {name: ReadWrite, id: 2, doc: allows reads and writes}

structs:
  - name: Granularity
    doc: is the unit of a device's reservations, physical memory and mappings
    fields:
      - {name: Minimum, type: int, ur: UR_VIRTUAL_MEM_GRANULARITY_INFO_MINIMUM, doc: is the number of bytes that divides every size and offset}
      - {name: Recommended, type: int, ur: UR_VIRTUAL_MEM_GRANULARITY_INFO_RECOMMENDED, doc: is the multiple of it that is fastest}

calls:
  - name: Device.Granularity
    id: 140
    ur: urVirtualMemGranularityGetInfo
    needs: {capability: VirtualMemory}
    doc: returns the unit of the device's virtual memory
    returns: &granularity [{name: unit, type: Granularity, doc: the sizes in bytes}]
  - name: Context.Reserve
    id: 141
    ur: urVirtualMemReserve
    needs: {capability: VirtualMemory}
    doc: reserves addresses with nothing behind them. Free unmaps whatever is still mapped there
    params:
      - &size {name: size, type: int, doc: 'the length in bytes, a multiple of the minimum granularity', checks: [{rule: min, value: 1, error: InvalidSize}]}
    returns: &reservation [{name: reservation, type: Memory, doc: 'the addresses, which count as device memory'}]
    errors: [&uneven {error: InvalidSize, when: '`size` is not a multiple of the minimum granularity'}]
  - name: Context.ReserveAt
    id: 600
    needs: {capability: VirtualMemory}
    doc: >-
      is Reserve with a wish for the first address, such as the end of a reservation that is to grow.
      If the driver cannot grant it, the reservation lies elsewhere, so compare its Addr
    params: [{name: hint, type: address, doc: 'a multiple of the minimum granularity; any other address, and 0, ask for nothing'}, *size]
    returns: *reservation
    errors: [*uneven]
  - name: Context.NewPhysicalMemory
    id: 142
    ur: urPhysicalMemCreate
    needs: {capability: VirtualMemory, of: device}
    doc: allocates memory that has no address until Memory.Map. Its contents are undefined
    params: [&owner {name: device, type: Device, doc: the owner}, *size]
    returns: &physical [{name: physical, type: PhysicalMemory, doc: 'the memory, which the caller closes'}]
    errors:
      - *uneven
      - {error: OutOfDeviceMemory, when: the device has no room}
  - name: PhysicalMemory.Close
    id: 143
    ur: urPhysicalMemRelease
    closes: true
    doc: releases the handle. The memory lives on while it is mapped or exported
  - name: Memory.Map
    id: 144
    ur: urVirtualMemMap
    doc: >-
      puts physical memory behind m, an unmapped view of a reservation that has its size and starts
      at a multiple of the granularity. No device has access until SetAccess
    params: [{name: physical, type: PhysicalMemory, doc: 'the memory, which can be mapped more than once'}]
    errors:
      - &unreserved {error: InvalidMemObject, when: '`m` is not a view of a reservation'}
      - {error: InvalidSize, when: '`m` differs in size from `physical`, or does not start at a multiple of the granularity'}
      - {error: InvalidOperation, when: a part of `m` is mapped already}
  - name: Memory.Unmap
    id: 145
    ur: urVirtualMemUnmap
    waits: true
    doc: waits for the work submitted to the context's queues so far, then removes the mappings that make up m
    errors:
      - *unreserved
      - &ragged {error: InvalidOperation, when: '`m` is not made up of whole mappings'}
  - name: Memory.SetAccess
    id: 146
    ur: urVirtualMemSetAccess
    doc: says what one device may do to the mappings that make up m. Finish the work that needs an access before you take it away
    params:
      - {name: device, type: Device, doc: 'the owner, or a device whose PeerInfo for it has Access'}
      - {name: access, type: Access, doc: what it may do}
    errors:
      - *unreserved
      - *ragged
      - {error: PeerAccessUnsupported, when: '`device` has no path to the memory''s owner'}
  - name: Memory.Access
    id: 147
    ur: urVirtualMemGetInfo
    doc: says what one device may do to all of a view of a reservation
    params: [{name: device, type: Device, doc: a device of the context}]
    returns: [{name: access, type: Access, doc: 'the least access to any part, and none if a part is unmapped'}]
    errors: [*unreserved]
  - name: PhysicalMemory.Export
    id: 148
    needs: {capability: PhysicalSharing}
    doc: makes a descriptor that another process can import. Package share sends it over a Unix socket
    returns: &file [{name: file, type: file, doc: 'a new close-on-exec descriptor, which the caller closes'}]
  - name: Context.ImportPhysicalMemory
    id: 149
    needs: {capability: PhysicalSharing, of: device}
    doc: 'opens what PhysicalMemory.Export has made, in this process or another'
    params:
      - *owner
      - {name: file, type: file, doc: 'the descriptor, which stays the caller''s and can be closed at once', checks: [{rule: not_zero, error: InvalidNullHandle}]}
      - {name: size, type: int, doc: the exported size in bytes, checks: [{rule: min, value: 1, error: InvalidSize}]}
    returns: *physical
    errors:
      - *uneven
      - {error: InvalidValue, when: '`file` is not exported physical memory'}

interfaces:
  - name: VirtualDevice
    extends: Device
    capability: VirtualMemory
    doc: >-
      is a device with virtual memory. Sizes and addresses are multiples of the granularity. A queue's
      copies and fills can span adjacent mappings to which its device has access
    methods:
      - name: Granularity
        id: 150
        doc: returns the unit of the device's virtual memory
        returns: *granularity
      - name: Reserve
        id: 151
        doc: reserves addresses for every device of the platform
        params: [{name: size, type: int, doc: the length in bytes}, {name: alignment, type: int, doc: a power of two}]
        returns: [{name: addr, type: address, doc: the first byte}]
      - name: Unreserve
        id: 152
        doc: releases a whole reservation in which nothing is mapped
        params: [{name: memory, type: Memory, doc: the reservation}]
      - name: NewPhysicalMemory
        id: 153
        doc: allocates physical memory, which can be exported if the device has CapabilityPhysicalSharing
        params: [{name: size, type: int, doc: the length in bytes}]
        returns: *physical
      - name: SetAccess
        id: 154
        doc: says what this device may do to one whole mapping
        params: [{name: mapping, type: Memory, doc: the mapping}, {name: access, type: Access, doc: what it may do}]
  - name: PlacingDevice
    extends: Device
    doc: >-
      is a VirtualDevice that can be asked for an address. Its copies, fills and kernels can span
      mappings in adjacent reservations
    methods:
      - name: ReserveAt
        id: 601
        doc: reserves addresses from hint on if they are free, and otherwise any others at that alignment
        params:
          - {name: hint, type: address, doc: a multiple of alignment}
          - {name: size, type: int, doc: the length in bytes}
          - {name: alignment, type: int, doc: a power of two}
        returns: [{name: addr, type: address, doc: the first byte}]
  - name: PhysicalMemory
    doc: is memory of one device that has no address of its own
    methods:
      - name: Map
        id: 155
        doc: maps all of the memory, with no access for any device
        params: [&at {name: at, type: Memory, doc: a part of a reservation}]
      - name: Unmap
        id: 156
        doc: removes a mapping that no unfinished command uses
        params: [*at]
      - name: Close
        id: 157
        doc: releases memory that this handle no longer maps anywhere
  - name: SharingDevice
    extends: Device
    capability: PhysicalSharing
    doc: is a device that passes physical memory between processes
    methods:
      - name: ExportPhysicalMemory
        id: 158
        doc: makes a descriptor for physical memory that this device made or imported
        params: [{name: physical, type: PhysicalMemory, doc: the memory}]
        returns: *file
      - name: ImportPhysicalMemory
        id: 159
        doc: >-
          opens a descriptor of any process, this one included, and gives ErrInvalidValue if it is not
          such memory. An adapter that needs the descriptor after the call keeps a duplicate
        params:
          - {name: fd, type: int, doc: 'the descriptor, which can be 0 and is valid only during the call'}
          - {name: size, type: int, doc: the length that the caller claims}
        returns: *physical
