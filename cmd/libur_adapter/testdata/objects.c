// The errors that ur_api.h describes in words, and what the objects do when all is well.

#include "fixture.h"

#include <sched.h>
#include <stdatomic.h>

#define REFERENCES(function, handle, prefix) INFO(uint32_t, function, handle, prefix##_REFERENCE_COUNT)
#define COUNTS(retain, release, function, handle, prefix)        \
	do {                                                         \
		uint32_t before = REFERENCES(function, handle, prefix);  \
		OK(retain(handle));                                      \
		CHECK(REFERENCES(function, handle, prefix) == before + 1); \
		OK(release(handle));                                     \
		CHECK(REFERENCES(function, handle, prefix) == before);   \
	} while (0)

WITH_FIXTURE(reference_counts) {
	COUNTS(urAdapterRetain, urAdapterRelease, urAdapterGetInfo, adapter, UR_ADAPTER_INFO);
	COUNTS(urContextRetain, urContextRelease, urContextGetInfo, context, UR_CONTEXT_INFO);
	COUNTS(urQueueRetain, urQueueRelease, urQueueGetInfo, queue, UR_QUEUE_INFO);
	COUNTS(urEventRetain, urEventRelease, urEventGetInfo, event, UR_EVENT_INFO);
	COUNTS(urProgramRetain, urProgramRelease, urProgramGetInfo, program, UR_PROGRAM_INFO);
	COUNTS(urKernelRetain, urKernelRelease, urKernelGetInfo, kernel, UR_KERNEL_INFO);
	COUNTS(urMemRetain, urMemRelease, urMemGetInfo, mem, UR_MEM_INFO);
	COUNTS(urUSMPoolRetain, urUSMPoolRelease, urUSMPoolGetInfo, usm_pool, UR_USM_POOL_INFO);
	COUNTS(urPhysicalMemRetain, urPhysicalMemRelease, urPhysicalMemGetInfo, physical_mem, UR_PHYSICAL_MEM_INFO);
	COUNTS(urCommandBufferRetainExp, urCommandBufferReleaseExp, urCommandBufferGetInfoExp, exp_command_buffer, UR_EXP_COMMAND_BUFFER_INFO);
	OK(urDeviceRetain(device));
	CHECK(REFERENCES(urDeviceGetInfo, device, UR_DEVICE_INFO) == 1);
	OK(urDeviceRelease(device));
}

#define STALE(error, release, ...)             \
	do {                                       \
		OK(__VA_ARGS__);                       \
		OK(release(stale));                    \
		FAILS(error, release(stale));          \
	} while (0)

WITH_FIXTURE(stale_handles) {
	void *stale, *out = &stale;
	STALE(INVALID_CONTEXT, urContextRelease, urContextCreate(1, devices, NULL, out));
	FAILS(INVALID_CONTEXT, urUSMHostAlloc(stale, NULL, NULL, 1, out));
	STALE(INVALID_QUEUE, urQueueRelease, urQueueCreate(context, device, NULL, out));
	FAILS(INVALID_QUEUE, launch(stale, kernel, NULL, NULL));
	STALE(INVALID_KERNEL, urKernelRelease, urKernelCreate(program, "add", out));
	FAILS(INVALID_KERNEL, launch(queue, stale, NULL, NULL));
	STALE(INVALID_MEM_OBJECT, urMemRelease, urMemBufferCreate(context, 0, 1, NULL, out));
	FAILS(INVALID_MEM_OBJECT, urKernelSetArgMemObj(kernel, 0, NULL, stale));
	STALE(INVALID_PROGRAM, urProgramRelease, urProgramLink(context, 1, &program, NULL, out));
	FAILS(INVALID_PROGRAM, urProgramLink(context, 1, out, NULL, &(ur_program_handle_t){0}));
	STALE(INVALID_COMMAND_BUFFER_EXP, urCommandBufferReleaseExp, urCommandBufferCreateExp(context, device, &(ur_exp_command_buffer_desc_t){0}, out));
	STALE(INVALID_EVENT, urEventRelease, urEnqueueEventsWait(queue, 0, NULL, out));
	FAILS(INVALID_EVENT, urEventWait(1, out));
	FAILS(INVALID_EVENT_WAIT_LIST, urEnqueueEventsWait(queue, 1, out, NULL));
	FAILS(INVALID_DEVICE, urDeviceRetain((void *)platform));
	FAILS(INVALID_PLATFORM, urPlatformGetApiVersion((void *)device, out));
}

