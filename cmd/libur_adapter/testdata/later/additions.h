// What a made-up later release declares beyond DPC++ 2025.3. The test appends it to that header,
// in which it has also changed some enumerations and a prototype.

typedef uint32_t ur_kernel_launch_flags_t, ur_exp_event_flags_t;
typedef enum { UR_EXP_PROGRAM_FLAG_ALLOW_UNRESOLVED_SYMBOLS = 1 } ur_exp_program_flag_t;
typedef enum { UR_KERNEL_LAUNCH_FLAG_COOPERATIVE = 1, UR_KERNEL_LAUNCH_FLAG_OPPORTUNISTIC_QUEUE_SERIALIZE = 2, UR_KERNEL_LAUNCH_FLAG_BACKWARDS = 4 } ur_kernel_launch_flag_t;
typedef enum { UR_EXP_EVENT_FLAG_ENABLE_PROFILING = 1, UR_EXP_EVENT_FLAG_IPC_EXP = 2 } ur_exp_event_flag_t;
typedef enum {
	UR_EXP_KERNEL_ARG_TYPE_VALUE, UR_EXP_KERNEL_ARG_TYPE_POINTER, UR_EXP_KERNEL_ARG_TYPE_MEM_OBJ, UR_EXP_KERNEL_ARG_TYPE_LOCAL, UR_EXP_KERNEL_ARG_TYPE_SAMPLER
} ur_exp_kernel_arg_type_t;

#define CHAINED ur_structure_type_t stype; void *pNext
typedef struct { CHAINED; ur_kernel_launch_flags_t flags; } ur_kernel_launch_ext_properties_t;
typedef struct { CHAINED; size_t workgroup_mem_size; } ur_kernel_launch_workgroup_property_t;
typedef struct { CHAINED; ur_exp_event_flags_t flags; } ur_exp_event_desc_t;
typedef struct { ur_mem_handle_t hMem; ur_mem_flags_t flags; } ur_exp_kernel_arg_mem_obj_tuple_t;
typedef union { const void *value, *pointer; ur_exp_kernel_arg_mem_obj_tuple_t memObjTuple; } ur_exp_kernel_arg_value_t;
typedef struct { CHAINED; ur_exp_kernel_arg_type_t type; uint32_t index; size_t size; ur_exp_kernel_arg_value_t value; } ur_exp_kernel_arg_properties_t;

UR_APIEXPORT ur_result_t UR_APICALL urDeviceTeleportExp(ur_device_handle_t hDevice, size_t distance);

UR_APIEXPORT ur_result_t UR_APICALL urEnqueueKernelLaunchWithArgsExp(ur_queue_handle_t hQueue, ur_kernel_handle_t hKernel,
	uint32_t workDim, const size_t *pGlobalWorkOffset, const size_t *pGlobalWorkSize, const size_t *pLocalWorkSize,
	uint32_t numArgs, const ur_exp_kernel_arg_properties_t *pArgs, const ur_kernel_launch_ext_properties_t *launchPropList,
	uint32_t numEventsInWaitList, const ur_event_handle_t *phEventWaitList, ur_event_handle_t *phEvent);
UR_APIEXPORT ur_result_t UR_APICALL urCommandBufferAppendKernelLaunchWithArgsExp(ur_exp_command_buffer_handle_t hCommandBuffer,
	ur_kernel_handle_t hKernel, uint32_t workDim, const size_t *pGlobalWorkOffset, const size_t *pGlobalWorkSize, const size_t *pLocalWorkSize,
	uint32_t numArgs, const ur_exp_kernel_arg_properties_t *pArgs, uint32_t numKernelAlternatives, ur_kernel_handle_t *phKernelAlternatives,
	uint32_t numSyncPointsInWaitList, const ur_exp_command_buffer_sync_point_t *pSyncPointWaitList,
	uint32_t numEventsInWaitList, const ur_event_handle_t *phEventWaitList,
	ur_exp_command_buffer_sync_point_t *pSyncPoint, ur_event_handle_t *phEvent, ur_exp_command_buffer_command_handle_t *phCommand);
UR_APIEXPORT ur_result_t UR_APICALL urKernelGetSuggestedLocalWorkSizeWithArgs(ur_kernel_handle_t hKernel, ur_queue_handle_t hQueue,
	uint32_t numWorkDim, const size_t *pGlobalWorkOffset, const size_t *pGlobalWorkSize,
	uint32_t numArgs, const ur_exp_kernel_arg_properties_t *pArgs, size_t *pSuggestedLocalWorkSize);

UR_APIEXPORT ur_result_t UR_APICALL urEventCreateExp(ur_context_handle_t hContext, ur_device_handle_t hDevice,
	const ur_exp_event_desc_t *pEventDesc, ur_event_handle_t *phEvent);

UR_APIEXPORT ur_result_t UR_APICALL urIPCGetMemHandleExp(ur_context_handle_t hContext, void *pMem,
	void **ppIPCMemHandleData, size_t *pIPCMemHandleDataSizeRet);
UR_APIEXPORT ur_result_t UR_APICALL urIPCPutMemHandleExp(ur_context_handle_t hContext, void *pIPCMemHandleData);
UR_APIEXPORT ur_result_t UR_APICALL urIPCOpenMemHandleExp(ur_context_handle_t hContext, ur_device_handle_t hDevice,
	void *pIPCMemHandleData, size_t ipcMemHandleDataSize, void **ppMem);
UR_APIEXPORT ur_result_t UR_APICALL urIPCCloseMemHandleExp(ur_context_handle_t hContext, void *pMem);
UR_APIEXPORT ur_result_t UR_APICALL urIPCGetPhysMemHandleExp(ur_context_handle_t hContext, ur_physical_mem_handle_t hPhysMem,
	void **ppIPCPhysMemHandleData, size_t *pIPCPhysMemHandleDataSizeRet);
UR_APIEXPORT ur_result_t UR_APICALL urIPCPutPhysMemHandleExp(ur_context_handle_t hContext, const void *pIPCPhysMemHandleData);
UR_APIEXPORT ur_result_t UR_APICALL urIPCOpenPhysMemHandleExp(ur_context_handle_t hContext, ur_device_handle_t hDevice,
	const void *pIPCPhysMemHandleData, size_t ipcPhysMemHandleDataSize, ur_physical_mem_handle_t *phPhysMem);
UR_APIEXPORT ur_result_t UR_APICALL urIPCClosePhysMemHandleExp(ur_context_handle_t hContext, ur_physical_mem_handle_t hPhysMem);
UR_APIEXPORT ur_result_t UR_APICALL urIPCGetEventHandleExp(ur_event_handle_t hEvent, void **ppIPCEventHandleData, size_t *pIPCEventHandleDataSizeRet);
UR_APIEXPORT ur_result_t UR_APICALL urIPCPutEventHandleExp(ur_context_handle_t hContext, void *pIPCEventHandleData);
UR_APIEXPORT ur_result_t UR_APICALL urIPCOpenEventHandleExp(ur_context_handle_t hContext,
	const void *pIPCEventHandleData, size_t ipcEventHandleDataSize, ur_event_handle_t *phEvent);
