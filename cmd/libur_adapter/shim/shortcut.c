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
		lane = queue->lanes[queue->turn % LENGTH(queue->lanes)];
	else if (!queue->single) // a chain goes on where it has ended, and Go spreads its branches
		for (size_t i = 1; lane != NULL && lane->tip != after[0]; i++)
			lane = i < LENGTH(queue->lanes) ? queue->lanes[i] : NULL;
	for (uint32_t i = 0; i < count; i++)
		if (after[i]->lane != lane)
			return NULL;
	return lane == NULL || lane->stream == 0 || urgo_alive(lane->unmarked, URGO_EVENT) ? NULL : lane;
}

// A submission is one command on its way to the driver.
struct submission {
	struct urgo_queue *queue;
	struct urgo_lane *lane; // NULL if the command must go through Go
	bool takes_turn;
	ur_event_handle_t event, *event_out;
};

static struct submission begin(ur_queue_handle_t handle, uint32_t wait_count, const ur_event_handle_t *wait_list, ur_event_handle_t *event_out) {
	struct urgo_queue *queue = handle->queue;
	return (struct submission){queue, pick_lane(queue, wait_list, wait_count), wait_count == 0 && !queue->single, NULL, event_out};
}

// take_event comes just before the driver's call, and reports whether the command has the event that it needs.
static bool take_event(struct submission *s) { return s->event_out == NULL || (s->event = take_spare(s->lane)) != NULL; }

