# Every key of format 1. Later versions must go on reading this file as it is.
format: 1
devices:
  - name: Big
    uuid: 00112233-4455-6677-8899-aabbccddeeff
    memory: 80 GiB
  - memory: 24GB
    without: [graphs]
    rdma: {flush: [host, mem-ops], ordering: all-devices}
  - capabilities: [kernels, usm-p2p]
    rdma: false
  - name: Hidden
visible: [2, 0, 1]
max_peers: 2
rdma: {ordering: owner}
links:
  - {from: 0, to: 1, access: false}
  - {from: 0, to: 2, atomics: false, bandwidth: 12.5 GB/s}
  - {from: 2, to: 3, fault: corrupt}
  - {from: 1, to: 0, fault: drop, mechanism: load, memory: pooled}
  - {from: 1, to: 0, fault: hang, mechanism: [store, atomics], memory: virtual}
  - {from: 1, to: 2, fault: error, mechanism: copy, memory: [plain]}