static void keep_message(ur_logger_level_t level, const char *message, void *into) { snprintf(into, 256, "%s", message); }

WITH_FIXTURE(platforms_and_devices) {
	char logged[256] = "";
	const char *text;
	uint32_t count = 9;
	OK(urAdapterSetLoggerCallback(adapter, keep_message, logged, UR_LOGGER_LEVEL_QUIET));
	FAILS(INVALID_VALUE, urPlatformGetBackendOption(platform, "-fast", &text));
	CHECK(*logged == 0);
	OK(urAdapterSetLoggerCallbackLevel(adapter, UR_LOGGER_LEVEL_WARN));
	FAILS(INVALID_VALUE, urPlatformGetBackendOption(platform, "-fast", &text));
	CHECK(strstr(logged, "urPlatformGetBackendOption") && strstr(logged, "-fast"));
	OK(urAdapterSetLoggerCallbackLevel(adapter, UR_LOGGER_LEVEL_QUIET));
	OK(urPlatformGetBackendOption(platform, "-O2", &text));
	CHECK(*text == 0);
	ur_api_version_t version;
	OK(urPlatformGetApiVersion(platform, &version));
	CHECK(version == UR_API_VERSION_CURRENT && INFO(ur_platform_handle_t, urDeviceGetInfo, device, UR_DEVICE_INFO_PLATFORM) == platform);
	CHECK(!INFO(ur_bool_t, urDeviceGetInfo, device, UR_DEVICE_INFO_IMAGE_SUPPORT));
	CHECK(!INFO(ur_bool_t, urDeviceGetInfo, device, UR_DEVICE_INFO_HOST_PIPE_READ_WRITE_SUPPORT));
	FAILS(UNSUPPORTED_ENUMERATION, urDeviceGetInfo(device, 0xfff, sizeof count, &count, NULL));
	OK(urDeviceGet(platform, UR_DEVICE_TYPE_CPU, 0, NULL, &count));
	CHECK(count == 0);
	ur_device_partition_property_t halves = {UR_DEVICE_PARTITION_EQUALLY, {2}};
	FAILS(DEVICE_PARTITION_FAILED, urDevicePartition(device, &(ur_device_partition_properties_t){.pProperties = &halves, 1}, 0, NULL, &count));
	ur_device_binary_t images[] = {{.pDeviceTargetSpec = "spir64"}, {.pDeviceTargetSpec = "nvptx64"}};
	FAILS(INVALID_BINARY, urDeviceSelectBinary(device, images, 1, &count));
	OK(urDeviceSelectBinary(device, images, 2, &count));
	CHECK(count == 1);

	int32_t code;
	FAILS(ADAPTER_SPECIFIC, urUsmP2PDisablePeerAccessExp(device, devices[1]));
	OK(urAdapterGetLastError(adapter, &text, &code));
	CHECK(strstr(text, "not enabled") != NULL);
	CHECK(INFO(int, urUsmP2PPeerAccessGetInfoExp, device, devices[1], UR_EXP_PEER_INFO_UR_PEER_ACCESS_SUPPORT) == 1);
	CHECK(INFO(int, urUsmP2PPeerAccessGetInfoExp, device, device, UR_EXP_PEER_INFO_UR_PEER_ACCESS_SUPPORT) == 0);
}

static void count_call(void *counter) { ++*(atomic_int *)counter; }
static void on_event(ur_event_handle_t done, ur_execution_info_t status, void *counter) {
	CHECK(status != UR_EXECUTION_INFO_COMPLETE || INFO(int, urEventGetInfo, done, UR_EVENT_INFO_COMMAND_EXECUTION_STATUS) == UR_EVENT_STATUS_COMPLETE);
	count_call(counter);
}

