// Calls what later releases add, through the made-up one in later/. A case whose name begins with
// "importer" is the second process of another.

#include "standin.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

typedef ur_exp_kernel_arg_properties_t argument;
#define POINTER(i, p) {.type = UR_EXP_KERNEL_ARG_TYPE_POINTER, .index = i, .size = sizeof(void *), .value.pointer = p}
#define NUMBER(i, n) {.type = UR_EXP_KERNEL_ARG_TYPE_VALUE, .index = i, .size = sizeof(int), .value.value = &(int){n}}
#define LIST(...) sizeof (argument[]){__VA_ARGS__} / sizeof(argument), (argument[]){__VA_ARGS__}

static ur_result_t run(ur_kernel_handle_t what, uint32_t count, const argument *arguments, const ur_kernel_launch_ext_properties_t *properties) {
	return urEnqueueKernelLaunchWithArgsExp(queue, what, 1, NULL, items, NULL, count, arguments, properties, NOW);
}

static int last_of(const void *memory) {
	int value;
	OK(urEnqueueUSMMemcpy(queue, true, &value, (const int *)memory + N - 1, sizeof value, NOW));
	return value;
}

static ur_kernel_handle_t new_kernel(const char *text, const char *name) {
	ur_program_handle_t built = new_program(text, NULL);
	ur_kernel_handle_t made;
	FAILS(INVALID_ENUMERATION, urProgramBuildExp(built, 2, devices, 2, "-O1"));
	OK(urProgramBuildExp(built, 2, devices, UR_EXP_PROGRAM_FLAG_ALLOW_UNRESOLVED_SYMBOLS, "-O1"));
	char options[8];
	OK(urProgramGetBuildInfo(built, device, UR_PROGRAM_BUILD_INFO_OPTIONS, sizeof options, options, NULL));
	CHECK(strcmp(options, "-O1") == 0);
	OK(urKernelCreate(built, name, &made));
	OK(urProgramRelease(built));
	return made;
}

CASE(adapters) {
	uint32_t count = 0;
	OK(urLoaderInit(0, NULL));
	urAdapterGet(0, NULL, &count);
	printf("%u adapters\n", count);
}

WITH_FIXTURE(launches) {
	ur_kernel_handle_t add = new_kernel(ptx, "add");
	OK(run(add, LIST(NUMBER(1, 5), POINTER(0, shared)), NULL));
	OK(run(kernel, LIST(NUMBER(1, 20)), NULL)); // the fixture has set both of its arguments
	OK(run(kernel, 0, NULL, NULL));
	CHECK(last_of(shared) == 5 + 20 + 3);

	int values[N] = {[N - 1] = 100};
	OK(urEnqueueMemBufferWrite(queue, mem, true, 0, BYTES, values, NOW));
	OK(run(add, LIST({.type = UR_EXP_KERNEL_ARG_TYPE_MEM_OBJ, .value.memObjTuple = {mem, UR_MEM_FLAG_READ_WRITE}}, NUMBER(1, 7)), NULL));
	OK(urEnqueueMemBufferRead(queue, mem, true, 0, BYTES, values, NOW));
	CHECK(values[N - 1] == 107);

	size_t group = 0;
	OK(urKernelGetSuggestedLocalWorkSizeWithArgs(add, queue, 1, origin, items, LIST(POINTER(0, shared), NUMBER(1, 1)), &group));
	CHECK(group > 0 && N % group == 0);

	FAILS(INVALID_KERNEL_ARGS, run(add, LIST(POINTER(0, shared)), NULL));
	FAILS(INVALID_NULL_POINTER, run(add, 1, NULL, NULL));
	FAILS(INVALID_NULL_POINTER, run(add, LIST({.index = 1, .size = sizeof(int)}), NULL));
	FAILS(INVALID_KERNEL_ARGUMENT_INDEX, run(add, LIST(NUMBER(2, 1)), NULL));
	FAILS(INVALID_KERNEL_ARGUMENT_SIZE, run(add, LIST(NUMBER(0, 1)), NULL));
	FAILS(INVALID_KERNEL_ARGUMENT_SIZE, run(add, LIST(POINTER(1, shared)), NULL));
	FAILS(UNSUPPORTED_FEATURE, run(add, LIST({.type = UR_EXP_KERNEL_ARG_TYPE_SAMPLER}), NULL));
	FAILS(INVALID_ENUMERATION, run(add, LIST(NUMBER(1, 1), {.type = 9}), NULL));
	OK(urKernelRelease(add));
}

