// Memory and buffers of another context.

#include "fixture.h"

#include <pthread.h>

static ur_context_handle_t other; // of the fixture's first device
static int *foreign;              // of that context; each element is its index

static void borrow(void) {
	int values[N];
	for (int i = 0; i < N; i++)
		values[i] = i;
	OK(urContextCreate(1, devices, NULL, &other));
	OK(urUSMDeviceAlloc(other, device, NULL, NULL, BYTES, (void **)&foreign));
	OK(urUSMContextMemcpyExp(other, foreign, values, BYTES));
}

static void give_back(void) {
	OK(urUSMFree(other, foreign));
	OK(urContextRelease(other));
}

static void run(ur_exp_command_buffer_handle_t b) {
	OK(urCommandBufferFinalizeExp(b));
	OK(urEnqueueCommandBufferExp(queue, b, NOW));
	OK(urQueueFinish(queue));
}

WITH_FIXTURE(at_two_sizes_in_one_graph) {
	borrow();
	ur_exp_command_buffer_handle_t b = new_command_buffer(false);
	OK(urCommandBufferAppendUSMMemcpyExp(b, shared, foreign + 1, 4, NEXT));
	OK(urCommandBufferAppendUSMMemcpyExp(b, shared + 1, foreign + 1, 8, NEXT));
	FAILS(INVALID_SIZE, urCommandBufferAppendUSMMemcpyExp(b, shared, foreign + 1, BYTES, NEXT));
	run(b);
	CHECK(shared[0] == 1 && shared[1] == 1 && shared[2] == 2);
	OK(urCommandBufferReleaseExp(b));
	give_back();
}

WITH_FIXTURE(in_a_graph_that_outlives_another) {
	borrow();
	ur_exp_command_buffer_handle_t gone = new_command_buffer(false), kept = new_command_buffer(false);
	ur_mem_handle_t over;
	OK(urMemBufferCreateWithNativeHandle((ur_native_handle_t)foreign, context, NULL, &over));
	OK(urCommandBufferAppendUSMMemcpyExp(gone, shared, foreign, BYTES, NEXT));
	OK(urCommandBufferAppendUSMMemcpyExp(kept, shared, foreign, BYTES, NEXT));
	OK(urCommandBufferReleaseExp(gone));
	OK(urMemRelease(over));
	run(kept);
	CHECK(shared[N - 1] == N - 1);
	OK(urCommandBufferReleaseExp(kept));
	give_back();
}

static void *read_often(void *count) {
	ur_queue_handle_t own = new_queue(device, 0);
	for (int round = 0; round < 300; round++) {
		int values[N] = {0};
		OK(urEnqueueUSMMemcpy(own, true, values, foreign, (size_t)count * sizeof(int), NOW));
		CHECK(values[(size_t)count - 1] == (size_t)count - 1);
	}
	OK(urQueueRelease(own));
	return NULL;
}

WITH_FIXTURE(from_threads_at_different_sizes) {
	borrow();
	pthread_t threads[4];
	for (size_t i = 0; i < 4; i++)
		CHECK(pthread_create(&threads[i], NULL, read_often, (void *)(2 << i)) == 0);
	for (int i = 0; i < 4; i++)
		CHECK(pthread_join(threads[i], NULL) == 0);
	give_back();
}

WITH_FIXTURE(a_buffer_over_it_is_written_back) {
	borrow();
	ur_queue_handle_t second = new_queue(devices[1], 0);
	ur_mem_handle_t over;
	OK(urMemBufferCreateWithNativeHandle((ur_native_handle_t)foreign, context, NULL, &over));
	OK(urKernelSetArgMemObj(kernel, 0, NULL, over));
	OK(launch(second, kernel, NULL, NULL));
	OK(urMemRelease(over));
	int values[N];
	OK(urUSMContextMemcpyExp(other, values, foreign, BYTES));
	CHECK(values[0] == 3 && values[N - 1] == N + 2);
	OK(urQueueRelease(second));
	give_back();
}

WITH_FIXTURE(buffers_serve_on_the_same_device) {
	borrow();
	int values[N] = {[0] = 100};
	ur_mem_handle_t theirs;
	ur_queue_handle_t their_queue, second = new_queue(devices[1], 0);
	OK(urQueueCreate(other, device, NULL, &their_queue));
	OK(urMemBufferCreate(other, UR_MEM_FLAG_ALLOC_COPY_HOST_POINTER, BYTES, &(ur_buffer_properties_t){.pHost = values}, &theirs));
	OK(urEnqueueMemBufferFill(second, mem, &(int){7}, 4, 0, BYTES, NOW));
	OK(urEnqueueMemBufferCopy(queue, mem, theirs, 0, 4, BYTES - 4, NOW));
	OK(urKernelSetArgMemObj(kernel, 0, NULL, theirs));
	OK(launch(queue, kernel, NULL, NULL));
	FAILS(INVALID_MEM_OBJECT, urEnqueueMemBufferCopy(second, mem, theirs, 0, 0, BYTES, NOW));
	OK(urQueueFinish(queue));

	// Now their queue takes a buffer that has more devices than it does.
	OK(urEnqueueMemBufferCopy(their_queue, theirs, mem, 0, 0, BYTES, NOW));
	OK(urQueueRelease(their_queue));
	OK(urEnqueueMemBufferRead(second, mem, true, 0, BYTES, values, NOW));
	CHECK(values[0] == 103 && values[N - 1] == 10);
	OK(urMemRelease(theirs));
	OK(urQueueRelease(second));
	give_back();
}
