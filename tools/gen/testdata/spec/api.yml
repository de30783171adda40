api:
  format: 1
  module: example.com/lamp

topic: Lamps
doc: A small API that uses most of the format.

capabilities:
  - {name: Dimming, id: 1, doc: is setting the brightness}

objects:
  - {name: Device, receiver: d, invalid: InvalidDevice, forwards: true, doc: is one lamp}
  - {name: Memory, receiver: m, invalid: InvalidValue, driver_type: Span, doc: is a buffer}

types:
  - {name: Token, doc: is written by hand}

results:
  - {name: InvalidValue, id: 1, doc: an argument is wrong}
  - {name: InvalidDevice, id: 2, doc: the lamp is closed}

enums:
  - name: MemoryKind
    prefix: Memory
    doc: says who owns memory
    values:
      - {name: Host, id: 1, doc: is the host's}
      - {name: Device, id: 2, doc: is a lamp's}
  - name: Effects
    flags: true
    doc: changes the light
    values:
      - {name: Blink, id: 1, doc: turns it on and off}
      - {name: SlowFade, id: 2, doc: takes its time}

structs:
  - name: Span
    driver_only: true
    doc: is a range of memory
    fields:
      - {name: Addr, type: address, doc: is the first byte}
  - name: DeviceInfo
    info: Device
    doc: describes a lamp
    fields:
      - {name: Watts, type: int, ur: UR_DEVICE_INFO_WATTS, doc: is the power}
      - {name: Unsupported, type: 'map[Capability]string', doc: says why a feature is missing}

interfaces:
  - name: Device
    doc: is a lamp
    methods:
      - name: Info
        id: 1
        infallible: true
        doc: describes the lamp
        returns: [{name: info, type: DeviceInfo, doc: the description}]
  - {name: Dimmer, extends: Device, capability: Dimming, doc: is a lamp that can be dimmed}
