topic: USM peer-to-peer
doc: >-
  Peer access lets the kernels and copies of one device use another device's memory. It is
  directional and explicit.

capabilities:
  - name: USMP2P
    text: usm-p2p
    id: 3
    ur: UR_DEVICE_INFO_USM_P2P_SUPPORT_EXP
    doc: is querying, enabling and disabling peer access

types:
  - {name: PeerLinks, doc: 'says what `Context.EnablePeerAccess` did for each ordered pair of devices. Its `Disable` undoes that'}

results:
  - {name: PeerAccessUnsupported, id: 50, doc: the device has no path to that peer's memory}
  - {name: PeerAccessAlreadyEnabled, id: 51, doc: this runtime has already enabled access in that direction}
  - {name: PeerAccessNotEnabled, id: 52, doc: this runtime has not enabled access in that direction}
  - {name: TooManyPeers, id: 53, doc: the device has as many peers enabled as it can}

enums:
  - name: Route
    doc: is the way that a copy takes
    values:
      - {name: Direct, id: 1, doc: is one copy by the queue's device}
      - {name: Staged, id: 2, doc: goes through pinned host memory}

structs:
  - name: PeerInfo
    doc: says what a device can do to a peer's memory
    fields:
      - {name: Access, type: bool, ur: UR_EXP_PEER_INFO_UR_PEER_ACCESS_SUPPORT, doc: is true if access can be enabled}
      - {name: Atomics, type: bool, ur: UR_EXP_PEER_INFO_UR_PEER_ATOMICS_SUPPORT, doc: is true if atomic operations work over the link}

calls:
  - name: Device.PeerInfo
    id: 50
    ur: urUsmP2PPeerAccessGetInfoExp
    needs: {capability: USMP2P}
    doc: says what d can do to the memory of peer. A device of another platform is out of reach
    params:
      - &peer {name: peer, type: Device, doc: the memory's owner, checks: [{rule: differs, other: d, error: InvalidDevice}]}
    returns: &peerInfo [{name: info, type: PeerInfo, doc: the answer for this direction}]
  - name: Device.EnablePeerAccess
    id: 51
    ur: urUsmP2PEnablePeerAccessExp
    needs: {capability: USMP2P}
    doc: lets d read and write all memory of peer, whether allocated before or after this call
    params: [*peer]
    errors:
      - {error: PeerAccessUnsupported, when: '`d` has no path to the memory of `peer`'}
      - {error: PeerAccessAlreadyEnabled, when: this runtime has enabled that direction already}
      - {error: TooManyPeers, when: '`d` has as many peers enabled as it can'}
  - name: Device.DisablePeerAccess
    id: 52
    ur: urUsmP2PDisablePeerAccessExp
    needs: {capability: USMP2P}
    doc: >-
      undoes EnablePeerAccess; finish the work that uses the link first. The link stays open
      while another runtime holds it, or if other code enabled it before any runtime did
    params: [*peer]
    errors: [{error: PeerAccessNotEnabled, when: this runtime has not enabled that direction}]
  - name: Context.EnablePeerAccess
    id: 387
    doc: >-
      enables access in both directions between all devices of the context, where that is possible.
      A pair that has no path, is over a limit of peers or is enabled already is reported, and is no
      error. After an error, nothing has changed
    returns: [{name: links, type: PeerLinks, doc: the outcome for each ordered pair}]
  - name: Queue.Route
    id: 53
    doc: says which route Copy would take now. Some drivers leave a copy within one peer's memory to that peer, whichever route is open
    params:
      - &dst {name: dst, type: Memory, doc: the destination}
      - {name: src, type: Memory, doc: the source}
    returns: [{name: route, type: Route, doc: the route}]
  - name: Queue.CopyVia
    id: 54
    doc: is Copy by the given route and no other
    params:
      - {name: route, type: Route, doc: the route}
      - *dst
      - {name: src, type: Memory, doc: the source, checks: [{rule: same_size, other: dst, error: InvalidSize}]}
    errors:
      - {error: PeerAccessNotEnabled, when: '`route` is `RouteDirect`, and the queue''s device cannot reach `dst` or `src`'}
      - {error: MemCopyOverlap, when: '`dst` and `src` share a byte'}

interfaces:
  - name: PeerDevice
    extends: Device
    capability: USMP2P
    doc: is a device that can reach its peers. A peer is always another device of the same platform
    methods:
      - name: PeerInfo
        id: 55
        doc: describes the link to peer. Neither device need be retained
        params: [&other {name: peer, type: Device, doc: the memory's owner}]
        returns: *peerInfo
      - name: EnablePeerAccess
        id: 56
        doc: >-
          opens all present and future memory of peer to this device. The runtime does the counting;
          the result is ErrPeerAccessAlreadyEnabled if other code has opened the link
        params: [*other]
      - name: DisablePeerAccess
        id: 57
        doc: undoes a successful EnablePeerAccess
        params: [*other]