WITH_FIXTURE(queues_and_events) {
	atomic_int calls = 0;
	ur_context_handle_t other;
	OK(urContextCreate(1, devices + 2, NULL, &other));
	OK(urContextSetExtendedDeleter(other, count_call, &calls));
	ur_queue_handle_t q;
	FAILS(INVALID_DEVICE, urQueueCreate(other, device, NULL, &q));
	OK(urContextRelease(other));
	CHECK(calls == 1);
	FAILS(INVALID_QUEUE_PROPERTIES, urQueueCreate(context, device, &(ur_queue_properties_t){.flags = UR_QUEUE_FLAG_PRIORITY_HIGH | UR_QUEUE_FLAG_PRIORITY_LOW}, &q));
	FAILS(INVALID_QUEUE, urQueueGetInfo(queue, UR_QUEUE_INFO_SIZE, 0, NULL, &(size_t){0}));

	q = new_queue(device, UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE);
	ur_event_handle_t done;
	for (int i = 0; i < 20; i++) {
		OK(launch(q, kernel, NULL, NULL));
		OK(urEnqueueEventsWaitWithBarrierExt(q, NULL, NOW));
	}
	OK(launch(q, kernel, NULL, &done));
	CHECK(INFO(ur_command_t, urEventGetInfo, done, UR_EVENT_INFO_COMMAND_TYPE) == UR_COMMAND_KERNEL_LAUNCH);
	CHECK(INFO(ur_queue_handle_t, urEventGetInfo, done, UR_EVENT_INFO_COMMAND_QUEUE) == q);
	FAILS(PROFILING_INFO_NOT_AVAILABLE, urEventGetProfilingInfo(done, UR_PROFILING_INFO_COMMAND_END, 8, NULL, NULL));
	FAILS(UNSUPPORTED_ENUMERATION, urEventSetCallback(done, UR_EXECUTION_INFO_QUEUED, on_event, &calls));
	for (ur_execution_info_t status = UR_EXECUTION_INFO_COMPLETE; status < UR_EXECUTION_INFO_QUEUED; status++)
		OK(urEventSetCallback(done, status, on_event, &calls));
	OK(urQueueFlush(q));
	while (calls < 4)
		sched_yield();
	CHECK(shared[N - 1] == 21 * 3);
	OK(urQueueFinish(q));
	CHECK(INFO(ur_bool_t, urQueueGetInfo, q, UR_QUEUE_INFO_EMPTY));
	OK(urQueueRelease(q));
	OK(urEventWait(1, &done));
	OK(urEventRelease(done));
}

// This needs a simulated device.
WITH_FIXTURE(failed_commands) {
	ur_queue_handle_t doomed = new_queue(devices[1], 0);
	ur_event_handle_t failed;
	const char *message;
	OK(urKernelSetArgPointer(kernel, 0, NULL, NULL));
	OK(launch(doomed, kernel, NULL, &failed));
	FAILS(ADAPTER_SPECIFIC, urEventWait(1, &failed));
	OK(urAdapterGetLastError(adapter, &message, &(int32_t){0}));
	CHECK(strstr(message, "device fault") != NULL);
	CHECK(INFO(int, urEventGetInfo, failed, UR_EVENT_INFO_COMMAND_EXECUTION_STATUS) == UR_EVENT_STATUS_ERROR);
	FAILS(IN_EVENT_LIST_EXEC_STATUS, urEventWait(1, &failed));
	FAILS(IN_EVENT_LIST_EXEC_STATUS, urEnqueueEventsWait(queue, 1, &failed, NULL));
	OK(urQueueFinish(queue));
	OK(urEventRelease(failed));
	OK(urQueueRelease(doomed));
}

