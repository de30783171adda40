// The shortcut repeats launches and copies that Go has checked, without entering Go. The overview is in
// internal/adapter/shortcut.go. Whatever does not fit, a failure included, is left to Go.

#include "shim.h"

#include <string.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))

// The driver's functions, as ur.NativeCalls describes them.
typedef int launch_function(uintptr_t kernel, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t local_memory,
                            uintptr_t stream, void **values, void **extra);
typedef int copy_function(void *dst, const void *src, size_t size, uintptr_t stream);
typedef int record_function(uintptr_t event, uintptr_t stream);

static bool try_lock(_Atomic uint32_t *locked) { return !atomic_exchange_explicit(locked, true, memory_order_acquire); }
static void unlock(_Atomic uint32_t *locked) { atomic_store_explicit(locked, false, memory_order_release); }

bool urgo_keep_spare(ur_event_handle_t event) {
	for (size_t i = 0; event->native != 0 && i < LENGTH(event->lane->spares); i++)
		if (event->lane->spares[i] == NULL && atomic_compare_exchange_strong(&event->lane->spares[i], &(ur_event_handle_t){NULL}, event))
			return true;
	return false;
}

static ur_event_handle_t take_spare(struct urgo_lane *lane) {
	ur_event_handle_t event = NULL;
	for (size_t i = 0; i < LENGTH(lane->spares) && event == NULL; i++)
		if (lane->spares[i] != NULL)
			event = atomic_exchange(&lane->spares[i], NULL);
	return event;
}

// pick_lane returns an open lane in which a command comes after the events with no wait, if there is one.
static struct urgo_lane *pick_lane(struct urgo_queue *queue, const ur_event_handle_t *after, uint32_t count) {
	struct urgo_lane *lane = queue->lanes[0];
	if (urgo_forked || lane->stream == 0)
		return NULL;
	if (!queue->single && count == 0)
		lane = queue->lanes[queue->turn++ % LENGTH(queue->lanes)];
	else if (!queue->single) // a chain goes on where it has ended, and Go spreads its branches
		for (size_t i = 1; lane != NULL && lane->tip != after[0]; i++)
			lane = i < LENGTH(queue->lanes) ? queue->lanes[i] : NULL;
	for (uint32_t i = 0; i < count; i++)
		if (after[i]->lane != lane)
			return NULL;
	return lane == NULL || lane->stream == 0 || urgo_alive(lane->unmarked, URGO_EVENT) ? NULL : lane;
}

// conclude follows the driver's call for a command, and reports whether that has succeeded.
static bool conclude(int failure, struct urgo_lane *lane, ur_command_t command, ur_event_handle_t event, ur_event_handle_t *event_out) {
	if (failure != 0) {
		if (event != NULL)
			urgo_bury(event);
		return false;
	}
	atomic_store_explicit(&lane->tip, event, memory_order_release);
	atomic_store_explicit(&lane->touched, true, memory_order_release);
	if (event != NULL) {
		event->command = command;
		atomic_store_explicit(&event->references, 1, memory_order_relaxed);
		if (((record_function *)lane->record)(event->native, lane->stream) != 0)
			urgo_call(URGO_MARK_ANEW, "recording an event", (uintptr_t[]){(uintptr_t)event});
		*event_out = event;
	}
	return true;
}

static bool has_range(const struct urgo_plan *plan, const struct urgo_queue *queue, uint32_t axes, const size_t *global, const size_t *group) {
	if (plan->context != queue->context || plan->device != queue->device || plan->axes != axes || plan->grouped != (group != NULL))
		return false;
	for (uint32_t axis = 0; axis < axes; axis++)
		if (global[axis] != plan->global[axis] || (group != NULL && group[axis] != plan->group[axis]))
			return false;
	return true;
}

