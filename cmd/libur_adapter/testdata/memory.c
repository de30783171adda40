// USM, buffers, virtual memory and command buffers, with the errors that ur_api.h describes in words.

#include "fixture.h"

static int *on_device(ur_usm_pool_handle_t from) {
	void *made;
	OK(urUSMDeviceAlloc(context, device, NULL, from, BYTES, &made));
	return made;
}

WITH_FIXTURE(usm) {
	void *p;
	int values[N];
	size_t most = INFO(uint64_t, urDeviceGetInfo, device, UR_DEVICE_INFO_MAX_MEM_ALLOC_SIZE), pitch;
	FAILS(INVALID_USM_SIZE, urUSMHostAlloc(context, NULL, NULL, most + 1, &p));
	FAILS(INVALID_USM_SIZE, urUSMDeviceAlloc(context, device, NULL, NULL, SIZE_MAX, &p));
	FAILS(INVALID_USM_SIZE, urUSMSharedAlloc(context, device, NULL, NULL, 0, &p));
	FAILS(INVALID_USM_SIZE, urUSMPitchedAllocExp(context, device, NULL, NULL, SIZE_MAX, SIZE_MAX, 1, &p, &pitch));
	FAILS(INVALID_VALUE, urUSMDeviceAlloc(context, device, &(ur_usm_desc_t){.align = 24}, NULL, 8, &p));
	FAILS(INVALID_DEVICE, urUSMDeviceAlloc(context, devices[3], NULL, NULL, 8, &p));
	FAILS(INVALID_MEM_OBJECT, urUSMFree(context, shared + 1));
	FAILS(INVALID_MEM_OBJECT, urUSMGetMemAllocInfo(context, values, UR_USM_ALLOC_INFO_SIZE, 0, NULL, &pitch));
	FAILS(INVALID_MEM_OBJECT, urEnqueueUSMFill(queue, values, 1, values, 4, NOW));
	FAILS(INVALID_MEM_OBJECT, urUSMReleaseExp(context, values));
	FAILS(INVALID_SIZE, urEnqueueUSMFill(queue, shared + 1, 1, values, BYTES, NOW));
	FAILS(INVALID_SIZE, urEnqueueUSMMemcpy(queue, true, shared + 1, values, BYTES, NOW));
	FAILS(INVALID_SIZE, urEnqueueUSMPrefetch(queue, shared, BYTES + 1, 0, NOW));
	FAILS(INVALID_SIZE, urEnqueueUSMAdvise(queue, shared, BYTES + 1, 0, NULL));
	FAILS(INVALID_SIZE, urEnqueueUSMFill2D(queue, shared, BYTES, 1, values, 4, 2, NOW));
	FAILS(INVALID_SIZE, urEnqueueUSMMemcpy2D(queue, true, values, 4, shared, BYTES, 4, 2, NOW));
	FAILS(INVALID_SIZE, urUSMContextMemcpyExp(context, values, shared + 1, BYTES));
	OK(urEnqueueUSMAdvise(queue, shared, BYTES, UR_USM_ADVICE_FLAG_SET_READ_MOSTLY | UR_USM_ADVICE_FLAG_BIAS_CACHED, NULL));

	OK(urUSMDeviceAlloc(context, devices[1], &(ur_usm_desc_t){.align = 1 << 16}, usm_pool, 10, &p));
	CHECK((uintptr_t)p % (1 << 16) == 0 && INFO(void *, urUSMGetMemAllocInfo, context, p + 3, UR_USM_ALLOC_INFO_BASE_PTR) == p);
	CHECK(INFO(size_t, urUSMGetMemAllocInfo, context, p, UR_USM_ALLOC_INFO_SIZE) == 10);
	CHECK(INFO(void *, urUSMGetMemAllocInfo, context, p, UR_USM_ALLOC_INFO_DEVICE) == devices[1]);
	CHECK(INFO(void *, urUSMGetMemAllocInfo, context, p, UR_USM_ALLOC_INFO_POOL) == usm_pool);
	OK(urUSMFree(context, p));
	FAILS(INVALID_MEM_OBJECT, urUSMFree(context, p));

	// Rows of 3 bytes cut the pattern.
	char rows[6 * 3 + 1] = "";
	OK(urUSMPitchedAllocExp(context, device, NULL, NULL, 3, 6, 1, &p, &pitch));
	OK(urEnqueueUSMFill2D(queue, p, pitch, 2, "ab", 3, 6, NOW));
	OK(urEnqueueUSMMemcpy2D(queue, true, rows, 3, p, pitch, 3, 6, NOW));
	CHECK(strcmp(rows, "ababababababababab") == 0);
	OK(urUSMContextMemcpyExp(context, rows, p + pitch, 3));
	CHECK(strncmp(rows, "bab", 3) == 0);
	OK(urUSMFree(context, p));
}

