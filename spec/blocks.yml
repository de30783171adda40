topic: Scattered copies
doc: >-
  One call copies many blocks between two pieces of memory, as a paged cache needs. Every device has
  it. With block copies, the whole list is one call of the driver.

capabilities:
  - {name: BlockCopies, id: 28, doc: is copying a list of blocks in one command}

structs:
  - name: Block
    doc: is one part of a scattered copy
    fields:
      - {name: Dst, type: int, doc: is its offset in bytes from the start of the destination}
      - {name: Src, type: int, doc: is its offset in bytes from the start of the source}
      - {name: Size, type: int, doc: is its length in bytes}

calls:
  - name: Queue.CopyBlocks
    id: 350
    doc: >-
      enqueues a copy of each block, in no particular order, by the route that Copy would take. It enqueues nothing
      if a block is out of range, or writes a byte that any block reads or another writes
    params:
      - &dst {name: dst, type: Memory, doc: the destination}
      - &src {name: src, type: Memory, doc: 'the source, which may be the same memory'}
      - {name: blocks, type: '[]Block', doc: 'the blocks, which are read during the call'}
    errors:
      - {error: InvalidSize, when: a block has a negative field or leaves its view}
      - {error: MemCopyOverlap, when: a block writes a byte that any block reads or another writes}

interfaces:
  - name: BlockCopyQueue
    extends: Queue
    capability: BlockCopies
    doc: is a queue that copies many blocks at once
    methods:
      - name: CopyBlocks
        id: 351
        doc: >-
          submits the copies between device or host memory that the queue can reach. If it gives
          ErrUnsupportedFeature it has submitted nothing, and the runtime copies the blocks one by one
        params:
          - *dst
          - *src
          - name: blocks
            type: '[]Block'
            doc: >-
              from 1 to 32,768 blocks of 1 byte to 64 KiB that do not overlap. The list itself is in
              host memory from Alloc, and stays as it is until the command has finished