// point lists the addresses of the arguments' values, if the arguments are of the sort that the plan was made for.
static bool point(void **values, const struct urgo_signature *signature, struct urgo_plan *plan) {
	size_t locals = 0;
	for (size_t i = 0; i < signature->count; i++) {
		const struct urgo_argument *a = &signature->arguments[i];
		if (a->kind == URGO_VALUE)
			values[i] = a->value;
		else if (a->kind == URGO_LOCAL && locals < plan->locals && a->local_size == plan->local_sizes[locals])
			values[i] = &plan->local_offsets[locals++];
		else if (a->kind == URGO_BUFFER && urgo_alive(a->buffer, URGO_MEM) && a->buffer->native != 0 && a->buffer->context == plan->context)
			values[i] = (void *)&a->buffer->native;
		else
			return false;
	}
	return locals == plan->locals;
}

static bool launch(const struct urgo_plan *p, void **values, struct urgo_lane *lane, ur_event_handle_t *event_out) {
	ur_event_handle_t event = NULL;
	if (event_out != NULL && (event = take_spare(lane)) == NULL)
		return false;
	int failure = ((launch_function *)lane->launch)(p->kernel, p->groups[0], p->groups[1], p->groups[2], p->group[0], p->group[1], p->group[2],
	                                                p->local_memory, lane->stream, values, NULL);
	return conclude(failure, lane, UR_COMMAND_KERNEL_LAUNCH, event, event_out);
}

bool shim_urEnqueueKernelLaunch(ur_queue_handle_t queue, ur_kernel_handle_t kernel, uint32_t axes, const size_t *offset, const size_t *global,
                                const size_t *group, uint32_t property_count, const ur_kernel_launch_property_t *properties,
                                uint32_t wait_count, const ur_event_handle_t *wait_list, ur_event_handle_t *event_out) {
	static const size_t origin[3];
	if (property_count > 0 || axes > LENGTH(origin) || (offset != NULL && memcmp(offset, origin, axes * sizeof *offset) != 0))
		return false;
	struct urgo_lane *lane = pick_lane(queue->queue, wait_list, wait_count);
	struct urgo_signature *signature = kernel->signature;
	if (lane == NULL || !try_lock(&signature->locked))
		return false;
	void *values[signature->count + 1];
	struct urgo_plan *plan = signature->plans, *end = plan + signature->plan_count;
	while (plan != end && !(has_range(plan, queue->queue, axes, global, group) && point(values, signature, plan)))
		plan++;
	bool launched = plan != end && launch(plan, values, lane, event_out);
	unlock(&signature->locked);
	return launched;
}

static uint32_t extent_kind(const struct urgo_queue *queue, uintptr_t addr, size_t size) {
	for (size_t i = 0; i < LENGTH(queue->extent_starts); i++)
		if (size <= queue->extent_sizes[i] && addr - queue->extent_starts[i] <= queue->extent_sizes[i] - size)
			return queue->extent_kinds[i];
	return URGO_NO_EXTENT;
}

static bool may_copy(struct urgo_queue *queue, uintptr_t dst, uintptr_t src, size_t size) {
	if (dst - src < size || src - dst < size || !try_lock(&queue->locked))
		return false;
	bool current = queue->frees == queue->context->native;
	uint32_t to = extent_kind(queue, dst, size), from = extent_kind(queue, src, size);
	unlock(&queue->locked);
	// The driver would make the caller wait for a copy within the host, or to pageable memory.
	return current && (to == URGO_ON_DEVICE ? from != URGO_NO_EXTENT : to == URGO_PINNED && from == URGO_ON_DEVICE);
}

bool shim_urEnqueueUSMMemcpy(ur_queue_handle_t queue, bool blocking, void *dst, const void *src, size_t size, uint32_t wait_count,
                             const ur_event_handle_t *wait_list, ur_event_handle_t *event_out) {
	if (blocking || !may_copy(queue->queue, (uintptr_t)dst, (uintptr_t)src, size))
		return false;
	struct urgo_lane *lane = pick_lane(queue->queue, wait_list, wait_count);
	ur_event_handle_t event = NULL;
	if (lane == NULL || (event_out != NULL && (event = take_spare(lane)) == NULL))
		return false;
	return conclude(((copy_function *)lane->copy)(dst, src, size, lane->stream), lane, UR_COMMAND_USM_MEMCPY, event, event_out);
}
