// Launches and their events, on the stand-in for CUDA.

#include "standin.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static ur_kernel_handle_t new_kernel(const char *name, void *pointer) {
	ur_kernel_handle_t k = kernel_in(context, name);
	OK(urKernelSetArgPointer(k, 0, NULL, pointer));
	return k;
}

static void run(ur_queue_handle_t q, ur_kernel_handle_t k, size_t size, ur_event_handle_t *done) {
	OK(urEnqueueKernelLaunch(q, k, 1, NULL, &size, NULL, 0, NULL, 0, NULL, done));
}

WITH_FIXTURE(shortcut_for_launches) {
	ur_context_handle_t both = context;
	OK(urContextCreate(1, &device, NULL, &context)); // a buffer settles only where it cannot migrate
	ur_queue_handle_t q = new_queue(device, 0);
	ur_kernel_handle_t nop = kernel_in(context, "nop");
	ur_mem_handle_t buffer, part;
	ur_native_handle_t address;
	OK(urMemBufferCreate(context, UR_MEM_FLAG_READ_WRITE, 4096, NULL, &buffer));
	OK(urMemBufferPartition(buffer, 0, UR_BUFFER_CREATE_TYPE_REGION, &(ur_buffer_region_t){.origin = 1024, .size = 8}, &part));
	OK(urMemGetNativeHandle(buffer, device, &address));
	for (int i = 0; i < 80; i++) {
		// Eight launches, each made ten times, take turns. Their values never repeat.
		size_t global = i & 1 ? 64 : 96, group = 16, local = i & 2 ? 40 : 300;
		if (i & 4)
			OK(urKernelSetArgMemObj(nop, 0, NULL, i & 8 ? part : buffer));
		else
			OK(urKernelSetArgLocal(nop, 0, 3, NULL));
		OK(urKernelSetArgValue(nop, 1, 4, NULL, &i));
		OK(urKernelSetArgLocal(nop, 2, local, NULL));
		ur_event_handle_t done;
		OK(urEnqueueKernelLaunch(q, nop, 1, NULL, &global, &group, 0, NULL, 0, NULL, &done));
		CHECK(INFO(int, urEventGetInfo, done, UR_EVENT_INFO_COMMAND_TYPE) == UR_COMMAND_KERNEL_LAUNCH);
		bool shortcut = by_shortcut(done);
		CHECK(i >= 8 || !shortcut);

		struct seen_launch seen = last_launch();
		int offset = i & 4 ? 0 : i & 2 ? 64 : 128;
		CHECK(seen.shape.groups[0] == global / 16 && seen.shape.group[0] == 16 && seen.shape.groups[1] == 1 && seen.shape.local == offset + local);
		CHECK(seen.got.first == (i & 4 ? address + (i & 8 ? 1024 : 0) : 0) && seen.got.second == i && seen.got.third == offset);
		CHECK(i < 16 || shortcut);
	}

	// What the plans do not cover is checked again.
	FAILS(INVALID_WORK_GROUP_SIZE, urEnqueueKernelLaunch(q, nop, 1, NULL, &(size_t){64}, &(size_t){24}, 0, NULL, NOW));
	FAILS(INVALID_KERNEL, urEnqueueKernelLaunch(queue, nop, 1, NULL, &(size_t){64}, &(size_t){16}, 0, NULL, NOW));
	OK(urMemRelease(part));
	FAILS(INVALID_MEM_OBJECT, urEnqueueKernelLaunch(q, nop, 1, NULL, &(size_t){64}, &(size_t){16}, 0, NULL, NOW));
	OK(urMemRelease(buffer));
	OK(urKernelRelease(nop));
	OK(urQueueRelease(q));
	OK(urContextRelease(context));
	context = both;
}