WITH_FIXTURE(launch_properties) {
	// The second argument of this kernel is the offset of local memory, which follows the launch's own.
	ur_kernel_launch_workgroup_property_t scratch = {UR_STRUCTURE_TYPE_KERNEL_LAUNCH_WORKGROUP_PROPERTY, NULL, 256};
	ur_kernel_launch_ext_properties_t first = {.pNext = &scratch, .flags = UR_KERNEL_LAUNCH_FLAG_COOPERATIVE};
	OK(run(kernel, LIST({.type = UR_EXP_KERNEL_ARG_TYPE_LOCAL, .index = 1, .size = 16}), &first));
	CHECK(last_of(shared) == 256);

	scratch.pNext = &(ur_base_desc_t){.stype = 40}; // a cluster
	FAILS(UNSUPPORTED_FEATURE, run(kernel, 0, NULL, &first));
	FAILS(UNSUPPORTED_FEATURE, run(kernel, 0, NULL, &(ur_kernel_launch_ext_properties_t){.flags = UR_KERNEL_LAUNCH_FLAG_BACKWARDS}));
	FAILS(INVALID_ENUMERATION, run(kernel, 0, NULL, &(ur_kernel_launch_ext_properties_t){.flags = 8}));
}

// Only this case needs the stand-in.
WITH_FIXTURE(shortcut) {
	ur_context_handle_t own; // a buffer settles only where it cannot migrate
	ur_queue_handle_t q;
	ur_mem_handle_t buffer;
	ur_native_handle_t address;
	OK(urContextCreate(1, &device, NULL, &own));
	OK(urQueueCreate(own, device, NULL, &q));
	OK(urMemBufferCreate(own, UR_MEM_FLAG_READ_WRITE, BYTES, NULL, &buffer));
	OK(urMemGetNativeHandle(buffer, device, &address));
	ur_kernel_handle_t nop = kernel_in(own, "nop");
	OK(urKernelSetArgValue(nop, 1, sizeof(int), NULL, &(int){-1}));
	ur_kernel_launch_ext_properties_t none = {0};
	for (int i = 0; i < 24; i++) {
		// The first argument is a pointer or a buffer, the third a number or local memory, and the second may be left out.
		argument given[] = {POINTER(0, shared + i), NUMBER(2, 100 + i), NUMBER(1, i)};
		if (i & 1)
			given[0] = (argument){.type = UR_EXP_KERNEL_ARG_TYPE_MEM_OBJ, .value.memObjTuple = {buffer, UR_MEM_FLAG_READ_WRITE}};
		if (i & 2)
			given[1] = (argument){.type = UR_EXP_KERNEL_ARG_TYPE_LOCAL, .index = 2, .size = 40};
		ur_event_handle_t done;
		OK(urEnqueueKernelLaunchWithArgsExp(q, nop, 1, NULL, items, NULL, i & 4 ? 2 : 3, given, i & 8 ? &none : NULL, 0, NULL, &done));
		CHECK(by_shortcut(done) == (i >= 3));
		struct seen_launch seen = last_launch();
		CHECK(seen.got.first == (i & 1 ? address : (uintptr_t)(shared + i)) && seen.got.second == (i & 4 ? -1 : i));
		CHECK(seen.got.third == (i & 2 ? 0 : 100 + i) && seen.shape.local == (i & 2 ? 40 : 0));
	}

	// What the plans do not cover is checked again.
#define LAUNCH(properties, ...) urEnqueueKernelLaunchWithArgsExp(q, nop, 1, NULL, items, NULL, LIST(__VA_ARGS__), properties, NOW)
	FAILS(INVALID_KERNEL_ARGS, LAUNCH(NULL, POINTER(0, shared)));
	FAILS(INVALID_KERNEL_ARGUMENT_INDEX, LAUNCH(NULL, POINTER(0, shared), NUMBER(2, 1), NUMBER(3, 1)));
	FAILS(INVALID_KERNEL_ARGUMENT_SIZE, LAUNCH(NULL, NUMBER(0, 1), NUMBER(2, 1)));
	FAILS(INVALID_KERNEL_ARGUMENT_SIZE, LAUNCH(NULL, POINTER(0, shared), POINTER(2, shared)));
	FAILS(INVALID_NULL_POINTER, LAUNCH(NULL, POINTER(0, shared), {.index = 2, .size = sizeof(int)}));
	FAILS(UNSUPPORTED_FEATURE, LAUNCH(NULL, POINTER(0, shared), NUMBER(2, 1), {.type = UR_EXP_KERNEL_ARG_TYPE_SAMPLER}));
	ur_kernel_launch_workgroup_property_t scratch = {UR_STRUCTURE_TYPE_KERNEL_LAUNCH_WORKGROUP_PROPERTY, NULL, 256};
	OK(LAUNCH(&(ur_kernel_launch_ext_properties_t){.pNext = &scratch}, POINTER(0, shared), NUMBER(2, 1)));
	CHECK(last_launch().shape.local == 256);
	OK(urKernelRelease(nop));
	OK(urMemRelease(buffer));
	OK(urQueueRelease(q));
	OK(urContextRelease(own));
}

