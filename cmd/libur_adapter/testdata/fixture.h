// One live object of each kind, made through the real loader.

#pragma once

#define _GNU_SOURCE
#include <stdbool.h>
#include <ur_api.h>

#include "cases.h"

#define EXPECT(result, ...)                                                                             \
	do {                                                                                                \
		ur_result_t got = (__VA_ARGS__);                                                                \
		if (got != (result)) {                                                                          \
			fprintf(stderr, "%s:%d: %s gives %d, not %s\n", __FILE__, __LINE__, #__VA_ARGS__, got, #result); \
			_Exit(1);                                                                                   \
		}                                                                                               \
	} while (0)
#define OK(...) EXPECT(UR_RESULT_SUCCESS, __VA_ARGS__)
#define FAILS(error, ...) EXPECT(UR_RESULT_ERROR_##error, __VA_ARGS__)

// INFO(type, function, handles..., property) is the answer to a query.
#define INFO(type, function, ...) ({ type answer; OK(function(__VA_ARGS__, sizeof answer, &answer, NULL)); answer; })

#define NOW 0, NULL, NULL                      // no events to wait for, and none wanted
#define NEXT 0, NULL, 0, NULL, NULL, NULL, NULL // the same for a command buffer

#define KERNEL(name, operation)                                                                       \
	".visible .entry " name "(.param .u64 x, .param .u32 v) {\n"                                      \
	".reg .b32 %r<6>; .reg .b64 %d<3>;\n"                                                             \
	"ld.param.u64 %d0, [x]; ld.param.u32 %r0, [v]; mov.u32 %r1, %tid.x; mov.u32 %r2, %ctaid.x;\n"     \
	"mov.u32 %r3, %ntid.x; mad.lo.u32 %r4, %r2, %r3, %r1; mul.wide.u32 %d1, %r4, 4; add.u64 %d2, %d0, %d1;\n" \
	"ld.u32 %r5, [%d2]; " operation ".u32 %r5, %r5, %r0; st.u32 [%d2], %r5; ret; }\n"
#define PTX_HEAD ".version 7.0\n.target sm_70\n.address_size 64\n"

static const char ptx[] = PTX_HEAD ".visible .global .align 4 .u32 pair[2] = {5, 6};\n" KERNEL("add", "add") KERNEL("multiply", "mul.lo");

enum { N = 64, BYTES = N * sizeof(int) };
static const size_t items[3] = {N, 1, 1}, origin[3];

static ur_adapter_handle_t adapter;
static ur_platform_handle_t platform;
static ur_device_handle_t devices[4], device;
static ur_context_handle_t context; // of the first two devices
static ur_queue_handle_t queue;
static ur_event_handle_t event;
static ur_program_handle_t program;
static ur_kernel_handle_t kernel;
static ur_mem_handle_t mem;
static ur_usm_pool_handle_t usm_pool;
static ur_physical_mem_handle_t physical_mem;
static ur_exp_command_buffer_handle_t exp_command_buffer;
static ur_exp_command_buffer_command_handle_t exp_command_buffer_command;
static int *shared;
static size_t unit;

static inline ur_program_handle_t new_program(const char *text, const ur_program_properties_t *properties) {
	ur_program_handle_t made;
	OK(urProgramCreateWithBinary(context, 2, devices, (size_t[]){strlen(text), strlen(text)},
	                             (const uint8_t *[]){(const uint8_t *)text, (const uint8_t *)text}, properties, &made));
	return made;
}

static inline ur_queue_handle_t new_queue(ur_device_handle_t on, ur_queue_flags_t flags) {
	ur_queue_handle_t made;
	OK(urQueueCreate(context, on, &(ur_queue_properties_t){UR_STRUCTURE_TYPE_QUEUE_PROPERTIES, NULL, flags}, &made));
	return made;
}

static inline ur_exp_command_buffer_handle_t new_command_buffer(bool updatable) {
	ur_exp_command_buffer_handle_t made;
	OK(urCommandBufferCreateExp(context, device, &(ur_exp_command_buffer_desc_t){.isUpdatable = updatable}, &made));
	return made;
}

static inline ur_result_t launch(ur_queue_handle_t on, ur_kernel_handle_t what, const size_t *group, ur_event_handle_t *done) {
	return urEnqueueKernelLaunch(on, what, 1, NULL, items, group, 0, NULL, 0, NULL, done);
}

static inline void set_up(void) {
	OK(urLoaderInit(0, NULL));
	ur_adapter_handle_t all[8];
	uint32_t count, platforms = 0;
	OK(urAdapterGet(0, NULL, &count));
	OK(urAdapterGet(count, all, NULL));
	for (uint32_t i = 0; i < count; i++)
		if (INFO(ur_backend_t, urAdapterGetInfo, all[i], UR_ADAPTER_INFO_BACKEND) == UR_BACKEND_CUDA)
			OK(urPlatformGet(adapter = all[i], 1, &platform, &platforms));
		else
			OK(urAdapterRelease(all[i]));
	CHECK(platforms == 1);
	OK(urDeviceGet(platform, UR_DEVICE_TYPE_ALL, 4, devices, &count));
	CHECK(count == 4);
	device = devices[0];
	OK(urContextCreate(2, devices, NULL, &context));
	queue = new_queue(device, UR_QUEUE_FLAG_PROFILING_ENABLE);
	OK(urEnqueueEventsWait(queue, 0, NULL, &event));
	program = new_program(ptx, NULL);
	OK(urProgramBuild(context, program, "-O2"));
	OK(urKernelCreate(program, "add", &kernel));
	OK(urMemBufferCreate(context, UR_MEM_FLAG_READ_WRITE, BYTES, NULL, &mem));
	OK(urUSMPoolCreateExp(context, device, &(ur_usm_pool_desc_t){0}, &usm_pool));
	OK(urUSMSharedAlloc(context, device, NULL, NULL, BYTES, (void **)&shared));
	memset(shared, 0, BYTES);
	OK(urKernelSetArgPointer(kernel, 0, NULL, shared));
	OK(urKernelSetArgValue(kernel, 1, sizeof(int), NULL, &(int){3}));
	unit = INFO(size_t, urVirtualMemGranularityGetInfo, context, device, 1, UR_VIRTUAL_MEM_GRANULARITY_INFO_MINIMUM);
	OK(urPhysicalMemCreate(context, device, 2 * unit, NULL, &physical_mem));
	exp_command_buffer = new_command_buffer(true);
	OK(urCommandBufferAppendKernelLaunchExp(exp_command_buffer, kernel, 1, origin, items, NULL, 0, NULL, 0, NULL, 0, NULL, NULL, NULL,
	                                        &exp_command_buffer_command));
}

// tear_down also checks that the case has released whatever holds the context.
static inline void tear_down(void) {
	OK(urCommandBufferReleaseExp(exp_command_buffer));
	OK(urPhysicalMemRelease(physical_mem));
	OK(urUSMFree(context, shared));
	OK(urUSMPoolDestroyExp(context, device, usm_pool));
	OK(urMemRelease(mem));
	OK(urProgramRelease(program));
	OK(urKernelRelease(kernel));
	OK(urQueueRelease(queue));
	OK(urEventRelease(event));
	CHECK(INFO(uint32_t, urContextGetInfo, context, UR_CONTEXT_INFO_REFERENCE_COUNT) == 1);
	OK(urContextRelease(context));
	OK(urAdapterRelease(adapter));
	OK(urLoaderTearDown());
}

// WITH_FIXTURE is a case between set_up and tear_down.
#define WITH_FIXTURE(id)        \
	static void id##_body(void); \
	CASE(id) {                  \
		set_up();               \
		id##_body();            \
		tear_down();            \
	}                           \
	static void id##_body(void)
