// A program that calls CUDA itself, in the library that URGO_CUDA_LIBRARY names or else in the machine's.

#include "fixture.h"

#include <dlfcn.h>

static void *cuda(const char *name) {
	void *library = dlopen(getenv("URGO_CUDA_LIBRARY") ?: "libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
	CHECK(library != NULL && dlsym(library, name) != NULL);
	return dlsym(library, name);
}

// CU calls a function of the driver's, all of whose arguments are as wide as a pointer.
#define CU(name, ...) CHECK(((int (*)())cuda(#name))(__VA_ARGS__) == 0)

static ur_native_handle_t current(void) {
	ur_native_handle_t found;
	CU(cuCtxGetCurrent, &found);
	return found;
}

static ur_native_handle_t primary_context(ur_device_handle_t of) {
	ur_context_handle_t alone;
	ur_native_handle_t native;
	OK(urContextCreate(1, &of, NULL, &alone));
	OK(urContextGetNativeHandle(alone, &native));
	OK(urContextRelease(alone));
	return native;
}

static void note_context(ur_queue_handle_t q, void *into) { *(ur_native_handle_t *)into = current(); }

WITH_FIXTURE(a_command_has_its_device_current) {
	for (int i = 0; i < 2; i++) {
		ur_queue_handle_t q = new_queue(devices[i], 0);
		ur_native_handle_t before = current(), during = 0;
		OK(urEnqueueNativeCommandExp(q, note_context, &during, 0, NULL, NULL, NOW));
		CHECK(during == primary_context(devices[i]) && current() == before);
		OK(urQueueRelease(q));
	}
}

WITH_FIXTURE(its_own_memory_at_two_sizes_in_a_graph) {
	int *own;
	CU(cuCtxPushCurrent_v2, primary_context(device));
	CU(cuMemAlloc_v2, &own, (size_t)BYTES);
	ur_exp_command_buffer_handle_t b = new_command_buffer(false);
	OK(urCommandBufferAppendUSMFillExp(b, own, &(int){1}, 4, 4, NEXT));
	OK(urCommandBufferAppendUSMFillExp(b, own + 1, &(int){2}, 4, 4, NEXT));
	OK(urCommandBufferAppendUSMMemcpyExp(b, shared, own, 8, NEXT));
	OK(urCommandBufferFinalizeExp(b));
	OK(urEnqueueCommandBufferExp(queue, b, NOW));
	OK(urQueueFinish(queue));
	CHECK(shared[0] == 1 && shared[1] == 2);
	OK(urCommandBufferReleaseExp(b));
	CU(cuMemFree_v2, own);
	CU(cuCtxPopCurrent_v2, &(void *){NULL});
}

static ur_exp_command_buffer_handle_t child;

// add_fill adds a node that sets the first two words to 9.
static void add_fill(void *words) {
	struct {
		void *dst;
		size_t pitch;
		unsigned value, element_size;
		size_t width, height;
	} fill = {words, 0, 9, 4, 2, 1};
	ur_native_handle_t graph, again;
	OK(urCommandBufferGetNativeHandleExp(child, &graph));
	OK(urCommandBufferGetNativeHandleExp(child, &again));
	CHECK(again == graph);
	CU(cuGraphAddMemsetNode, &(void *){NULL}, graph, NULL, (size_t)0, &fill, current());
}

WITH_FIXTURE(a_command_in_a_graph) {
	CHECK(INFO(ur_bool_t, urDeviceGetInfo, device, UR_DEVICE_INFO_COMMAND_BUFFER_SUBGRAPH_SUPPORT_EXP));
	ur_exp_command_buffer_handle_t b = new_command_buffer(false);
	ur_exp_command_buffer_sync_point_t filled, native;
	int *x;
	OK(urUSMDeviceAlloc(context, device, NULL, NULL, BYTES, (void **)&x));
	child = new_command_buffer(false);
	OK(urCommandBufferAppendUSMFillExp(b, x, &(int){1}, 4, BYTES, 0, NULL, 0, NULL, &filled, NULL, NULL));
	FAILS(INVALID_COMMAND_BUFFER_EXP, urCommandBufferAppendNativeCommandExp(b, add_fill, x, NULL, 0, NULL, NULL));
	FAILS(INVALID_COMMAND_BUFFER_EXP, urCommandBufferAppendNativeCommandExp(b, add_fill, x, b, 0, NULL, NULL));
	OK(urCommandBufferAppendNativeCommandExp(b, add_fill, x, child, 1, &filled, &native));
	FAILS(INVALID_OPERATION, urCommandBufferAppendNativeCommandExp(child, add_fill, x, b, 0, NULL, NULL));
	OK(urCommandBufferReleaseExp(child));
	OK(urCommandBufferAppendUSMMemcpyExp(b, shared, x, BYTES, 1, &native, 0, NULL, NULL, NULL, NULL));
	OK(urCommandBufferFinalizeExp(b));
	for (int round = 0; round < 2; round++) {
		memset(shared, 0, BYTES);
		OK(urEnqueueCommandBufferExp(queue, b, NOW));
		OK(urQueueFinish(queue));
		CHECK(shared[0] == 9 && shared[1] == 9 && shared[2] == 1);
	}
	OK(urCommandBufferReleaseExp(b));
	OK(urUSMFree(context, x));
}
