# What Unified Runtime has added and changed since DPC++ 2025.3. `make sycl DPCPP=PREFIX` takes from here
# whatever the installation's header has. docs/sycl-releases.md explains the keys.

enums:
  - name: ur_structure_type_t
    values:
      - {name: KERNEL_LAUNCH_EXT_PROPERTIES, value: 38}
      - {name: KERNEL_LAUNCH_WORKGROUP_PROPERTY, value: 41}
  - name: ur_device_type_t
    values: [{name: CUSTOM, value: 8}]
  - name: ur_device_info_t
    values:
      - {name: PREFERRED_VECTOR_WIDTH_LONG_LONG, value: 131, type: uint32_t}
      - {name: NATIVE_VECTOR_WIDTH_LONG_LONG, value: 132, type: uint32_t}
      - {name: MAX_WORK_GROUPS, value: 133, type: size_t}
      - {name: IPC_MEMORY_SUPPORT_EXP, value: 0x2023, type: ur_bool_t}
      - {name: IPC_PHYSICAL_MEMORY_SUPPORT_EXP, value: 0x2024, type: ur_bool_t}
      - {name: REUSABLE_EVENTS_SUPPORT_EXP, value: 0x2025, type: ur_bool_t}
      - {name: IPC_EVENT_SUPPORT_EXP, value: 0x2026, type: ur_bool_t}
      - {name: CLOCK_SUB_GROUP_SUPPORT_EXP, value: 0x2060, type: ur_bool_t}
      - {name: CLOCK_WORK_GROUP_SUPPORT_EXP, value: 0x2061, type: ur_bool_t}
      - {name: CLOCK_DEVICE_SUPPORT_EXP, value: 0x2062, type: ur_bool_t}
      - {name: IS_INTEGRATED_GPU, value: 0x2070, type: ur_bool_t}
      - {name: GRAPH_RECORD_AND_REPLAY_SUPPORT_EXP, value: 0x2080, type: ur_bool_t}
      - {name: USM_HOST_ALLOC_REGISTER_SUPPORT_EXP, value: 0x2090, type: ur_bool_t}
      - {name: PER_EVENT_PROFILING_SUPPORT_EXP, value: 0x20a0, type: ur_bool_t}
      - {name: DEVICE_WAIT_SUPPORT_EXP, value: 0x6002, type: ur_bool_t}
      - {name: DYNAMIC_LINK_SUPPORT_EXP, value: 0x6003, type: ur_bool_t}
      - {name: ENQUEUE_HOST_TASK_SUPPORT_EXP, value: 0x9000, type: ur_bool_t}
  - name: ur_usm_migration_flag_t
    values: [{name: HOST_TO_DEVICE, value: 0x1}, {name: DEVICE_TO_HOST, value: 0x2}]
  - name: ur_physical_mem_flag_t
    values: [{name: ENABLE_IPC, value: 0x2}]
  - name: ur_exp_program_flag_t
    prefix: UR_EXP_PROGRAM_FLAG_
    flags: ur_exp_program_flags_t
    values: [{name: ALLOW_UNRESOLVED_SYMBOLS, value: 0x1}]
  - name: ur_kernel_launch_flag_t
    prefix: UR_KERNEL_LAUNCH_FLAG_
    flags: ur_kernel_launch_flags_t
    values: [{name: COOPERATIVE, value: 0x1}, {name: OPPORTUNISTIC_QUEUE_SERIALIZE, value: 0x2}]
  - name: ur_exp_kernel_arg_type_t
    prefix: UR_EXP_KERNEL_ARG_TYPE_
    values:
      - {name: VALUE, value: 0}
      - {name: POINTER, value: 1}
      - {name: MEM_OBJ, value: 2}
      - {name: LOCAL, value: 3}
      - {name: SAMPLER, value: 4}
  - name: ur_exp_event_flag_t
    prefix: UR_EXP_EVENT_FLAG_
    flags: ur_exp_event_flags_t
    values: [{name: ENABLE_PROFILING, value: 0x1}, {name: IPC_EXP, value: 0x2}]

