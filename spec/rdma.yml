topic: GPUDirect RDMA
doc: >-
  A NIC can write device memory directly. These calls register memory for that, and make its
  writes visible to kernels. `DeviceInfo.RDMA` has the driver's own account.

capabilities:
  - {name: RDMAFlush, id: 13, doc: is flushing a NIC's writes from the host}
  - {name: DMABuf, text: dma-buf, id: 14, doc: is exporting device memory as a dma-buf}

enums:
  - name: RDMAFlushOptions
    prefix: RDMAFlushBy
    flags: true
    doc: lists the ways in which a device can flush a NIC's writes
    values:
      - {name: Host, id: 1, doc: is a call on the host}
      - {name: MemOps, id: 2, doc: is the vendor's stream memory operations}
  - name: RDMAOrdering
    doc: says who sees a NIC's writes without a flush
    values:
      - {name: None, id: 0, doc: is nobody}
      - {name: Owner, id: 100, doc: is the device that owns the memory}
      - {name: AllDevices, id: 200, doc: is every device}
  - name: RDMAScope
    doc: says who must see a NIC's writes. Its numbers compare with those of RDMAOrdering
    values:
      - {name: Owner, id: 100, doc: is the device that owns the memory}
      - {name: AllDevices, id: 200, doc: is every device}
  - name: RDMATarget
    doc: says whose inbound writes a flush is for
    values:
      - {name: Device, id: 0, doc: is all memory of the device}
  - name: RDMAVisibility
    prefix: RDMA
    doc: says what a program must do to see a NIC's write
    values:
      - {name: Visible, id: 1, doc: means nothing}
      - {name: NeedsFlush, id: 2, doc: means a call of FlushRDMAWrites}
      - {name: Impossible, id: 3, doc: means that nothing on the host can make it visible}

structs:
  - name: RDMAInfo
    doc: describes a device's support for GPUDirect RDMA. It is zero where the driver does not say
    fields:
      - {name: Supported, type: bool, doc: is true if a NIC can reach the device's memory}
      - {name: FlushOptions, type: RDMAFlushOptions, doc: lists the ways to flush}
      - {name: Ordering, type: RDMAOrdering, doc: says who needs no flush}

calls:
  - name: Device.RDMAVisibility
    id: 160
    doc: says what it takes for kernels to see a NIC's finished write to the device's memory
    params: [&scope {name: scope, type: RDMAScope, doc: whose kernels}]
    returns: [{name: visibility, type: RDMAVisibility, doc: the answer}]
  - name: Device.FlushRDMAWrites
    id: 161
    needs: {capability: RDMAFlush}
    doc: >-
      makes a NIC's finished writes visible. It does nothing where the device's ordering covers
      the scope, and it never waits for a queue
    params: [&target {name: target, type: RDMATarget, doc: which writes}, *scope]
  - name: Memory.ExportDMABuf
    id: 162
    needs: {capability: DMABuf, by_hand: true}
    doc: >-
      exports the pages that hold this view of device memory, as libibverbs and UCX register them.
      It has the rule of ExportIPC on neighbors. Keep the memory until the NIC is done
    params: [{name: flags, type: '...ExportFlags', doc: options}]
    returns:
      - &file {name: file, type: file, doc: 'a new close-on-exec descriptor, which the caller closes'}
      - {name: offset, type: int, doc: the byte at which the view starts in it}
    errors:
      - {error: InvalidMemObject, when: '`m` is not device memory, or is imported or a variable of a program'}
      - {error: InvalidSize, when: '`m` is empty'}
      - {error: ExposesNeighbors, when: 'the memory lacks `AllocExportable`, and the call `ExportWithNeighbors`'}

interfaces:
  - name: RDMADevice
    extends: Device
    capability: RDMAFlush
    doc: is a device whose flush options include the host
    methods:
      - name: FlushRDMAWrites
        id: 163
        doc: makes a NIC's finished writes visible, without waiting for a queue
        params: [*target, *scope]
  - name: DMABufDevice
    extends: Device
    capability: DMABuf
    doc: is a device that exports dma-bufs
    methods:
      - name: ExportDMABuf
        id: 164
        doc: exports device memory, allocated or mapped
        params:
          - name: pages
            type: Memory
            doc: a view rounded out to the host's pages, which can pass the ends of a small allocation
        returns: [*file]