WITH_FIXTURE(a_copy_to_pageable_memory_needs_no_second_wait) {
	ur_queue_handle_t q = new_queue(device, 0);
	int *memory, copied = 0;
	ur_event_handle_t done;
	OK(urUSMDeviceAlloc(context, device, NULL, NULL, 4, (void **)&memory));
	OK(urEnqueueUSMFill(q, memory, 4, &(int){7}, 4, NOW));
	OK(urEnqueueUSMMemcpy(q, false, &copied, memory, 4, 0, NULL, &done));
	int64_t calls = SYMBOL(int64_t, standin_calls)("");
	CHECK(copied == 7);
	CHECK(INFO(int, urEventGetInfo, done, UR_EVENT_INFO_COMMAND_EXECUTION_STATUS) == UR_EVENT_STATUS_COMPLETE);
	OK(urEventWait(1, &done));
	OK(urQueueFinish(q));
	CHECK(SYMBOL(int64_t, standin_calls)("") == calls);
	// A program that has the stream may have put work of its own there.
	ur_native_handle_t stream;
	OK(urQueueGetNativeHandle(q, NULL, &stream));
	OK(urEnqueueUSMMemcpy(q, false, &copied, memory, 4, NOW));
	DRIVER(cuMemcpyAsync, memory, &copied, (size_t)4, stream);
	OK(urQueueFinish(q));
	DRIVER(cuStreamQuery, stream);
	OK(urEventRelease(done));
	OK(urUSMFree(context, memory));
	OK(urQueueRelease(q));
}

WITH_FIXTURE(shortcut_for_copies) {
	ur_queue_handle_t q = new_queue(device, 0);
	int *host, *memory;
	ur_event_handle_t done;
	OK(urUSMHostAlloc(context, NULL, NULL, 64, (void **)&host));
	OK(urUSMDeviceAlloc(context, device, NULL, NULL, 64, (void **)&memory));
	for (int i = 0; i < 8; i++) {
		host[0] = 100 + i;
		OK(urEnqueueUSMMemcpy(q, false, memory + i, host, 4, NOW));
		OK(urEnqueueUSMMemcpy(q, false, host + 15, memory + i, 4, 0, NULL, &done));
		CHECK(INFO(int, urEventGetInfo, done, UR_EVENT_INFO_COMMAND_TYPE) == UR_COMMAND_USM_MEMCPY);
		CHECK(by_shortcut(done) == (i > 0) && host[15] == 100 + i);
	}
	for (int i = 0; i < 5; i++) { // from its third copy on, a pageable source takes the shortcut too
		static int source;
		source = 200 + i;
		OK(urEnqueueUSMMemcpy(q, false, memory, &source, 4, 0, NULL, &done));
		source = -1;
		CHECK(by_shortcut(done) == (i > 1));
		// The driver would make the caller wait for these.
		OK(urEnqueueUSMMemcpy(q, false, &source, memory, 4, 0, NULL, &done));
		CHECK(source == 200 + i && !by_shortcut(done));
		OK(urEnqueueUSMMemcpy(q, false, host, &source, 4, 0, NULL, &done));
		CHECK(!by_shortcut(done));
		OK(urEnqueueUSMMemcpy(q, false, host + 1, host, 4, 0, NULL, &done));
		CHECK(!by_shortcut(done) && host[1] == 200 + i);
	}
	FAILS(INVALID_SIZE, urEnqueueUSMMemcpy(q, false, memory + 15, host, 8, NOW));
	FAILS(INVALID_SIZE, urEnqueueUSMMemcpy(q, false, memory, host + 1, 64, NOW));
	CHECK(urEnqueueUSMMemcpy(q, false, memory, memory + 1, 8, NOW) != UR_RESULT_SUCCESS);
	OK(urUSMFree(context, memory));
	int64_t copies = SYMBOL(int64_t, standin_calls)("cuMemcpyAsync");
	CHECK(urEnqueueUSMMemcpy(q, false, memory, host, 4, NOW) != UR_RESULT_SUCCESS);
	CHECK(SYMBOL(int64_t, standin_calls)("cuMemcpyAsync") == copies);
	OK(urUSMFree(context, host));
	OK(urQueueRelease(q));
}