// conclude follows the driver's call, and reports whether that has succeeded.
static bool conclude(struct submission *s, ur_command_t command, int failure) {
	struct urgo_lane *lane = s->lane;
	ur_event_handle_t event = s->event;
	if (failure != 0) {
		if (event != NULL)
			urgo_bury(event);
		return false;
	}
	if (s->takes_turn) // only now, since Go takes the same turn for a command that is left to it
		atomic_store_explicit(&s->queue->turn, s->queue->turn + 1, memory_order_relaxed);
	atomic_store_explicit(&lane->tip, event, memory_order_release);
	atomic_store_explicit(&lane->touched, true, memory_order_release);
	if (event != NULL) {
		event->command = command;
		atomic_store_explicit(&event->references, 1, memory_order_relaxed);
		if (((record_function *)lane->record)(event->native, lane->stream) != 0)
			urgo_call(URGO_MARK_ANEW, "recording an event", (uintptr_t[]){(uintptr_t)event});
		*s->event_out = event;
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
static bool point(void **values, const struct urgo_argument *arguments, size_t count, struct urgo_plan *plan) {
	size_t locals = 0;
	for (size_t i = 0; i < count; i++) {
		const struct urgo_argument *a = &arguments[i];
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

// launch takes one argument for each of the kernel's parameters.
static inline bool launch(struct submission *s, struct urgo_signature *signature, const struct urgo_argument *arguments, uint32_t axes,
                          const size_t *offset, const size_t *global, const size_t *group) {
	static const size_t origin[3];
	if (s->lane == NULL || axes > LENGTH(origin) || (offset != NULL && memcmp(offset, origin, axes * sizeof *offset) != 0) ||
	    !try_lock(&signature->locked))
		return false;
	void *values[signature->count + 1];
	struct urgo_plan *p = signature->plans, *end = p + signature->plan_count;
	while (p != end && !(has_range(p, s->queue, axes, global, group) && point(values, arguments, signature->count, p)))
		p++;
	bool launched = p != end && take_event(s) &&
	                conclude(s, UR_COMMAND_KERNEL_LAUNCH,
	                         ((launch_function *)s->lane->launch)(p->kernel, p->groups[0], p->groups[1], p->groups[2], p->group[0], p->group[1],
	                                                              p->group[2], p->local_memory, s->lane->stream, values, NULL));
	unlock(&signature->locked);
	return launched;
}

bool shim_urEnqueueKernelLaunch(ur_queue_handle_t queue, ur_kernel_handle_t kernel, uint32_t axes, const size_t *offset, const size_t *global,
                                const size_t *group, uint32_t property_count, const ur_kernel_launch_property_t *properties,
                                uint32_t wait_count, const ur_event_handle_t *wait_list, ur_event_handle_t *event_out) {
	struct submission s = begin(queue, wait_count, wait_list, event_out);
	return property_count == 0 && launch(&s, kernel->signature, kernel->signature->arguments, axes, offset, global, group);
}

// lay_over puts an entry of a launch's own array in the place of the kernel's argument, if it fits
// exactly. It is the usual cases of gather in later.go.
static bool lay_over(struct urgo_argument *a, const ur_exp_kernel_arg_properties_t *given) {
	const uint64_t *word = given->value.words;
	switch (given->type) {
	case UR_EXP_KERNEL_ARG_TYPE_VALUE:
		a->kind = URGO_VALUE, a->value = (uint8_t *)*word;
		return a->value != NULL && given->size == a->size;
	case UR_EXP_KERNEL_ARG_TYPE_POINTER:
		a->kind = URGO_VALUE, a->value = (uint8_t *)word;
		return a->size == sizeof *word;
	case UR_EXP_KERNEL_ARG_TYPE_MEM_OBJ:
		a->kind = URGO_BUFFER, a->buffer = (ur_mem_handle_t)*word;
		return a->size == sizeof *word;
	case UR_EXP_KERNEL_ARG_TYPE_LOCAL:
		a->kind = URGO_LOCAL, a->local_size = given->size;
		return a->size <= sizeof *word;
	}
	return false;
}

bool shim_urEnqueueKernelLaunchWithArgsExp(ur_queue_handle_t queue, ur_kernel_handle_t kernel, uint32_t axes, const size_t *offset,
                                           const size_t *global, const size_t *group, uint32_t given_count,
                                           const ur_exp_kernel_arg_properties_t *given, uint32_t property_count,
                                           const ur_kernel_launch_property_t *properties, uint32_t wait_count,
                                           const ur_event_handle_t *wait_list, ur_event_handle_t *event_out) {
	struct urgo_signature *signature = kernel->signature;
	struct urgo_argument arguments[64]; // more could overrun a small stack
	struct submission s = begin(queue, wait_count, wait_list, event_out);
	if (s.lane == NULL || property_count > 0 || signature->count > LENGTH(arguments))
		return false;
	for (size_t i = 0; i < signature->count; i++)
		arguments[i] = signature->arguments[i];
	for (uint32_t i = 0; i < given_count; i++)
		if (given[i].index >= signature->count || !lay_over(&arguments[given[i].index], &given[i]))
			return false;
	return launch(&s, signature, arguments, axes, offset, global, group);
}

static bool asks_nothing(const ur_kernel_launch_ext_properties_t *chain) { return chain == NULL || (chain->flags == 0 && chain->pNext == NULL); }

bool shim_urEnqueueKernelLaunch_Chained(ur_queue_handle_t queue, ur_kernel_handle_t kernel, uint32_t axes, const size_t *offset,
                                        const size_t *global, const size_t *group, const ur_kernel_launch_ext_properties_t *chain,
                                        uint32_t wait_count, const ur_event_handle_t *wait_list, ur_event_handle_t *event_out) {
	return asks_nothing(chain) && shim_urEnqueueKernelLaunch(queue, kernel, axes, offset, global, group, 0, NULL, wait_count, wait_list, event_out);
}

bool shim_urEnqueueKernelLaunchWithArgsExp_Chained(ur_queue_handle_t queue, ur_kernel_handle_t kernel, uint32_t axes, const size_t *offset,
                                                   const size_t *global, const size_t *group, uint32_t given_count,
                                                   const ur_exp_kernel_arg_properties_t *given, const ur_kernel_launch_ext_properties_t *chain,
                                                   uint32_t wait_count, const ur_event_handle_t *wait_list, ur_event_handle_t *event_out) {
	return asks_nothing(chain) && shim_urEnqueueKernelLaunchWithArgsExp(queue, kernel, axes, offset, global, group, given_count, given, 0, NULL,
	                                                                    wait_count, wait_list, event_out);
}

// extent_kind is that of the queue's extent which holds some bytes.
static enum urgo_extent_kind extent_kind(const struct urgo_queue *queue, uintptr_t addr, size_t size) {
	for (const struct urgo_extent *e = queue->extents; e < queue->extents + LENGTH(queue->extents); e++)
		if (size <= e->size && addr - e->start <= e->size - size)
			return e->kind;
	return URGO_NO_EXTENT;
}

static bool may_copy(struct urgo_queue *queue, uintptr_t dst, uintptr_t src, size_t size) {
	if (dst - src < size || src - dst < size || !try_lock(&queue->locked))
		return false;
	bool current = queue->frees == queue->context->native;
	enum urgo_extent_kind to = extent_kind(queue, dst, size), from = extent_kind(queue, src, size);
	unlock(&queue->locked);
	// The driver would make the caller wait for a copy within the host, or to pageable memory.
	return current && (to == URGO_ON_DEVICE ? from != URGO_NO_EXTENT : to == URGO_PINNED && from == URGO_ON_DEVICE);
}

bool shim_urEnqueueUSMMemcpy(ur_queue_handle_t queue, bool blocking, void *dst, const void *src, size_t size, uint32_t wait_count,
                             const ur_event_handle_t *wait_list, ur_event_handle_t *event_out) {
	if (blocking || !may_copy(queue->queue, (uintptr_t)dst, (uintptr_t)src, size))
		return false;
	struct submission s = begin(queue, wait_count, wait_list, event_out);
	return s.lane != NULL && take_event(&s) && conclude(&s, UR_COMMAND_USM_MEMCPY, ((copy_function *)s.lane->copy)(dst, src, size, s.lane->stream));
}