WITH_FIXTURE(programs) {
	ur_program_handle_t p, linked;
	ur_kernel_handle_t k;
	char text[1024];
	const uint8_t *junk = (const uint8_t *)"junk";
	FAILS(INVALID_BINARY, urProgramCreateWithIL(context, junk, 4, NULL, &p));
	FAILS(COMPILER_NOT_AVAILABLE, urProgramCreateWithIL(context, "\x03\x02\x23\x07", 4, NULL, &p));
	FAILS(INVALID_BINARY, urProgramCreateWithBinary(context, 1, devices, &(size_t){4}, &junk, NULL, &p));
	FAILS(INVALID_DEVICE, urProgramCreateWithBinary(context, 1, devices + 3, &(size_t){4}, &junk, NULL, &p));
	FAILS(UNSUPPORTED_FEATURE, urProgramSetSpecializationConstants(program, 1, &(ur_specialization_constant_info_t){0}));

	p = new_program(PTX_HEAD ".visible .entry broken( {", NULL);
	FAILS(INVALID_PROGRAM_EXECUTABLE, urKernelCreate(p, "broken", &k));
	FAILS(PROGRAM_BUILD_FAILURE, urProgramCompile(context, p, NULL));
	FAILS(PROGRAM_BUILD_FAILURE, urProgramBuildExp(p, 1, devices, NULL));
	CHECK(INFO(int, urProgramGetBuildInfo, p, device, UR_PROGRAM_BUILD_INFO_STATUS) == UR_PROGRAM_BUILD_STATUS_ERROR);
	FAILS(PROGRAM_LINK_FAILURE, urProgramLink(context, 1, &p, NULL, &linked));
	OK(urProgramGetBuildInfo(linked, device, UR_PROGRAM_BUILD_INFO_LOG, sizeof text, text, NULL));
	CHECK(strstr(text, "urgo: ") != NULL);
	OK(urProgramRelease(linked));
	OK(urProgramRelease(p));

	p = new_program(PTX_HEAD KERNEL("subtract", "sub"), NULL);
	ur_native_handle_t module = 0;
	size_t il_size = 1;
	OK(urProgramGetNativeHandle(p, &module));
	OK(urProgramGetInfo(p, UR_PROGRAM_INFO_IL, 0, NULL, &il_size));
	CHECK(module != 0 && il_size == 0);
	OK(urProgramCompileExp(p, 1, devices, NULL));
	OK(urProgramLinkExp(context, 1, devices, 2, (ur_program_handle_t[]){program, p}, NULL, &linked));
	OK(urProgramGetInfo(linked, UR_PROGRAM_INFO_KERNEL_NAMES, sizeof text, text, NULL));
	CHECK(strcmp(text, "add;multiply;subtract") == 0);
	OK(urKernelCreate(linked, "subtract", &k));
	OK(urKernelRelease(k));
	OK(urProgramRelease(linked));
	OK(urProgramRelease(p));

	char copy[sizeof ptx] = "";
	OK(urProgramGetInfo(program, UR_PROGRAM_INFO_BINARIES, 2 * sizeof(void *), (char *[]){NULL, copy}, NULL));
	CHECK(strcmp(copy, ptx) == 0);

	void *address;
	size_t size;
	int value = 9;
	FAILS(INVALID_KERNEL_NAME, urKernelCreate(program, "none", &k));
	FAILS(INVALID_KERNEL_NAME, urProgramGetFunctionPointer(device, program, "none", &address));
	FAILS(INVALID_VALUE, urProgramGetGlobalVariablePointer(device, program, "none", &size, &address));
	OK(urProgramGetGlobalVariablePointer(device, program, "pair", &size, &address));
	FAILS(INVALID_VALUE, urEnqueueDeviceGlobalVariableWrite(queue, program, "pair", true, 4, 5, &value, NOW));
	OK(urEnqueueDeviceGlobalVariableWrite(queue, program, "pair", false, 4, 4, &value, NOW));
	OK(urEnqueueDeviceGlobalVariableRead(queue, program, "pair", true, size, 0, shared, NOW));
	CHECK(size == 8 && shared[0] == 5 && shared[1] == 9);
}