static size_t pool_size(ur_usm_pool_handle_t pool, ur_usm_pool_info_t property) {
	size_t size;
	OK(urUSMPoolGetInfoExp(pool, property, &size, NULL));
	return size;
}

WITH_FIXTURE(pools) {
	ur_usm_pool_handle_t pool, current, standard;
	void *p;
	ur_usm_pool_buffer_desc_t own = {UR_STRUCTURE_TYPE_USM_POOL_BUFFER_DESC};
	FAILS(UNSUPPORTED_FEATURE, urUSMPoolCreate(context, &(ur_usm_pool_desc_t){.pNext = &own}, &pool));
	ur_usm_pool_limits_desc_t limits = {UR_STRUCTURE_TYPE_USM_POOL_LIMITS_DESC, NULL, BYTES + 1};
	OK(urUSMPoolCreateExp(context, device, &(ur_usm_pool_desc_t){.pNext = &limits, UR_USM_POOL_FLAG_ZERO_INITIALIZE_BLOCK}, &pool));
	for (int round = 0; round < 2; round++) {
		int *x = on_device(pool);
		FAILS(OUT_OF_DEVICE_MEMORY, urUSMDeviceAlloc(context, device, NULL, pool, 2, &p));
		shared[N - 1] = 1;
		OK(urEnqueueUSMMemcpy(queue, true, shared, x, BYTES, NOW));
		CHECK(shared[N - 1] == 0 && pool_size(pool, UR_USM_POOL_INFO_USED_CURRENT_EXP) == BYTES);
		OK(urEnqueueUSMFill(queue, x, 1, "x", BYTES, NOW));
		OK(urEnqueueUSMFreeExp(queue, pool, x, NOW));
	}
	OK(urUSMPoolTrimToExp(context, device, pool, 0));
	CHECK(pool_size(pool, UR_USM_POOL_INFO_RESERVED_CURRENT_EXP) == 0 && pool_size(pool, UR_USM_POOL_INFO_USED_HIGH_EXP) == BYTES);
	OK(urUSMPoolSetInfoExp(pool, UR_USM_POOL_INFO_USED_HIGH_EXP, &(size_t){0}, sizeof(size_t)));
	CHECK(pool_size(pool, UR_USM_POOL_INFO_USED_HIGH_EXP) == 0);
	FAILS(UNSUPPORTED_ENUMERATION, urUSMPoolSetInfoExp(pool, UR_USM_POOL_INFO_CONTEXT, &(size_t){0}, sizeof(size_t)));

	FAILS(INVALID_VALUE, urUSMPoolSetDevicePoolExp(context, devices[1], pool));
	OK(urUSMPoolSetDevicePoolExp(context, device, pool));
	OK(urEnqueueUSMDeviceAllocExp(queue, NULL, 8, NULL, 0, NULL, &p, NULL));
	CHECK(pool_size(pool, UR_USM_POOL_INFO_USED_CURRENT_EXP) == 8);
	OK(urUSMFree(context, p));
	OK(urUSMPoolDestroyExp(context, device, pool));
	OK(urUSMPoolGetDevicePoolExp(context, device, &current));
	OK(urUSMPoolGetDefaultDevicePoolExp(context, device, &standard));
	CHECK(current == standard);
	FAILS(INVALID_VALUE, urUSMPoolDestroyExp(context, device, standard));

	OK(urEnqueueUSMHostAllocExp(queue, NULL, 8, NULL, 0, NULL, &p, NULL));
	CHECK(INFO(int, urUSMGetMemAllocInfo, context, p, UR_USM_ALLOC_INFO_TYPE) == UR_USM_TYPE_HOST);
	OK(urEnqueueUSMFreeExp(queue, NULL, p, NOW));
	OK(urEnqueueUSMSharedAllocExp(queue, NULL, 8, NULL, 0, NULL, &p, NULL));
	CHECK(INFO(int, urUSMGetMemAllocInfo, context, p, UR_USM_ALLOC_INFO_TYPE) == UR_USM_TYPE_SHARED);
	OK(urEnqueueUSMFreeExp(queue, NULL, p, NOW));
}

