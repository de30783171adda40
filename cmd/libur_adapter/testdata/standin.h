// For programs that run on the stand-in for CUDA. KERNELS holds the PTX of the kernels that it can run.

#pragma once

#include "fixture.h"

#include <dlfcn.h>

#define SYMBOL(type, name) ((type(*)())dlsym(dlopen(getenv("URGO_CUDA_LIBRARY"), RTLD_NOW), #name))
#define DRIVER(name, ...) CHECK(SYMBOL(int, name)(__VA_ARGS__) == 0)

// kernel_in builds one of those kernels for all the devices of a context.
static inline ur_kernel_handle_t kernel_in(ur_context_handle_t home, const char *name) {
	const uint8_t *text = (const uint8_t *)getenv("KERNELS");
	size_t size = strlen((const char *)text);
	ur_program_handle_t built;
	ur_kernel_handle_t made;
	OK(urProgramCreateWithBinary(home, INFO(uint32_t, urContextGetInfo, home, UR_CONTEXT_INFO_NUM_DEVICES), devices, (size_t[]){size, size},
	                             (const uint8_t *[]){text, text}, NULL, &built));
	OK(urProgramBuild(home, built, NULL));
	OK(urKernelCreate(built, name, &made));
	OK(urProgramRelease(built));
	return made;
}

// by_shortcut waits for an event and releases it. Go would never hand a released handle out again so
// soon, so that tells who has submitted the command.
static inline bool by_shortcut(ur_event_handle_t done) {
	static ur_event_handle_t released[128];
	static int count;
	bool same = false;
	for (int i = 0; i < count; i++)
		same |= released[i] == done;
	OK(urEventWait(1, &done));
	OK(urEventRelease(released[count++] = done));
	FAILS(INVALID_EVENT, urEventRetain(done));
	return same;
}

// A launch as the driver saw it. The arguments are those of the kernel "nop".
struct seen_launch {
	struct { unsigned groups[3], group[3], local; } shape;
	struct { uint64_t first; int second, third; } got;
};

static inline struct seen_launch last_launch(void) {
	char name[4096];
	struct seen_launch seen;
	SYMBOL(size_t, standin_last_launch)(name, &seen.shape, &seen.got);
	return seen;
}