// Go and the shortcut must not give one lane to two of them.
WITH_FIXTURE(four_independent_commands_run_at_once) {
	ur_queue_handle_t q = new_queue(device, UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE);
	_Atomic int(*flags)[3];
	OK(urUSMHostAlloc(context, NULL, NULL, 4 * sizeof *flags, (void **)&flags));
	ur_kernel_handle_t spin = new_kernel("spin", flags);
	OK(urKernelSetArgValue(spin, 1, 8, NULL, &(uint64_t){10e9}));
	for (int mix = 0; mix < 16; mix++) {
		memset(flags, 0, 4 * sizeof *flags);
		for (int i = 0; i < 4; i++) {
			// Even a property without an effect sends a launch through Go.
			ur_kernel_launch_property_t ignored = {UR_KERNEL_LAUNCH_PROPERTY_ID_IGNORE};
			OK(urKernelSetArgPointer(spin, 0, NULL, flags[i]));
			OK(urEnqueueKernelLaunch(q, spin, 1, NULL, &(size_t){1}, NULL, mix >> i & 1, &ignored, NOW));
		}
		for (int i = 0; i < 4; i++)
			while (flags[i][1] == 0)
				usleep(100);
		for (int i = 0; i < 4; i++) {
			CHECK(flags[i][2] == 0);
			flags[i][0] = 1;
		}
		OK(urQueueFinish(q));
	}
	OK(urKernelRelease(spin));
	OK(urQueueRelease(q));
}

static void note_call(ur_event_handle_t e, ur_execution_info_t status, void *called) { *(_Atomic int *)called = 1; }

// Before its first run such an event is complete, and a native handle gives it a mark that ends.
WITH_FIXTURE(the_event_of_a_recorded_command_is_never_complete_for_good) {
	ur_queue_handle_t q = new_queue(device, 0);
	_Atomic int *flags, called = 0;
	OK(urUSMHostAlloc(context, NULL, NULL, 3 * sizeof(int), (void **)&flags));
	flags[0] = 0;
	ur_kernel_handle_t spin = new_kernel("spin", flags);
	OK(urKernelSetArgValue(spin, 1, 8, NULL, &(uint64_t){60e9}));
	ur_exp_command_buffer_handle_t graph = new_command_buffer(false);
	ur_event_handle_t done;
	OK(urCommandBufferAppendKernelLaunchExp(graph, spin, 1, origin, &items[1], NULL, 0, NULL, 0, NULL, 0, NULL, NULL, &done, NULL));
	OK(urCommandBufferFinalizeExp(graph));
	OK(urEventGetNativeHandle(done, &(ur_native_handle_t){0}));
	OK(urEventWait(1, &done));
	OK(urEnqueueCommandBufferExp(q, graph, NOW));
	OK(urEventSetCallback(done, UR_EXECUTION_INFO_COMPLETE, note_call, &called));
	CHECK(!called);
	flags[0] = 1;
	while (!called)
		usleep(100);
	OK(urEventRelease(done));
	OK(urCommandBufferReleaseExp(graph));
	OK(urKernelRelease(spin));
	OK(urQueueRelease(q));
}

// An event is used again, and must never tell of its earlier command.
WITH_FIXTURE(spare_events) {
	ur_queue_handle_t q = new_queue(device, UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE);
	_Atomic int *flags;
	OK(urUSMHostAlloc(context, NULL, NULL, 3 * sizeof(int), (void **)&flags));
	ur_kernel_handle_t spin = new_kernel("spin", flags), count = new_kernel("count", shared);
	OK(urKernelSetArgValue(spin, 1, 8, NULL, &(uint64_t){60e9}));
	*shared = 0;
	for (int i = 0; i < 20; i++) {
		ur_event_handle_t first, second;
		flags[0] = 0;
		if (i == 15)
			SYMBOL(void, standin_fail)("cuEventRecord", (int64_t)1, 2);
		run(q, spin, 1, &first);
		OK(urEnqueueKernelLaunch(q, count, 1, NULL, &(size_t){1}, NULL, 0, NULL, 1, &first, &second));
		CHECK(INFO(int, urEventGetInfo, first, UR_EVENT_INFO_COMMAND_EXECUTION_STATUS) != UR_EVENT_STATUS_COMPLETE);
		CHECK(INFO(int, urEventGetInfo, second, UR_EVENT_INFO_COMMAND_EXECUTION_STATUS) != UR_EVENT_STATUS_COMPLETE);
		CHECK(!INFO(ur_bool_t, urQueueGetInfo, q, UR_QUEUE_INFO_EMPTY) && *(_Atomic int *)shared == i);
		flags[0] = 1;
		OK(i % 2 ? urEventWait(1, &second) : urQueueFinish(q));
		CHECK(*shared == i + 1);
		OK(urEventRelease(first));
		OK(urEventRelease(second));
	}
	OK(urKernelRelease(spin));
	OK(urKernelRelease(count));
	OK(urQueueRelease(q));
}

