topic: Prepared launches
doc: >-
  A prepared launch is a kernel, a range and arguments that are checked once and then launched any
  number of times. Arguments that change from one launch to the next are left open with `ur.Later`.

objects:
  - {name: PreparedLaunch, receiver: l, invalid: InvalidKernel, doc: is a checked launch for one device. It lives as long as its program}

calls:
  - name: Kernel.Prepare
    id: 700
    doc: >-
      checks a launch once, for Queue.LaunchPrepared to repeat. It copies the values of the
      arguments, and does not keep their memory from being freed
    params:
      - {name: device, type: Device, doc: the device whose queues will run it}
      - {name: size, type: NDRange, doc: the work-items of every launch}
      - {name: args, type: '...Arg', doc: 'one for each parameter, with Later() for those that each launch gives anew'}
    returns: [{name: launch, type: PreparedLaunch, doc: 'never changes, and needs no Close'}]
    errors:
      - {error: InvalidKernelArgs, when: '`args` differ from the kernel''s parameters in number, size or kind'}
      - {error: InvalidMemObject, when: the memory of an argument is freed or foreign}
      - {error: InvalidWorkDimension, when: '`size` does not have one to three axes, or its group has another number of them'}
      - {error: InvalidGlobalWorkSize, when: 'an extent is negative, or takes more groups than the device allows'}
      - {error: InvalidWorkGroupSize, when: 'the group is too large, is not the one that the kernel requires, or does not divide a range that is not Padded'}
      - {error: InvalidValue, when: '`size` asks for a negative amount of local memory'}
      - {error: OutOfResources, when: '`size` asks for more local memory than the kernel leaves'}
      - {error: CooperativeLaunchTooLarge, when: a Cooperative range has more groups than run at once}
      - {error: UnsupportedFeature, when: 'the range is Cooperative, and the device lacks `CapabilityCooperativeLaunch`'}
      - {error: InvalidDevice, when: the program is not loaded on that device}
  - name: Queue.LaunchPrepared
    id: 701
    quick: true
    doc: >-
      enqueues a prepared launch. It checks only the arguments that it is given, and that no memory of
      the others has been freed. It allocates nothing
    params:
      - {name: launch, type: PreparedLaunch, doc: prepared for the queue's device}
      - {name: args, type: '...Arg', doc: 'one for each Later() that Prepare was given, in order'}
    errors:
      - {error: InvalidKernelArgs, when: '`args` differ from the open parameters in number, size or kind'}
      - {error: InvalidMemObject, when: 'the memory of any argument, of this call or of Prepare, is freed or foreign'}
      - {error: InvalidDevice, when: '`launch` was prepared for another device'}