structs:
  - name: ur_kernel_launch_ext_properties_t
    fields: [ur_structure_type_t stype, void *pNext, ur_kernel_launch_flags_t flags]
  - name: ur_kernel_launch_workgroup_property_t
    fields: [ur_structure_type_t stype, void *pNext, size_t workgroup_mem_size]
  - name: ur_exp_kernel_arg_mem_obj_tuple_t
    fields: [ur_mem_handle_t hMem, ur_mem_flags_t flags]
  - name: ur_exp_kernel_arg_value_t
    union_words: 2
    members: [const void *value, const void *pointer, ur_exp_kernel_arg_mem_obj_tuple_t memObjTuple]
  - name: ur_exp_kernel_arg_properties_t
    fields: [ur_structure_type_t stype, void *pNext, ur_exp_kernel_arg_type_t type, uint32_t index, size_t size,
      ur_exp_kernel_arg_value_t value]
  - name: ur_exp_event_desc_t
    fields: [ur_structure_type_t stype, const void *pNext, ur_exp_event_flags_t flags]
  - name: ur_exp_event_desc_t
    variant: WithDevice
    fields: [ur_structure_type_t stype, const void *pNext, ur_device_handle_t hDevice, ur_exp_event_flags_t flags]

groups:
  - name: nd_range
    params:
      - uint32_t workDim
      - {c: const size_t *pGlobalWorkOffset, optional: true}
      - const size_t *pGlobalWorkSize
      - {c: const size_t *pLocalWorkSize, optional: true}
  - name: arguments
    params:
      - uint32_t numArgs
      - {c: const ur_exp_kernel_arg_properties_t *pArgs, count: numArgs, optional: true}
    checks:
      - {result: INVALID_NULL_POINTER, when: pArgs == NULL && numArgs > 0}
  - name: build_flags
    params:
      - uint32_t numDevices
      - {c: ur_device_handle_t *phDevices, count: numDevices}
      - ur_exp_program_flags_t flags