static ur_result_t partition(ur_mem_handle_t of, ur_mem_flags_t flags, size_t start, size_t size, ur_mem_handle_t *part) {
	return urMemBufferPartition(of, flags, UR_BUFFER_CREATE_TYPE_REGION, &(ur_buffer_region_t){.origin = start, size}, part);
}

WITH_FIXTURE(buffer_errors) {
	ur_mem_handle_t b, part;
	void *p;
	const ur_rect_offset_t corner = {0}, far = {0, SIZE_MAX, SIZE_MAX};
	const ur_rect_region_t box = {8, 2, 2};
	FAILS(INVALID_BUFFER_SIZE, urMemBufferCreate(context, 0, 0, NULL, &b));
	FAILS(INVALID_BUFFER_SIZE, urMemBufferCreate(context, 0, SIZE_MAX, NULL, &b));
	FAILS(INVALID_HOST_PTR, urMemBufferCreate(context, UR_MEM_FLAG_USE_HOST_POINTER, 8, NULL, &b));
	FAILS(INVALID_VALUE, urMemBufferCreate(context, UR_MEM_FLAG_READ_ONLY | UR_MEM_FLAG_WRITE_ONLY, 8, NULL, &b));
	FAILS(INVALID_BUFFER_SIZE, partition(mem, 0, 1, BYTES, &part));
	OK(urMemBufferCreate(context, UR_MEM_FLAG_READ_ONLY, 8, NULL, &b));
	FAILS(INVALID_VALUE, partition(b, UR_MEM_FLAG_READ_WRITE, 0, 4, &part));
	OK(partition(b, UR_MEM_FLAG_READ_ONLY, 0, 4, &part));
	OK(urMemRelease(b));
	FAILS(INVALID_MEM_OBJECT, partition(part, 0, 0, 2, &b));
	FAILS(INVALID_SIZE, urEnqueueMemBufferCopy(queue, mem, part, 0, 0, 8, NOW));
	FAILS(INVALID_SIZE, urEnqueueMemBufferCopy(queue, part, mem, 0, 0, 8, NOW));
	FAILS(INVALID_SIZE, urEnqueueMemBufferCopyRect(queue, mem, part, corner, corner, box, 0, 0, 0, 0, NOW));
	OK(urMemRelease(part));
	FAILS(INVALID_SIZE, urEnqueueMemBufferRead(queue, mem, true, SIZE_MAX, 2, shared, NOW));
	FAILS(INVALID_SIZE, urEnqueueMemBufferWrite(queue, mem, true, 1, BYTES, shared, NOW));
	FAILS(INVALID_SIZE, urEnqueueMemBufferFill(queue, mem, "x", 1, 1, BYTES, NOW));
	FAILS(INVALID_SIZE, urEnqueueMemBufferReadRect(queue, mem, true, far, corner, box, 0, 0, 0, 0, shared, NOW));
	FAILS(INVALID_SIZE, urEnqueueMemBufferWriteRect(queue, mem, true, corner, corner, box, BYTES, 0, 0, 0, shared, NOW));
	FAILS(INVALID_SIZE, urEnqueueMemBufferMap(queue, mem, true, UR_MAP_FLAG_READ, 1, BYTES, NOW, &p));
	FAILS(INVALID_MEM_OBJECT, urEnqueueMemUnmap(queue, mem, shared, NOW));
}

