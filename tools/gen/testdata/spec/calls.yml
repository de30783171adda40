topic: Calls
doc: What a lamp does.

calls:
  - name: Device.Dim
    id: 2
    ur: urDeviceDim
    forward: Dimmer
    doc: sets the brightness
    params:
      - {name: level, type: int, doc: the brightness, checks: [{rule: min, value: 10}]}
  - name: Device.Mirror
    id: 3
    waits: true
    needs: {capability: Dimming, of: peer}
    doc: >-
      copies the light
      of another lamp
    params:
      - {name: peer, type: Device, doc: the other lamp, checks: [{rule: differs, other: d, error: InvalidDevice}]}
      - {name: effects, type: '...Effects', doc: options}
    returns: [{name: token, type: Token, doc: the receipt}]
    errors: [InvalidDevice]
  - name: Device.Show
    id: 4
    doc: plays a sequence
    params:
      - {name: frames, type: Memory, doc: the sequence, checks: [{rule: kind, kind: Host}]}
      - {name: mask, type: bytes, doc: a byte for each frame, checks: [{rule: same_size, other: frames}]}
  - {name: Device.Close, id: 5, closes: true, doc: turns the lamp off}