functions:
  # Launch properties were a list, and became a chain.
  - name: urEnqueueKernelLaunch
    variant: Chained
    by: both
    params:
      - ur_queue_handle_t hQueue
      - ur_kernel_handle_t hKernel
      - {group: nd_range}
      - {c: const ur_kernel_launch_ext_properties_t *launchPropList, optional: true}
      - {group: wait_list}
      - {group: event}
  - name: urEnqueueKernelLaunchWithArgsExp
    by: both
    params:
      - ur_queue_handle_t hQueue
      - ur_kernel_handle_t hKernel
      - {group: nd_range}
      - {group: arguments}
      - uint32_t numPropsInLaunchPropList
      - {c: const ur_kernel_launch_property_t *launchPropList, count: numPropsInLaunchPropList, optional: true}
      - {group: wait_list}
      - {group: event}
    checks:
      - {result: INVALID_NULL_POINTER, when: launchPropList == NULL && numPropsInLaunchPropList > 0}
  - name: urEnqueueKernelLaunchWithArgsExp
    variant: Chained
    by: both
    params:
      - ur_queue_handle_t hQueue
      - ur_kernel_handle_t hKernel
      - {group: nd_range}
      - {group: arguments}
      - {c: const ur_kernel_launch_ext_properties_t *launchPropList, optional: true}
      - {group: wait_list}
      - {group: event}
  - name: urCommandBufferAppendKernelLaunchWithArgsExp
    params:
      - ur_exp_command_buffer_handle_t hCommandBuffer
      - ur_kernel_handle_t hKernel
      - {group: nd_range}
      - {group: arguments}
      - uint32_t numKernelAlternatives
      - {c: ur_kernel_handle_t *phKernelAlternatives, count: numKernelAlternatives, optional: true}
      - {group: placement}
    checks:
      - {result: INVALID_VALUE, when: phKernelAlternatives == NULL && numKernelAlternatives > 0}
      - {result: INVALID_VALUE, when: phKernelAlternatives != NULL && numKernelAlternatives == 0}
  - name: urKernelGetSuggestedLocalWorkSizeWithArgs
    params:
      - ur_kernel_handle_t hKernel
      - ur_queue_handle_t hQueue
      - uint32_t numWorkDim
      - const size_t *pGlobalWorkOffset
      - const size_t *pGlobalWorkSize
      - {group: arguments}
      - size_t *pSuggestedLocalWorkSize

  - name: urProgramBuildExp
    variant: WithFlags
    params: [ur_program_handle_t hProgram, {group: build_flags}, {c: const char *pOptions, optional: true}]
  - name: urProgramCompileExp
    variant: WithFlags
    params: [ur_program_handle_t hProgram, {group: build_flags}, {c: const char *pOptions, optional: true}]
  - name: urProgramLinkExp
    variant: WithFlags
    params:
      - ur_context_handle_t hContext
      - {group: build_flags}
      - uint32_t count
      - {c: const ur_program_handle_t *phPrograms, count: count}
      - {c: const char *pOptions, optional: true}
      - ur_program_handle_t *phProgram
    checks:
      - {result: INVALID_SIZE, when: count == 0}

  - name: urEventCreateExp
    params: [ur_context_handle_t hContext, ur_device_handle_t hDevice, const ur_exp_event_desc_t *pEventDesc, ur_event_handle_t *phEvent]
  - name: urEventCreateExp
    variant: WithDevice
    params: [ur_context_handle_t hContext, const ur_exp_event_desc_t *pEventDesc, ur_event_handle_t *phEvent]
    checks:
      - {result: INVALID_NULL_HANDLE, when: NULL == pEventDesc->hDevice}

  - name: urIPCGetMemHandleExp
    params:
      - ur_context_handle_t hContext
      - void *pMem
      - {c: void **ppIPCMemHandleData, optional: true}
      - {c: size_t *pIPCMemHandleDataSizeRet, optional: true}
    checks:
      - {result: INVALID_NULL_POINTER, when: ppIPCMemHandleData == NULL && pIPCMemHandleDataSizeRet == NULL}
  - name: urIPCGetMemHandleExp
    variant: IntoBuffer
    params:
      - ur_context_handle_t hContext
      - void *pMem
      - {c: void *pIPCMemHandleData, optional: true}
      - {c: size_t *pIPCMemHandleDataSizeRet, optional: true}
    checks:
      - {result: INVALID_NULL_POINTER, when: pIPCMemHandleData == NULL && pIPCMemHandleDataSizeRet == NULL}
  - name: urIPCPutMemHandleExp
    params: [ur_context_handle_t hContext, void *pIPCMemHandleData]
  - name: urIPCOpenMemHandleExp
    params: [ur_context_handle_t hContext, ur_device_handle_t hDevice, void *pIPCMemHandleData, size_t ipcMemHandleDataSize, void **ppMem]
  - name: urIPCCloseMemHandleExp
    params: [ur_context_handle_t hContext, void *pMem]
  - name: urIPCGetPhysMemHandleExp
    params:
      - ur_context_handle_t hContext
      - ur_physical_mem_handle_t hPhysMem
      - void **ppIPCPhysMemHandleData
      - size_t *pIPCPhysMemHandleDataSizeRet
  - name: urIPCPutPhysMemHandleExp
    params: [ur_context_handle_t hContext, const void *pIPCPhysMemHandleData]
  - name: urIPCOpenPhysMemHandleExp
    params:
      - ur_context_handle_t hContext
      - ur_device_handle_t hDevice
      - const void *pIPCPhysMemHandleData
      - size_t ipcPhysMemHandleDataSize
      - ur_physical_mem_handle_t *phPhysMem
  - name: urIPCClosePhysMemHandleExp
    params: [ur_context_handle_t hContext, ur_physical_mem_handle_t hPhysMem]
  - name: urIPCGetEventHandleExp
    params: [ur_event_handle_t hEvent, void **ppIPCEventHandleData, size_t *pIPCEventHandleDataSizeRet]
  - name: urIPCPutEventHandleExp
    params: [ur_context_handle_t hContext, void *pIPCEventHandleData]
  - name: urIPCOpenEventHandleExp
    params: [ur_context_handle_t hContext, const void *pIPCEventHandleData, size_t ipcEventHandleDataSize, ur_event_handle_t *phEvent]