// No event orders the two devices here, so only the buffer can.
WITH_FIXTURE(buffer_migration) {
	ur_queue_handle_t queues[] = {queue, new_queue(devices[1], 0)};
	const ur_mem_flags_t kinds[] = {UR_MEM_FLAG_USE_HOST_POINTER, UR_MEM_FLAG_ALLOC_COPY_HOST_POINTER};
	for (int kind = 0; kind < 2; kind++) {
		int values[N] = {[N - 1] = 100}, *mapped;
		ur_mem_handle_t whole, tail;
		OK(urMemBufferCreate(context, kinds[kind], BYTES, &(ur_buffer_properties_t){.pHost = values}, &whole));
		OK(partition(whole, 0, BYTES - 8, 8, &tail));
		OK(urKernelSetArgMemObj(kernel, 0, NULL, whole));
		for (int i = 0; i < 5; i++)
			OK(launch(queues[i % 2], kernel, NULL, NULL));
		OK(urEnqueueMemBufferMap(queues[1], tail, true, UR_MAP_FLAG_READ | UR_MAP_FLAG_WRITE, 4, 4, NOW, (void **)&mapped));
		CHECK(*mapped == 115 && (mapped == values + N - 1) == (kind == 0));
		*mapped = -1;
		OK(urEnqueueMemUnmap(queues[1], tail, mapped, NOW));
		OK(urEnqueueMemBufferRead(queue, whole, true, 0, BYTES, shared, NOW));
		CHECK(shared[0] == 15 && shared[N - 2] == 15 && shared[N - 1] == -1);
		OK(urMemRelease(whole));
		OK(urMemRelease(tail));
		FAILS(INVALID_MEM_OBJECT, launch(queue, kernel, NULL, NULL));
	}
	OK(urQueueRelease(queues[1]));
}

WITH_FIXTURE(virtual_memory) {
	const ur_virtual_mem_access_flags_t all = UR_VIRTUAL_MEM_ACCESS_FLAG_READ_WRITE;
	ur_physical_mem_handle_t odd;
	void *p;
	FAILS(INVALID_SIZE, urPhysicalMemCreate(context, device, unit + 1, NULL, &odd));
	FAILS(INVALID_DEVICE, urVirtualMemGranularityGetInfo(context, devices[3], 1, 0, 0, NULL, &(size_t){0}));
	FAILS(INVALID_MEM_OBJECT, urVirtualMemFree(context, shared, BYTES));
	OK(urVirtualMemReserve(context, NULL, 2 * unit, &p));
	FAILS(UNSUPPORTED_FEATURE, urVirtualMemMap(context, p, unit, physical_mem, unit, all));
	OK(urVirtualMemMap(context, p, 2 * unit, physical_mem, 0, all));
	ur_queue_handle_t peer = new_queue(devices[1], 0);
	OK(urEnqueueUSMFill(peer, p, 4, &(int){7}, BYTES, NOW));
	OK(urQueueRelease(peer));
	OK(urVirtualMemSetAccess(context, p, 2 * unit, UR_VIRTUAL_MEM_ACCESS_FLAG_READ_ONLY));
	CHECK(INFO(int, urVirtualMemGetInfo, context, p, unit, UR_VIRTUAL_MEM_INFO_ACCESS_MODE) == UR_VIRTUAL_MEM_ACCESS_FLAG_READ_ONLY);
	OK(urEnqueueUSMMemcpy(queue, true, shared, p, BYTES, NOW));
	CHECK(shared[N - 1] == 7);
	OK(urVirtualMemUnmap(context, p, 2 * unit));
	OK(urVirtualMemFree(context, p, 2 * unit));
}

