topic: Programs and kernels
doc: A program is compiled code loaded on every device of a context. A kernel is one of its entry points.

capabilities:
  - {name: Kernels, id: 6, doc: is loading programs and launching their kernels}
  - {name: KernelNames, id: 33, doc: is listing the kernels of a program}

objects:
  - {name: Program, receiver: p, invalid: InvalidProgram, doc: is code loaded on devices of a context}
  - {name: Kernel, receiver: k, invalid: InvalidKernel, doc: is an entry point that lives as long as its program}

types:
  - {name: NDRange, doc: 'is the shape of a launch, made by `ur.Range`'}
  - {name: Arg, doc: 'is a kernel argument, made by `ur.Ptr` or `ur.Val`'}

results:
  - {name: InvalidProgram, id: 70, doc: the program is closed or of another context}
  - {name: InvalidKernel, id: 71, doc: the kernel is of a closed program or of another context}
  - {name: InvalidBinary, id: 72, doc: no image fits the device}
  - {name: ProgramBuildFailure, id: 73, doc: the image is damaged or does not compile}
  - {name: InvalidKernelName, id: 74, doc: the program has no kernel of that name}
  - {name: InvalidKernelArgs, id: 75, doc: the arguments do not match the kernel's parameters}
  - {name: InvalidWorkDimension, id: 76, doc: a range has fewer than one or more than three axes}
  - {name: InvalidGlobalWorkSize, id: 77, doc: a range is negative or too large for the device}
  - {name: InvalidWorkGroupSize, id: 78, doc: the group size does not suit the range or the kernel}

enums:
  - name: ParamKind
    prefix: Param
    doc: says what a kernel's parameter takes
    values:
      - {name: Unknown, id: 0, doc: takes either because the image does not say}
      - {name: Pointer, id: 1, doc: takes memory or a raw address}
      - {name: Value, id: 2, doc: takes a value}

structs:
  - name: Param
    doc: describes one parameter of a kernel
    fields:
      - {name: Offset, type: int, doc: is its offset in bytes in the packed arguments}
      - {name: Size, type: int, doc: is its length in bytes}
      - {name: Kind, type: ParamKind, doc: says what it takes}
  - name: KernelInfo
    doc: describes a kernel on one device
    fields:
      - {name: Params, type: '[]Param', doc: lists the parameters in order}
      - {name: MaxGroupSize, type: int, ur: UR_KERNEL_GROUP_INFO_WORK_GROUP_SIZE, doc: is the most work-items that a group can have}
      - {name: RequiredGroupSize, type: dims, ur: UR_KERNEL_GROUP_INFO_COMPILE_WORK_GROUP_SIZE, doc: 'is the only group shape allowed, or zero'}
      - {name: LocalMemorySize, type: int, ur: UR_KERNEL_GROUP_INFO_LOCAL_MEM_SIZE, doc: is the local memory that the kernel itself declares in bytes}
      - {name: PrivateMemorySize, type: int, ur: UR_KERNEL_GROUP_INFO_PRIVATE_MEM_SIZE, doc: 'is a work-item''s stack in bytes, or 0 if unknown'}
      - {name: Registers, type: int, ur: UR_KERNEL_INFO_NUM_REGS, doc: 'counts a work-item''s registers, or is 0 if unknown'}
  - name: Grid
    driver_only: true
    doc: is the shape of a launch, positive and within the limits of the device and the kernel
    fields:
      - {name: Groups, type: dims, doc: counts the groups on each axis}
      - {name: GroupSize, type: dims, doc: counts a group's work-items on each axis}
      - {name: LocalMemory, type: int, doc: is each group's dynamic local memory in bytes}
      - name: Cooperative
        type: bool
        doc: is true if all groups must run at once. The device then has CooperativeLaunch, and the kernel's occupancy allows it

calls:
  - name: Context.LoadProgram
    id: 90
    ur: urProgramCreateWithBinary
    needs: {capability: Kernels}
    doc: >-
      loads a program on every device of the context. Each device takes the first image that fits
      it. The error of a failed build holds the compiler's log
    params:
      - &images
        name: images
        type: '...bytes'
        doc: PTX, cubins, fat binaries, AMD code objects or offload bundles
        checks: [{rule: not_empty}]
    returns: &program [{name: program, type: Program, doc: 'the program, which the caller closes. It keeps no reference to the images'}]
    errors: &unfit
      - {error: InvalidBinary, when: no image fits a device}
      - {error: ProgramBuildFailure, when: the image that fits is damaged or does not compile}
  - name: Context.LoadProgramOn
    id: 102
    ur: urProgramBuildExp
    needs: {capability: Kernels, of: device}
    doc: is LoadProgram for one device. Its kernels give ErrInvalidDevice on the others
    params: [{name: device, type: Device, doc: a device of the context}, *images]
    returns: *program
    errors: *unfit
  - name: Program.Kernel
    id: 91
    ur: urKernelCreate
    doc: finds a kernel, which needs no Close and lives as long as the program. The error for a wrong name suggests near ones
    params: [{name: name, type: string, doc: 'the symbol''s name, which is mangled unless the source says extern "C"', checks: [{rule: not_empty, error: InvalidKernelName}]}]
    returns: &kernel [{name: kernel, type: Kernel, doc: the kernel}]
    errors: [{error: InvalidKernelName, when: the program has no kernel of that name}]
  - name: Program.Kernels
    id: 384
    ur: urProgramGetInfo
    needs: {capability: KernelNames, by_hand: true}
    doc: lists the kernels that the program has on all of its devices
    returns: [{name: names, type: '[]string', doc: 'the symbols'' names, sorted. Those of C++ functions are mangled'}]
  - name: Program.Global
    id: 100
    ur: urProgramGetGlobalVariablePointer
    doc: finds one device's copy of a variable. The view lives as long as the program, and cannot be freed
    params:
      - {name: device, type: Device, doc: a device of the context}
      - {name: name, type: string, doc: 'the symbol''s name, which is mangled unless the source says extern "C"', checks: [{rule: not_empty}]}
    returns: &variable [{name: memory, type: Memory, doc: the variable as device memory}]
    errors:
      - {error: InvalidValue, when: the program has no variable of that name}
      - &elsewhere {error: InvalidDevice, when: the program is not loaded on that device}
  - name: Program.Close
    id: 92
    ur: urProgramRelease
    closes: true
    doc: closes the program and its kernels. Launches already submitted still run
  - name: Kernel.Info
    id: 93
    ur: urKernelGetGroupInfo
    doc: 'describes the kernel as loaded on one device: its parameters, its limits and the resources that it uses'
    params: [{name: device, type: Device, doc: a device of the context}]
    returns: &kernelInfo [{name: info, type: KernelInfo, doc: the description}]
    errors: [*elsewhere]
  - name: Kernel.GroupSize
    id: 103
    ur: urKernelGetSuggestedLocalWorkSize
    doc: 'says in which groups a launch would run, which the runtime chooses if the range does not'
    params:
      - {name: device, type: Device, doc: a device of the context}
      - {name: size, type: NDRange, doc: 'the range, which counts work-items and not groups'}
    returns: [{name: group, type: dims, doc: a group's work-items on each axis}]
    errors:
      - &axes {error: InvalidWorkDimension, when: '`size` does not have one to three axes, or its group has another number of them'}
      - &extent {error: InvalidGlobalWorkSize, when: 'an extent is negative, or takes more groups than the device allows'}
      - &group {error: InvalidWorkGroupSize, when: 'the group is too large, is not the one that the kernel requires, or does not divide a range that is not Padded'}
      - &negative {error: InvalidValue, when: '`size` asks for a negative amount of local memory'}
      - &local {error: OutOfResources, when: '`size` asks for more local memory than the kernel leaves'}
      - *elsewhere
  - name: Queue.Launch
    id: 94
    quick: true
    ur: urEnqueueKernelLaunch
    doc: >-
      enqueues a kernel, to run once for each work-item of a range. It checks the arguments against
      the kernel's parameters and copies their values. It does not wait, and allocates nothing
    params:
      - {name: kernel, type: Kernel, doc: the kernel}
      - {name: size, type: NDRange, doc: 'made by Range, which counts work-items and not groups'}
      - {name: args, type: '...Arg', doc: 'one for each parameter in order, made by Ptr, Val, Addr or Raw'}
    errors:
      - {error: InvalidKernelArgs, when: '`args` differ from the kernel''s parameters in number, size or kind'}
      - {error: InvalidMemObject, when: the memory of an argument is freed or foreign}
      - *axes
      - *extent
      - *group
      - *negative
      - *local
      - {error: CooperativeLaunchTooLarge, when: a Cooperative range has more groups than run at once}
      - {error: UnsupportedFeature, when: 'the range is Cooperative, and the device lacks `CapabilityCooperativeLaunch`'}
      - {error: InvalidDevice, when: the program is not loaded on the queue's device}

interfaces:
  - name: ProgramDevice
    extends: Device
    capability: Kernels
    doc: is a device that loads programs
    methods:
      - name: LoadProgram
        id: 95
        doc: >-
          loads the first image that fits, and keeps no reference to any. It gives ErrInvalidBinary
          if none fits, and ErrProgramBuildFailure if that one is damaged or does not compile
        params: [{name: images, type: '[]bytes', doc: the candidates}]
        returns: [{name: program, type: Program, doc: the program}]
  - name: Program
    doc: is code loaded on one device
    methods:
      - name: Kernel
        id: 96
        doc: finds a kernel and makes it ready to launch, or gives ErrInvalidKernelName
        params: [{name: name, type: string, doc: the symbol's name}]
        returns: *kernel
      - name: Global
        id: 101
        doc: finds a variable, or gives ErrInvalidValue
        params: [{name: name, type: string, doc: the symbol's name}]
        returns: *variable
      - name: Close
        id: 97
        doc: unloads a program that no unfinished command uses
  - name: ListingProgram
    extends: Program
    capability: KernelNames
    doc: is a program that lists its kernels
    methods:
      - name: Kernels
        id: 385
        infallible: true
        doc: lists the kernels of the image that was loaded
        returns: [{name: names, type: '[]string', doc: 'a new list of their names, in any order'}]
  - name: Kernel
    doc: is an entry point on one device
    methods:
      - name: Info
        id: 98
        infallible: true
        doc: describes the kernel
        returns: *kernelInfo
  - name: LaunchQueue
    extends: Queue
    capability: Kernels
    doc: is a queue that runs kernels
    methods:
      - name: Launch
        id: 99
        doc: submits a kernel
        params:
          - {name: kernel, type: Kernel, doc: a kernel of the queue's device}
          - {name: grid, type: Grid, doc: the work-items}
          - {name: args, type: bytes, doc: 'the arguments at their parameters'' offsets, valid only during the call'}