WITH_FIXTURE(graphs) {
	ur_kernel_handle_t add = new_kernel(ptx, "add"), multiply = new_kernel(ptx, "multiply");
	ur_exp_command_buffer_handle_t graph = new_command_buffer(true);
	ur_exp_command_buffer_command_handle_t command;
	int step = 4;
	argument given[] = {POINTER(0, shared), NUMBER(1, 0)};
	given[1].value.value = &step;
	OK(urCommandBufferAppendKernelLaunchWithArgsExp(graph, add, 1, NULL, items, NULL, 2, given, 1, &multiply, 0, NULL, 0, NULL, NULL, NULL, &command));
	OK(urCommandBufferFinalizeExp(graph));
	step = 10, given[0].value.pointer = NULL; // the command has its own copies
	OK(urEnqueueCommandBufferExp(queue, graph, NOW));

	ur_exp_command_buffer_update_kernel_launch_desc_t update = {
		.hCommand = command, .hNewKernel = multiply, .newWorkDim = 1, .numNewPointerArgs = 1, .numNewValueArgs = 1,
		.pNewPointerArgList = &(ur_exp_command_buffer_update_pointer_arg_desc_t){.pNewPointerArg = &shared},
		.pNewValueArgList = &(ur_exp_command_buffer_update_value_arg_desc_t){.argIndex = 1, .argSize = sizeof step, .pNewValueArg = &step},
	};
	OK(urCommandBufferUpdateKernelLaunchExp(graph, 1, &update));
	OK(urEnqueueCommandBufferExp(queue, graph, NOW));
	// The first kernel comes back with the arguments that it was appended with.
	update.hNewKernel = add, update.numNewPointerArgs = update.numNewValueArgs = 0;
	OK(urCommandBufferUpdateKernelLaunchExp(graph, 1, &update));
	OK(urEnqueueCommandBufferExp(queue, graph, NOW));
	CHECK(last_of(shared) == 4 * 10 + 4);
	OK(urCommandBufferReleaseExp(graph));
	OK(urKernelRelease(add));
	OK(urKernelRelease(multiply));
}

WITH_FIXTURE(prefetch_to_the_host) {
	OK(urEnqueueUSMPrefetch(queue, shared, BYTES, UR_USM_MIGRATION_FLAG_DEVICE_TO_HOST, NOW));
	OK(urQueueFinish(queue));
}

WITH_FIXTURE(the_unknown_and_the_renumbered) {
	FAILS(UNSUPPORTED_FEATURE, urDeviceTeleportExp(device, 1));
	size_t size;
	FAILS(UNSUPPORTED_ENUMERATION, urDeviceGetInfo(device, UR_DEVICE_INFO_WEIGHT, 0, NULL, &size));
	CHECK(INFO(size_t, urDeviceGetInfo, device, UR_DEVICE_INFO_MAX_WORK_GROUPS) > 1 << 30);
	CHECK(INFO(ur_bool_t, urDeviceGetInfo, device, UR_DEVICE_INFO_IPC_EVENT_SUPPORT_EXP));
	ur_api_version_t version;
	OK(urPlatformGetApiVersion(platform, &version));
	CHECK(version == 0xd);
}

static ur_event_handle_t new_event(ur_exp_event_flags_t flags) {
	ur_event_handle_t made;
	OK(urEventCreateExp(context, device, &(ur_exp_event_desc_t){.flags = flags}, &made));
	return made;
}

static ur_event_status_t status_of(ur_event_handle_t e) { return INFO(ur_event_status_t, urEventGetInfo, e, UR_EVENT_INFO_COMMAND_EXECUTION_STATUS); }

static const char gate_ptx[] = PTX_HEAD ".visible .entry gate(.param .u64 open) {\n.reg .b32 %r; .reg .b64 %d; .reg .pred %p;\n"
                                        "ld.param.u64 %d, [open];\nagain: ld.volatile.u32 %r, [%d]; setp.eq.u32 %p, %r, 0; @%p bra again; ret; }\n";