// An array grows into the addresses after it. These are known to be free, since they were just given back.
WITH_FIXTURE(adjacent_reservations) {
	const ur_virtual_mem_access_flags_t all = UR_VIRTUAL_MEM_ACCESS_FLAG_READ_WRITE;
	ur_physical_mem_handle_t second;
	void *room, *low, *high;
	OK(urVirtualMemReserve(context, NULL, 4 * unit, &room));
	OK(urVirtualMemFree(context, room, 4 * unit));
	OK(urVirtualMemReserve(context, room, 2 * unit, &low));
	OK(urVirtualMemReserve(context, low + 2 * unit, unit, &high));
	CHECK(low == room && high == low + 2 * unit);
	OK(urPhysicalMemCreate(context, device, unit, NULL, &second));
	OK(urVirtualMemMap(context, low, 2 * unit, physical_mem, 0, all));
	OK(urVirtualMemMap(context, high, unit, second, 0, all));

	int *seam = high - BYTES / 2, values[N];
	OK(urEnqueueUSMFill(queue, seam, 4, &(int){7}, BYTES, NOW));
	OK(urKernelSetArgPointer(kernel, 0, NULL, seam));
	OK(launch(queue, kernel, NULL, NULL));
	OK(urEnqueueUSMMemcpy(queue, true, values, seam, BYTES, NOW));
	CHECK(values[0] == 10 && values[N - 1] == 10);
	values[N - 1] = 11;
	OK(urEnqueueUSMMemcpy(queue, false, seam, values, BYTES, NOW));
	OK(urEnqueueUSMMemcpy(queue, true, shared, seam, BYTES, NOW));
	CHECK(shared[0] == 10 && shared[N - 1] == 11);
	FAILS(INVALID_SIZE, urEnqueueUSMFill(queue, low, 1, "x", 3 * unit + 1, NOW));

	OK(urVirtualMemUnmap(context, low, 3 * unit));
	OK(urVirtualMemFree(context, low, 2 * unit));
	OK(urVirtualMemFree(context, high, unit));
	OK(urPhysicalMemRelease(second));
}

WITH_FIXTURE(copies_onto_themselves) {
	int values[N] = {[N - 1] = 5}, *x = on_device(NULL);
	OK(urEnqueueUSMMemcpy(queue, false, x, values, BYTES, NOW));
	OK(urEnqueueMemBufferWrite(queue, mem, false, 0, BYTES, values, NOW));
	OK(urEnqueueUSMMemcpy(queue, false, x, x, BYTES, NOW));
	OK(urEnqueueUSMMemcpy(queue, false, values, values, BYTES, NOW));
	OK(urEnqueueUSMMemcpy2D(queue, false, x, 16, x, 16, 8, 4, NOW));
	OK(urEnqueueMemBufferCopy(queue, mem, mem, 0, 0, BYTES, NOW));
	FAILS(ADAPTER_SPECIFIC, urEnqueueUSMMemcpy(queue, false, x, x + 1, 8, NOW));
	OK(urEnqueueUSMMemcpy(queue, true, shared, x + N - 1, 4, NOW));
	OK(urEnqueueMemBufferRead(queue, mem, true, BYTES - 4, 4, shared + 1, NOW));
	CHECK(values[N - 1] == 5 && shared[0] == 5 && shared[1] == 5);
	OK(urUSMFree(context, x));
}

