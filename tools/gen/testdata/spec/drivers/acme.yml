driver: acme
header: acme.h
since: 1.0
status: acmeResult

types:
  - {abi: int32, names: [acmeResult]}

functions:
  - {role: DeviceCount, name: acmeGetCount, params: [int *count], out: [count]}

codes:
  - {name: ACME_BAD_VALUE, value: 1, result: InvalidValue}