// Signals one handle of an event twice, behind a kernel that waits for the host, and watches another.
static void follows_each_signal(ur_event_handle_t signaled, ur_event_handle_t watched) {
	ur_kernel_handle_t gate = new_kernel(gate_ptx, "gate");
	ur_queue_handle_t other = new_queue(device, 0);
	volatile int *open;
	OK(urUSMHostAlloc(context, NULL, NULL, sizeof *open, (void **)&open));
	for (int round = 1; round <= 2; round++) {
		CHECK(status_of(watched) == UR_EVENT_STATUS_COMPLETE);
		ur_event_handle_t given = signaled, follower;
		*open = 0;
		OK(urEnqueueKernelLaunchWithArgsExp(queue, gate, 1, NULL, &items[1], NULL, LIST(POINTER(0, (void *)open)), NULL, NOW));
		OK(urEnqueueEventsWaitWithBarrierExt(queue, NULL, 0, NULL, &given));
		OK(urEnqueueEventsWait(other, 1, &watched, &follower));
		CHECK(given == signaled && status_of(watched) != UR_EVENT_STATUS_COMPLETE && status_of(follower) != UR_EVENT_STATUS_COMPLETE);
		*open = 1;
		OK(urEventWait(2, (ur_event_handle_t[]){watched, follower}));
		OK(urEventRelease(follower));
	}
	OK(urUSMFree(context, (void *)open));
	OK(urQueueRelease(other));
	OK(urKernelRelease(gate));
}

WITH_FIXTURE(reusable_events) {
	ur_event_handle_t reusable = new_event(0), fresh = (ur_event_handle_t)8; // which is never read
	follows_each_signal(reusable, reusable);
	OK(urEnqueueEventsWaitWithBarrierExt(queue, NULL, 0, NULL, &fresh));
	OK(urEventRelease(fresh));
	void *handle;
	size_t size;
	FAILS(INVALID_EVENT, urIPCGetEventHandleExp(reusable, &handle, &size));
	OK(urEventRelease(reusable));
	FAILS(UNSUPPORTED_FEATURE, urEventCreateExp(context, device, &(ur_exp_event_desc_t){.flags = UR_EXP_EVENT_FLAG_ENABLE_PROFILING}, &fresh));

	ur_event_handle_t exported = new_event(UR_EXP_EVENT_FLAG_IPC_EXP), opened;
	OK(urIPCGetEventHandleExp(exported, &handle, &size));
	FAILS(INVALID_VALUE, urIPCOpenEventHandleExp(context, handle, size - 1, &opened));
	OK(urIPCOpenEventHandleExp(context, handle, size, &opened));
	OK(urIPCPutEventHandleExp(context, handle));
	follows_each_signal(exported, opened);
	OK(urEventRelease(opened));
	OK(urEventRelease(exported));
}

WITH_FIXTURE(a_null_native_event_is_complete) {
	ur_event_handle_t made;
	OK(urEventCreateWithNativeHandle(0, context, NULL, &made));
	OK(urEnqueueEventsWait(queue, 1, &made, NULL));
	CHECK(status_of(made) == UR_EVENT_STATUS_COMPLETE);
	OK(urEventRelease(made));
}

// Handles pass to the second process on its standard input.
struct handle {
	size_t size;
	char bytes[512];
};

static struct handle copy_of(const void *bytes, size_t size) {
	struct handle h = {size};
	CHECK(size <= sizeof h.bytes);
	memcpy(h.bytes, bytes, size);
	return h;
}