WITH_FIXTURE(command_buffer_events) {
	ur_exp_command_buffer_handle_t first = new_command_buffer(true), second = new_command_buffer(false);
	ur_queue_handle_t feeder = new_queue(device, 0), reader = new_queue(device, 0);
	ur_exp_command_buffer_command_handle_t add, plain;
	ur_event_handle_t filled, added, renewed;
	int *x = on_device(NULL);
	OK(urKernelSetArgPointer(kernel, 0, NULL, x));
	OK(urEnqueueUSMFill(feeder, x, 4, &(int){10}, BYTES, 0, NULL, &filled));
	OK(urCommandBufferAppendKernelLaunchExp(first, kernel, 1, origin, items, NULL, 0, NULL, 0, NULL, 1, &filled, NULL, &added, &add));
	OK(urCommandBufferAppendUSMFillExp(first, shared + 1, "x", 1, 4, 0, NULL, 0, NULL, NULL, NULL, &plain));
	OK(urCommandBufferAppendUSMMemcpyExp(second, shared, x, 4, 0, NULL, 1, &added, NULL, NULL, NULL));
	OK(urEventRelease(filled));
	FAILS(INVALID_OPERATION, urCommandBufferUpdateSignalEventExp(add, &renewed));
	OK(urCommandBufferFinalizeExp(first));
	OK(urCommandBufferFinalizeExp(second));
	FAILS(INVALID_OPERATION, urCommandBufferUpdateSignalEventExp(plain, &renewed));
	FAILS(INVALID_EVENT_WAIT_LIST, urCommandBufferUpdateWaitEventsExp(add, 0, NULL));
	OK(urEventWait(1, &added)); // it has not run yet

	// Only events order the three queues, so the sanitizer finds any wait that is missing.
	for (int round = 1; round <= 3; round++) {
		OK(urEnqueueCommandBufferExp(queue, first, NOW));
		OK(urEnqueueCommandBufferExp(reader, second, NOW));
		OK(urQueueFinish(reader));
		CHECK(INFO(int, urEventGetInfo, added, UR_EVENT_INFO_COMMAND_EXECUTION_STATUS) == UR_EVENT_STATUS_COMPLETE);
		OK(urQueueFinish(queue));
		CHECK(shared[0] == 10 * round + 3);
		OK(urEnqueueUSMFill(feeder, x, 4, &(int){10 * round + 10}, BYTES, 0, NULL, &filled));
		OK(urCommandBufferUpdateWaitEventsExp(add, 1, &filled));
		OK(urEventRelease(filled));
	}
	OK(urCommandBufferUpdateSignalEventExp(add, &renewed));
	OK(urEnqueueCommandBufferExp(queue, first, NOW));
	OK(urCommandBufferReleaseExp(first));
	OK(urEventWait(1, &renewed));
	int value;
	OK(urEnqueueUSMMemcpy(reader, true, &value, x, 4, NOW));
	CHECK(value == 43);

	OK(urEventRelease(added));
	OK(urEventRelease(renewed));
	OK(urCommandBufferReleaseExp(second));
	OK(urQueueRelease(feeder));
	OK(urQueueRelease(reader));
	OK(urUSMFree(context, x));
}