WITH_FIXTURE(shapes_arguments_and_devices) {
	ur_queue_handle_t queues[] = {new_queue(device, 0), new_queue(devices[1], UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE)};
	ur_kernel_handle_t count = new_kernel("count", NULL);
	int want[3] = {0};
	for (int i = 0; i < 300; i++) {
		size_t size = 1 + i / 2 % 7;
		OK(urKernelSetArgPointer(count, 0, NULL, shared + i % 3));
		run(queues[i % 2], count, size, NULL);
		want[i % 3] += size;
	}
	OK(urQueueFinish(queues[0]));
	OK(urQueueFinish(queues[1]));
	CHECK(memcmp(shared, want, sizeof want) == 0);

	// A buffer can take the place of a pointer.
	OK(urEnqueueMemBufferFill(queues[0], mem, &(int){0}, 4, 0, 4, NOW));
	OK(urKernelSetArgMemObj(count, 0, NULL, mem));
	run(queues[0], count, 1, NULL);
	OK(urEnqueueMemBufferRead(queues[0], mem, true, 0, 4, want, NOW));
	CHECK(want[0] == 1);
	OK(urKernelRelease(count));
	OK(urQueueRelease(queues[0]));
	OK(urQueueRelease(queues[1]));
}

WITH_FIXTURE(unfinished_work) {
	ur_queue_handle_t q = new_queue(device, 0);
	_Atomic int *flags;
	void *freed, *next;
	OK(urUSMHostAlloc(context, NULL, NULL, 3 * sizeof(int), (void **)&flags));
	OK(urUSMDeviceAlloc(context, device, NULL, NULL, 1 << 20, &freed));
	ur_kernel_handle_t spin = new_kernel("spin", flags), count = new_kernel("count", shared);
	OK(urKernelSetArgValue(spin, 1, 8, NULL, &(uint64_t){60e9}));
	ur_event_handle_t before, during;
	flags[0] = 1;
	run(q, spin, 1, NULL);
	run(q, count, 1, &before);
	OK(urEventRelease(before));
	OK(urQueueFinish(q));

	flags[0] = flags[2] = 0;
	run(q, spin, 1, &during);
	OK(urUSMFree(context, freed));
	OK(urUSMDeviceAlloc(context, device, NULL, NULL, 1 << 20, &next));
	CHECK(next != freed && !INFO(ur_bool_t, urQueueGetInfo, q, UR_QUEUE_INFO_EMPTY));
	CHECK(INFO(int, urEventGetInfo, during, UR_EVENT_INFO_COMMAND_EXECUTION_STATUS) != UR_EVENT_STATUS_COMPLETE);
	flags[0] = 1;
	OK(urEventWait(1, &during));
	OK(urEventRelease(during));
	OK(urQueueFinish(q));

	// With nothing running, what is freed is the next to be used.
	OK(urUSMFree(context, next));
	OK(urUSMDeviceAlloc(context, device, NULL, NULL, 1 << 20, &freed));
	CHECK(freed <= next);

	flags[0] = flags[2] = 0;
	OK(urEnqueueUSMFill(q, shared, 4, &(int){0}, 4, 0, NULL, &before)); // whose event has no mark yet
	run(q, spin, 1, NULL);
	OK(urEventWait(1, &before));
	flags[0] = 1;
	OK(urQueueFinish(q));
	CHECK(flags[2] == 1);
	OK(urEventRelease(before));
	OK(urKernelRelease(spin));
	OK(urKernelRelease(count));
	OK(urQueueRelease(q));
}