static void run_importer(char *name, const struct handle *handles, int count) {
	int ends[2], status;
	pid_t child;
	posix_spawn_file_actions_t actions;
	CHECK(pipe(ends) == 0 && write(ends[1], handles, count * sizeof *handles) > 0);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
	CHECK(posix_spawn(&child, "/proc/self/exe", &actions, NULL, (char *[]){"later", name, NULL}, environ) == 0);
	CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static struct handle received(void) {
	struct handle h;
	CHECK(read(STDIN_FILENO, &h, sizeof h) == sizeof h);
	return h;
}

WITH_FIXTURE(memory_and_an_event_across_processes) {
	int *memory;
	void *of_memory, *of_event;
	size_t memory_size, event_size;
	ur_event_handle_t ready = new_event(UR_EXP_EVENT_FLAG_IPC_EXP);
	OK(urUSMDeviceAlloc(context, device, NULL, NULL, 2 * BYTES, (void **)&memory));
	OK(urIPCGetMemHandleExp(context, memory + N, &of_memory, &memory_size));
	OK(urIPCGetEventHandleExp(ready, &of_event, &event_size));
	OK(urEnqueueUSMFill(queue, memory, sizeof(int), &(int){30}, 2 * BYTES, NOW));
	OK(urEnqueueEventsWaitWithBarrierExt(queue, NULL, 0, NULL, &ready));
	run_importer("importer_of_memory", (struct handle[]){copy_of(of_memory, memory_size), copy_of(of_event, event_size)}, 2);
	CHECK(last_of(memory) == 30 && last_of(memory + N) == 42);

	FAILS(INVALID_MEM_OBJECT, urIPCGetMemHandleExp(context, shared, &of_memory, &memory_size));
	FAILS(INVALID_MEM_OBJECT, urIPCCloseMemHandleExp(context, memory));
	OK(urIPCPutMemHandleExp(context, of_memory));
	FAILS(INVALID_VALUE, urIPCPutMemHandleExp(context, of_memory));
	OK(urEventRelease(ready)); // its handle is left for the context to release
	OK(urUSMFree(context, memory));
}

WITH_FIXTURE(importer_of_memory) {
	struct handle of_memory = received(), of_event = received();
	void *memory, *again;
	ur_event_handle_t ready;
	FAILS(INVALID_VALUE, urIPCOpenMemHandleExp(context, device, of_event.bytes, of_event.size, &memory));
	OK(urIPCOpenMemHandleExp(context, device, of_memory.bytes, of_memory.size, &memory));
	OK(urIPCOpenMemHandleExp(context, device, of_memory.bytes, of_memory.size, &again));
	OK(urIPCCloseMemHandleExp(context, again));
	OK(urIPCOpenEventHandleExp(context, of_event.bytes, of_event.size, &ready));
	OK(urEnqueueKernelLaunchWithArgsExp(queue, kernel, 1, NULL, items, NULL, LIST(POINTER(0, memory), NUMBER(1, 12)), NULL, 1, &ready, NULL));
	CHECK(last_of(memory) == 42);
	OK(urEventRelease(ready));
	OK(urIPCCloseMemHandleExp(context, memory));
	FAILS(INVALID_MEM_OBJECT, urIPCCloseMemHandleExp(context, memory));
}

static void *map(ur_physical_mem_handle_t physical) {
	void *start;
	OK(urVirtualMemReserve(context, NULL, unit, &start));
	OK(urVirtualMemMap(context, start, unit, physical, 0, UR_VIRTUAL_MEM_ACCESS_FLAG_READ_WRITE));
	return start;
}

static void unmap(void *start) {
	OK(urVirtualMemUnmap(context, start, unit));
	OK(urVirtualMemFree(context, start, unit));
}

WITH_FIXTURE(physical_memory_across_processes) {
	ur_physical_mem_handle_t physical, opened;
	void *bytes;
	size_t size;
	FAILS(INVALID_ARGUMENT, urIPCGetPhysMemHandleExp(context, physical_mem, &bytes, &size));
	OK(urPhysicalMemCreate(context, device, unit, &(ur_physical_mem_properties_t){.flags = UR_PHYSICAL_MEM_FLAG_ENABLE_IPC}, &physical));
	OK(urIPCGetPhysMemHandleExp(context, physical, &bytes, &size));
	struct handle h = copy_of(bytes, size), altered = h;
	void *memory = map(physical);
	OK(urEnqueueUSMFill(queue, memory, sizeof(int), &(int){30}, BYTES, NOW));
	OK(urQueueFinish(queue));
	altered.bytes[size - 1] ^= 1;
	FAILS(INVALID_VALUE, urIPCOpenPhysMemHandleExp(context, device, altered.bytes, size, &opened));
	run_importer("importer_of_physical_memory", &h, 1);
	CHECK(last_of(memory) == 42);
	OK(urIPCPutPhysMemHandleExp(context, bytes));
	FAILS(INVALID_VALUE, urIPCOpenPhysMemHandleExp(context, device, h.bytes, size, &opened));
	unmap(memory);
	OK(urPhysicalMemRelease(physical));
}

WITH_FIXTURE(importer_of_physical_memory) {
	struct handle h = received();
	ur_physical_mem_handle_t physical;
	OK(urIPCOpenPhysMemHandleExp(context, device, h.bytes, h.size, &physical));
	void *memory = map(physical);
	OK(run(kernel, LIST(POINTER(0, memory), NUMBER(1, 12)), NULL));
	CHECK(last_of(memory) == 42);
	unmap(memory);
	OK(urIPCClosePhysMemHandleExp(context, physical));
}