WITH_FIXTURE(command_buffers) {
	ur_exp_command_buffer_handle_t b = new_command_buffer(false);
	ur_exp_command_buffer_sync_point_t point = 0;
	ur_exp_command_buffer_command_handle_t command;
	const ur_rect_offset_t corner = {0}, second_row = {0, 1, 0};
	const ur_rect_region_t column = {4, 2, 1};
	int in[2], out[8];
	FAILS(INVALID_COMMAND_BUFFER_SYNC_POINT_EXP, urCommandBufferAppendUSMFillExp(b, shared, "x", 1, 4, 1, &point, 0, NULL, NULL, NULL, NULL));
	FAILS(INVALID_OPERATION, urCommandBufferAppendKernelLaunchExp(b, kernel, 1, origin, items, NULL, 0, NULL, 0, NULL, 0, NULL, NULL, NULL, &command));
	FAILS(INVALID_VALUE, urCommandBufferAppendKernelLaunchExp(b, kernel, 1, origin, items, NULL, 1, &kernel, NEXT));
	FAILS(INVALID_WORK_DIMENSION, urCommandBufferAppendKernelLaunchExp(b, kernel, 0, origin, items, NULL, 0, NULL, NEXT));
	FAILS(INVALID_WORK_GROUP_SIZE, urCommandBufferAppendKernelLaunchExp(b, kernel, 1, origin, items, &(size_t){7}, 0, NULL, NEXT));
	FAILS(INVALID_SIZE, urCommandBufferAppendUSMMemcpyExp(b, shared, in, BYTES + 1, NEXT));
	FAILS(INVALID_SIZE, urCommandBufferAppendMemBufferFillExp(b, mem, "x", 1, 1, BYTES, NEXT));
	FAILS(INVALID_SIZE, urCommandBufferAppendMemBufferFillExp(b, mem, "x", 0, 0, BYTES, NEXT));
	FAILS(INVALID_SIZE, urCommandBufferAppendMemBufferCopyRectExp(b, mem, mem, corner, corner, (ur_rect_region_t){4, 0, 1}, 0, 0, 0, 0, NEXT));

	// The buffer's first eight values become: 1 1 | a b | 1 a | 1 b, and then each gains 3.
	OK(urCommandBufferAppendMemBufferFillExp(b, mem, &(int){1}, 4, 0, BYTES, 0, NULL, 0, NULL, &point, NULL, NULL));
	OK(urCommandBufferAppendMemBufferWriteExp(b, mem, 8, 8, in, 1, &point, 0, NULL, NULL, NULL, NULL));
	OK(urCommandBufferAppendMemBufferCopyRectExp(b, mem, mem, (ur_rect_offset_t){8}, (ur_rect_offset_t){4, 2}, column, 4, 0, 8, 0, NEXT));
	OK(urCommandBufferAppendMemBufferWriteRectExp(b, mem, (ur_rect_offset_t){32}, corner, column, 8, 0, 0, 0, in, NEXT));
	OK(urCommandBufferAppendMemBufferCopyExp(b, mem, mem, 40, 36, 4, NEXT));
	OK(urKernelSetArgMemObj(kernel, 0, NULL, mem));
	OK(urCommandBufferAppendKernelLaunchExp(b, kernel, 1, origin, items, NULL, 0, NULL, NEXT));
	OK(urCommandBufferAppendMemBufferReadExp(b, mem, 0, sizeof out, out, NEXT));
	OK(urCommandBufferAppendUSMPrefetchExp(b, shared, BYTES, 0, NEXT));
	OK(urCommandBufferAppendUSMAdviseExp(b, shared, BYTES, UR_USM_ADVICE_FLAG_DEFAULT, NEXT));
	OK(urCommandBufferAppendMemBufferReadRectExp(b, mem, (ur_rect_offset_t){32}, second_row, column, 0, 0, 8, 0, shared, NEXT));
	OK(urCommandBufferAppendUSMMemcpyExp(b, shared, shared + 4, 4, NEXT));
	FAILS(INVALID_OPERATION, urEnqueueCommandBufferExp(queue, b, NOW));
	OK(urCommandBufferFinalizeExp(b));
	FAILS(INVALID_OPERATION, urCommandBufferFinalizeExp(b));
	FAILS(INVALID_OPERATION, urCommandBufferAppendUSMFillExp(b, shared, "x", 1, 4, NEXT));
	for (int round = 0; round < 2; round++) {
		in[0] = 10 + round, in[1] = 20 + round;
		OK(urEnqueueCommandBufferExp(queue, b, NOW));
		OK(urQueueFinish(queue));
		int x = in[0] + 3, y = in[1] + 3;
		CHECK(memcmp(out, (int[]){4, 4, x, y, 4, x, 4, y}, sizeof out) == 0 && shared[2] == x && shared[4] == y && shared[0] == y);
	}
	OK(urCommandBufferReleaseExp(b));
}

