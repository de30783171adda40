api:
  format: 1
  module: github.com/urgo-project/urgo

topic: Results
doc: Every error matches one of these codes with `errors.Is`.

results:
  - {name: Unknown, id: 1, doc: the driver failed in a way that has no portable code}
  - {name: InvalidValue, id: 2, doc: an argument has a value that the call does not accept}
  - {name: InvalidNullHandle, id: 3, doc: a handle is nil}
  - {name: InvalidNullPointer, id: 4, doc: an address or a context.Context is nil}
  - {name: InvalidEnumeration, id: 5, doc: an argument is not a member of its enumeration. It matches ErrInvalidValue too}
  - {name: InvalidSize, id: 6, doc: a size is wrong or a range leaves its allocation}
  - {name: InvalidOperation, id: 7, doc: the object cannot do this in its present state}
  - {name: UnsupportedFeature, id: 8, doc: the device lacks a capability that the call needs}
  - {name: Canceled, id: 9, doc: a wait's context ended or the queue's work was canceled}
  - {name: NotReady, id: 10, doc: the work has not finished yet}
  - {name: OutOfHostMemory, id: 11, doc: there is not enough host memory}
  - {name: OutOfDeviceMemory, id: 12, doc: there is not enough device memory}
  - {name: OutOfResources, id: 13, doc: the device lacks a resource other than memory}
  - {name: DeviceLost, id: 14, doc: the device has failed and runs no more work}
  - {name: DeviceFault, id: 15, doc: a command did something illegal and the device runs no more work}