// This prints the device's queries that get an answer, for a test to compare two kinds of device.
WITH_FIXTURE(answered_queries) {
	size_t size;
	for (int query = 0; query < 0x3000; query++)
		if (urDeviceGetInfo(device, query, 0, NULL, &size) == UR_RESULT_SUCCESS)
			printf("%d\n", query);
}

WITH_FIXTURE(kernels) {
	FAILS(INVALID_KERNEL_ARGUMENT_INDEX, urKernelSetArgValue(kernel, 2, 4, NULL, shared));
	FAILS(INVALID_KERNEL_ARGUMENT_INDEX, urKernelSetArgLocal(kernel, 2, 4, NULL));
	FAILS(INVALID_KERNEL_ARGUMENT_INDEX, urKernelSetArgPointer(kernel, 2, NULL, shared));
	FAILS(INVALID_KERNEL_ARGUMENT_INDEX, urKernelSetArgMemObj(kernel, 2, NULL, mem));
	FAILS(INVALID_KERNEL_ARGUMENT_SIZE, urKernelSetArgValue(kernel, 1, 8, NULL, &(size_t){1ull << 32}));
	FAILS(INVALID_KERNEL_ARGUMENT_SIZE, urKernelSetArgValue(kernel, 1, 2, NULL, shared));
	OK(urKernelSetArgValue(kernel, 1, 8, NULL, &(size_t){3}));
	FAILS(INVALID_KERNEL_ARGUMENT_SIZE, urKernelSetArgLocal(kernel, 1, 0, NULL));
	FAILS(INVALID_WORK_DIMENSION, urEnqueueKernelLaunch(queue, kernel, 4, NULL, items, NULL, 0, NULL, NOW));
	FAILS(INVALID_WORK_GROUP_SIZE, launch(queue, kernel, &(size_t){7}, NULL));
	FAILS(INVALID_VALUE, urEnqueueKernelLaunch(queue, kernel, 1, NULL, &(size_t){SIZE_MAX}, &(size_t){1}, 0, NULL, NOW));
	FAILS(ADAPTER_SPECIFIC, urEnqueueKernelLaunch(queue, kernel, 2, NULL, (size_t[]){1, 65537}, NULL, 0, NULL, NOW));
	ur_kernel_launch_property_t cooperative = {UR_KERNEL_LAUNCH_PROPERTY_ID_COOPERATIVE, {.cooperative = 1}};
	uint32_t most;
	OK(urKernelSuggestMaxCooperativeGroupCount(kernel, device, 2, (size_t[]){1024, 2}, 0, &most));
	CHECK(most == 0);
	OK(urKernelSuggestMaxCooperativeGroupCount(kernel, device, 1, &(size_t){1}, 0, &most));
	CHECK(most > 0);
	FAILS(ADAPTER_SPECIFIC, urEnqueueKernelLaunch(queue, kernel, 1, NULL, &(size_t){most + 1}, &(size_t){1}, 1, &cooperative, NOW));
	ur_kernel_launch_property_t huge = {UR_KERNEL_LAUNCH_PROPERTY_ID_WORK_GROUP_MEMORY, {.workgroup_mem_size = 1 << 30}};
	FAILS(ADAPTER_SPECIFIC, urEnqueueKernelLaunch(queue, kernel, 1, NULL, items, NULL, 1, &huge, NOW));
	OK(urKernelSetExecInfo(kernel, UR_KERNEL_EXEC_INFO_USM_INDIRECT_ACCESS, 1, NULL, &(ur_bool_t){true}));

	uint32_t sixteen[] = {0, 0, 16};
	ur_program_metadata_t demands[] = {
	    {"add@reqd_work_group_size", UR_PROGRAM_METADATA_TYPE_BYTE_ARRAY, sizeof sixteen, {.pData = sixteen}},
	    {"multiply@max_linear_work_group_size", UR_PROGRAM_METADATA_TYPE_UINT64, 8, {.data64 = 12}},
	};
	ur_program_handle_t p = new_program(ptx, &(ur_program_properties_t){.count = 2, demands});
	OK(urProgramBuild(context, p, NULL));
	const char *names[] = {"add", "multiply"};
	for (int i = 0; i < 2; i++) {
		ur_kernel_handle_t k;
		size_t group;
		OK(urKernelCreate(p, names[i], &k));
		OK(urKernelGetSuggestedLocalWorkSize(k, queue, 1, origin, items, &group));
		CHECK(group == 16 >> i);
		FAILS(INVALID_WORK_GROUP_SIZE, launch(queue, k, &(size_t){32}, NULL));
		FAILS(INVALID_KERNEL_ARGS, launch(queue, k, &group, NULL));
		OK(urKernelRelease(k));
	}
	OK(urProgramRelease(p));
}