WITH_FIXTURE(command_buffer_updates) {
	ur_exp_command_buffer_handle_t b = new_command_buffer(true);
	ur_exp_command_buffer_command_handle_t fill;
	ur_kernel_handle_t multiply, stranger;
	OK(urKernelCreate(program, "multiply", &multiply));
	OK(urKernelCreate(program, "add", &stranger));
	ur_exp_command_buffer_update_value_arg_desc_t value = {.argIndex = 1, .argSize = 4, .pNewValueArg = &(int){5}};
	ur_exp_command_buffer_update_pointer_arg_desc_t pointer = {.pNewPointerArg = &shared};
	ur_exp_command_buffer_update_kernel_launch_desc_t good = {.newWorkDim = 1, .numNewValueArgs = 1, .pNewValueArgList = &value}, bad;
	OK(urCommandBufferAppendUSMFillExp(b, shared, &(int){2}, 4, BYTES, 0, NULL, 0, NULL, NULL, NULL, &fill));
	OK(urCommandBufferAppendKernelLaunchExp(b, kernel, 1, origin, items, NULL, 1, &multiply, 0, NULL, 0, NULL, NULL, NULL, &good.hCommand));
	OK(urKernelRelease(multiply));
	FAILS(INVALID_OPERATION, urCommandBufferUpdateKernelLaunchExp(b, 1, &good));
	OK(urCommandBufferFinalizeExp(b));

#define SPOILED(error, change) \
	bad = good, bad.change;    \
	FAILS(error, urCommandBufferUpdateKernelLaunchExp(b, 2, (typeof(good)[]){good, bad}))
#define GIVES(first, last)                       \
	OK(urEnqueueCommandBufferExp(queue, b, NOW)); \
	OK(urQueueFinish(queue));                    \
	CHECK(shared[0] == first && shared[N - 1] == last)

	SPOILED(INVALID_NULL_HANDLE, hCommand = NULL);
	SPOILED(INVALID_COMMAND_BUFFER_COMMAND_HANDLE_EXP, hCommand = fill);
	SPOILED(INVALID_COMMAND_BUFFER_COMMAND_HANDLE_EXP, hCommand = exp_command_buffer_command);
	SPOILED(INVALID_VALUE, hNewKernel = stranger);
	SPOILED(INVALID_VALUE, newWorkDim = 2);
	SPOILED(INVALID_WORK_DIMENSION, newWorkDim = 4);
	SPOILED(INVALID_WORK_GROUP_SIZE, pNewLocalWorkSize = &(size_t){7});
	SPOILED(INVALID_KERNEL_ARGUMENT_INDEX, pNewValueArgList = (&(typeof(value)){.argIndex = 2, .argSize = 4}));
	SPOILED(INVALID_KERNEL_ARGUMENT_SIZE, pNewValueArgList = (&(typeof(value)){.argIndex = 1, .argSize = 2, .pNewValueArg = shared}));
	GIVES(5, 5);
	good.pNewGlobalWorkSize = &(size_t){N / 2};
	OK(urCommandBufferUpdateKernelLaunchExp(b, 1, &good));
	GIVES(7, 2);
	good.hNewKernel = multiply, good.numNewPointerArgs = 1, good.pNewPointerArgList = &pointer;
	OK(urCommandBufferUpdateKernelLaunchExp(b, 1, &good));
	GIVES(10, 2);
	// A new kernel brings the arguments that it has been given.
	good.hNewKernel = kernel, good.numNewPointerArgs = good.numNewValueArgs = 0;
	OK(urKernelSetArgValue(kernel, 1, 4, NULL, &(int){20}));
	OK(urCommandBufferUpdateKernelLaunchExp(b, 1, &good));
	OK(urKernelSetArgValue(kernel, 1, 4, NULL, &(int){30}));
	GIVES(22, 2);
	OK(urKernelRelease(stranger));
	OK(urCommandBufferReleaseExp(b));
}