// The stand-in fails the test for any call on a destroyed stream.
WITH_FIXTURE(a_stream_that_ends_before_its_queue) {
	ur_native_handle_t native;
	OK(urContextGetNativeHandle(context, &native));
	DRIVER(cuCtxSetCurrent, native);
	ur_kernel_handle_t count = new_kernel("count", shared);
	ur_queue_handle_t other = new_queue(devices[1], 0);
	*shared = 0;
	for (int by_queue = 0; by_queue < 2; by_queue++) {
		ur_native_handle_t stream;
		ur_queue_handle_t q;
		ur_event_handle_t done;
		void *memory;
		int value;
		DRIVER(cuStreamCreate, &stream, 1);
		OK(urQueueCreateWithNativeHandle(stream, context, device, NULL, &q));
		OK(urUSMDeviceAlloc(context, device, NULL, NULL, 4 << 20, &memory));
		OK(urEnqueueMemBufferFill(q, mem, &(int){7 + by_queue}, 4, 0, BYTES, NOW));
		run(q, count, 1, &done);
		if (by_queue)
			OK(urQueueFinish(q));
		else
			DRIVER(cuStreamSynchronize, stream);
		DRIVER(cuStreamDestroy_v2, stream);

		OK(urUSMFree(context, memory));
		OK(urUSMDeviceAlloc(context, device, NULL, NULL, 4 << 20, &memory));
		OK(urUSMFree(context, memory));
		OK(urEnqueueMemBufferRead(other, mem, true, 0, 4, &value, NOW));
		CHECK(INFO(int, urEventGetInfo, done, UR_EVENT_INFO_COMMAND_EXECUTION_STATUS) == UR_EVENT_STATUS_COMPLETE);
		OK(urQueueRelease(q));
		OK(urEventWait(1, &done));
		OK(urEventRelease(done));
		CHECK(value == 7 + by_queue && *shared == 1 + by_queue);
	}
	OK(urKernelRelease(count));
	OK(urQueueRelease(other));
}

WITH_FIXTURE(driver_errors) {
	ur_queue_handle_t q = new_queue(device, 0);
	ur_kernel_handle_t wild = new_kernel("count", shared);
	run(q, wild, 1, NULL);
	OK(urKernelSetArgPointer(wild, 0, NULL, (void *)8));
	run(q, wild, 1, NULL);
	FAILS(ADAPTER_SPECIFIC, urQueueFinish(q));
	FAILS(ADAPTER_SPECIFIC, urEnqueueKernelLaunch(q, wild, 1, NULL, &(size_t){1}, NULL, 0, NULL, NOW));
	const char *message;
	int32_t code;
	OK(urAdapterGetLastError(adapter, &message, &code));
	CHECK(code == 700);
	_Exit(puts("ok driver_errors") < 0); // the device is lost
}

WITH_FIXTURE(forks) {
	ur_queue_handle_t q = new_queue(device, 0);
	ur_kernel_handle_t count = new_kernel("count", shared);
	run(q, count, 1, NULL);
	OK(urQueueFinish(q));
	pid_t child = fork();
	if (child == 0) {
		FAILS(ADAPTER_SPECIFIC, urEnqueueKernelLaunch(q, count, 1, NULL, &(size_t){1}, NULL, 0, NULL, NOW));
		_Exit(0);
	}
	int status;
	CHECK(waitpid(child, &status, 0) == child && status == 0);
	OK(urKernelRelease(count));
	OK(urQueueRelease(q));
}

static ur_queue_handle_t common;

static void *worker(void *counter) {
	ur_kernel_handle_t count = new_kernel("count", counter);
	for (int i = 1; i <= 600; i++) {
		ur_event_handle_t done;
		run(common, count, 1, i % 3 ? &done : NULL);
		if (i % 30 == 1) {
			OK(urEventWait(1, &done));
			CHECK(*(_Atomic int *)counter == i);
		}
		if (i % 3)
			OK(urEventRelease(done));
	}
	OK(urKernelRelease(count));
	return NULL;
}

WITH_FIXTURE(threads) {
	common = new_queue(device, 0);
	pthread_t threads[8];
	for (int i = 0; i < 8; i++)
		CHECK(pthread_create(&threads[i], NULL, worker, shared + i) == 0);
	for (int i = 0; i < 8; i++)
		CHECK(pthread_join(threads[i], NULL) == 0);
	OK(urQueueRelease(common));
	for (int i = 0; i < 8; i++)
		CHECK(shared[i] == 600);
}
