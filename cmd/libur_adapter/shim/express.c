// Repeats a launch that Go has checked, without entering Go. The way through Go costs
// a third of a launch. Whatever is unusual, a failure included, goes there after all.

#include "shim.h"

static bool matches(const struct urgo_plan *plan, const struct urgo_queue *queue, uint32_t axes, const size_t *offset,
                    const size_t *global, const size_t *group) {
	if (plan->context != queue->context || plan->device != queue->device || plan->axes != axes || plan->grouped != (group != NULL))
		return false;
	for (uint32_t axis = 0; axis < axes; axis++)
		if (global[axis] != plan->global[axis] || (group != NULL && group[axis] != plan->group[axis]) || (offset != NULL && offset[axis] != 0))
			return false;
	return true;
}

static bool has_only_values(const struct urgo_signature *signature) {
	for (size_t i = 0; i < signature->count; i++)
		if (signature->arguments[i].kind != URGO_VALUE)
			return false;
	return true;
}

static struct urgo_lane *pick_lane(struct urgo_queue *queue) {
	return queue->lanes[queue->single ? 0 : queue->turn++ % URGO_LANES];
}

// launch gives the command a recycled event, if it is to have one.
static bool launch(const struct urgo_plan *p, void **values, struct urgo_lane *lane, ur_event_handle_t event) {
	if (p->launch(p->function, p->groups[0], p->groups[1], p->groups[2], p->group[0], p->group[1], p->group[2], 0, lane->stream, values, NULL) != 0)
		return false;
	uint64_t ticket = ++lane->submitted;
	if (event != NULL) {
		event->ticket = ticket;
		event->command = UR_COMMAND_KERNEL_LAUNCH;
		atomic_store_explicit(&event->references, 1, memory_order_relaxed);
		// If another thread's event has the place, and this fails, a wait tries again.
		if (!atomic_compare_exchange_strong(&lane->unrecorded, &(ur_event_handle_t){NULL}, event))
			urgo_call(URGO_RECORD, "urEnqueueKernelLaunch", (uintptr_t[]){(uintptr_t)event});
	}
	return true;
}

bool shim_urEnqueueKernelLaunch(ur_queue_handle_t queue, ur_kernel_handle_t kernel, uint32_t axes, const size_t *offset,
                                const size_t *global, const size_t *group, uint32_t property_count,
                                const ur_kernel_launch_property_t *properties, uint32_t wait_count,
                                const ur_event_handle_t *wait_list, ur_event_handle_t *event_out) {
	struct urgo_signature *signature = kernel->signature;
	if (urgo_forked || !queue->queue->express || property_count > 0 || wait_count > 0 || !has_only_values(signature))
		return false;
	const struct urgo_plan *plan = signature->plans, *end = plan + signature->plan_count;
	while (plan < end && !matches(plan, queue->queue, axes, offset, global, group))
		plan++;
	struct urgo_lane *lane = pick_lane(queue->queue);
	if (plan == end || lane->unrecorded != NULL)
		return false;
	if (event_out == NULL)
		return launch(plan, signature->values, lane, NULL);

	ur_event_handle_t event = atomic_exchange(&lane->spare, NULL);
	if (event == NULL)
		return false;
	if (!launch(plan, signature->values, lane, event)) {
		urgo_bury(event);
		return false;
	}
	*event_out = event;
	return true;
}

// An event that dies unrecorded holds nothing, and so the next launch on its lane can have it.
ur_event_handle_t urgo_recycle(ur_event_handle_t event) {
	struct urgo_lane *lane = event->lane;
	if (lane->stream != NULL && atomic_compare_exchange_strong(&lane->unrecorded, &(ur_event_handle_t){event}, NULL))
		return atomic_exchange(&lane->spare, event);
	return event;
}