static void fill_natively(ur_queue_handle_t q, void *stream) { OK(urQueueGetNativeHandle(q, NULL, stream)); }

// This needs a driver that has native handles.
WITH_FIXTURE(native_handles) {
	ur_native_handle_t native, again;
	void *twin, *out = &twin;
	FAILS(UNSUPPORTED_FEATURE, urPlatformGetNativeHandle(platform, &native));
	OK(urDeviceGetNativeHandle(devices[2], &native));
	OK(urDeviceCreateWithNativeHandle(native, adapter, NULL, out));
	CHECK(twin == devices[2]);
	OK(urContextGetNativeHandle(context, &native));
	OK(urContextCreateWithNativeHandle(native, adapter, 0, NULL, NULL, out));
	CHECK(INFO(ur_device_handle_t, urContextGetInfo, twin, UR_CONTEXT_INFO_DEVICES) == device);
	OK(urContextRelease(twin));

	OK(urQueueGetNativeHandle(queue, NULL, &native));
	OK(urEnqueueNativeCommandExp(queue, fill_natively, &again, 1, &mem, NULL, NOW));
	CHECK(again == native);
	FAILS(UNSUPPORTED_FEATURE, urQueueCreateWithNativeHandle(native, context, device, &(ur_queue_native_properties_t){.isNativeHandleOwned = true}, out));
	OK(urQueueCreateWithNativeHandle(native, context, device, NULL, out));
	ur_event_handle_t filled, adopted;
	OK(urEnqueueUSMFill(twin, shared, 4, &(int){8}, BYTES, 0, NULL, &filled));
	OK(urEventGetNativeHandle(filled, &native));
	OK(urEventCreateWithNativeHandle(native, context, NULL, &adopted));
	OK(urEventWait(1, &adopted));
	CHECK(shared[N - 1] == 8);
	OK(urEventRelease(adopted));
	OK(urEventRelease(filled));
	OK(urQueueRelease(twin));

	OK(urEnqueueMemBufferFill(queue, mem, &(int){4}, 4, 0, BYTES, NOW));
	FAILS(INVALID_NULL_HANDLE, urMemGetNativeHandle(mem, NULL, &native));
	OK(urMemGetNativeHandle(mem, devices[1], &native));
	OK(urMemBufferCreateWithNativeHandle(native, context, NULL, out));
	OK(urEnqueueMemBufferRead(queue, twin, true, 0, BYTES, shared, NOW));
	CHECK(shared[N - 1] == 4);
	OK(urMemRelease(twin));

	OK(urProgramGetNativeHandle(program, &native));
	FAILS(UNSUPPORTED_FEATURE, urProgramCreateWithNativeHandle(native, context, NULL, out));
	OK(urKernelGetNativeHandle(kernel, &native));
	OK(urProgramGetFunctionPointer(device, program, "add", out));
	CHECK(native != 0 && (void *)native == twin);
}

// A handle is used again only once its event has been destroyed.
WITH_FIXTURE(events_end_without_any_command) {
	ur_event_handle_t first, next = NULL;
	OK(urEventCreateWithNativeHandle(0, context, NULL, &first));
	OK(urEventRelease(first));
	for (int i = 0; i < 4096 && next != first; i++) {
		OK(urEventCreateWithNativeHandle(0, context, NULL, &next));
		OK(urEventRelease(next));
	}
	CHECK(next == first);
}
