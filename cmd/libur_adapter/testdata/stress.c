// Threads share some queues on the stand-in for CUDA, so that the shortcut and Go take turns in every
// lane. Each thread moves one number about and adds to it, with a random chain of commands. A command
// that runs too early, or a wait that ends too early, loses a part of the number.
// SEED and STEPS choose another run.

#include "standin.h"

#include <pthread.h>
#include <sched.h>

enum { THREADS = 4, SHARED_QUEUES = 4, PLACES = 4, IN_BUFFER = PLACES };

static ur_context_handle_t home;
static ur_queue_handle_t queues[SHARED_QUEUES];

struct chain {
	unsigned random;
	ur_kernel_handle_t count;
	ur_exp_command_buffer_handle_t graph; // adds 1 in the first place
	ur_event_handle_t graph_event;
	int *places[PLACES], *result;
	int source; // pageable
	ur_mem_handle_t buffer;
	int at, want; // where the number is, and what it should be

	ur_queue_handle_t queue; // of the latest command
	ur_event_handle_t last;  // its event, or NULL if it has none or has been waited for
	bool pending;            // it has no event, so the chain must stay in its in-order queue
	ur_event_handle_t next;
};

static unsigned pick(struct chain *c, unsigned choices) { return rand_r(&c->random) / 16 % choices; }
static bool is_ordered(ur_queue_handle_t q) { return q == queues[0] || q == queues[1]; }

static int setting(const char *name, int usual) { return getenv(name) != NULL ? atoi(getenv(name)) : usual; }

// The last three arguments of a command in the chain, with or without a choice about its event.
#define AFTER(c) (c)->last != NULL, (c)->last != NULL ? &(c)->last : NULL
#define LINKED(c) AFTER(c), &(c)->next
#define MAYBE_LINKED(c) AFTER(c), is_ordered((c)->queue) && pick(c, 2) ? NULL : &(c)->next

// submitted follows each command.
static void submitted(struct chain *c) {
	if (c->last != NULL)
		OK(urEventRelease(c->last));
	c->last = c->next, c->pending = c->next == NULL, c->next = NULL;
}

static void add(struct chain *c) {
	size_t size = 1 + pick(c, 3);
	OK(c->at == IN_BUFFER ? urKernelSetArgMemObj(c->count, 0, NULL, c->buffer) : urKernelSetArgPointer(c->count, 0, NULL, c->places[c->at]));
	OK(urEnqueueKernelLaunch(c->queue, c->count, 1, NULL, &size, NULL, 0, NULL, MAYBE_LINKED(c)));
	submitted(c);
	c->want += size;
}

static void copy_out(struct chain *c, int *to) {
	if (c->at == IN_BUFFER)
		OK(urEnqueueMemBufferRead(c->queue, c->buffer, false, 0, sizeof(int), to, MAYBE_LINKED(c)));
	else
		OK(urEnqueueUSMMemcpy(c->queue, false, to, c->places[c->at], sizeof(int), MAYBE_LINKED(c)));
	submitted(c);
}

static void move(struct chain *c, int to) {
	if (to == c->at)
		return;
	if (to == IN_BUFFER) {
		OK(urEnqueueMemBufferWrite(c->queue, c->buffer, false, 0, sizeof(int), c->places[c->at], MAYBE_LINKED(c)));
		submitted(c);
	} else {
		copy_out(c, c->places[to]);
	}
	c->at = to;
}

// start_over gives the chain a new number, from memory that changes as soon as the call has returned.
static void start_over(struct chain *c) {
	c->at = pick(c, PLACES);
	c->want = c->source = pick(c, 1000);
	OK(urEnqueueUSMMemcpy(c->queue, false, c->places[c->at], &c->source, sizeof(int), MAYBE_LINKED(c)));
	c->source = -1;
	submitted(c);
}

static void note_end(ur_event_handle_t e, ur_execution_info_t status, void *ended) { *(_Atomic bool *)ended = true; }

static void await(struct chain *c) {
	_Atomic bool ended = false;
	switch (c->last == NULL ? 0 : pick(c, 5)) {
	case 0:
		OK(urQueueFinish(c->queue));
		break;
	case 1:
		while (INFO(int, urEventGetInfo, c->last, UR_EVENT_INFO_COMMAND_EXECUTION_STATUS) != UR_EVENT_STATUS_COMPLETE)
			sched_yield();
		break;
	case 2:
		OK(urEventSetCallback(c->last, UR_EXECUTION_INFO_COMPLETE, note_end, &ended));
		while (!ended)
			sched_yield();
		break;
	default:
		OK(urEventWait(1, &c->last));
	}
	submitted(c);
	c->pending = false;
}

static void check(struct chain *c) {
	int pageable, *to = pick(c, 4) ? c->result : &pageable;
	*to = -1;
	copy_out(c, to);
	await(c);
	CHECK(*to == c->want);
	if (pick(c, 2))
		start_over(c);
}

// A marker or a barrier without a list covers the queue's earlier commands.
static void mark(struct chain *c) {
	__auto_type enqueue = pick(c, 2) ? urEnqueueEventsWait : urEnqueueEventsWaitWithBarrier;
	OK(enqueue(c->queue, LINKED(c)));
	submitted(c);
	OK(enqueue(c->queue, 0, NULL, &c->next));
	submitted(c);
}

static void replay(struct chain *c) {
	move(c, 0);
	OK(urEnqueueCommandBufferExp(c->queue, c->graph, AFTER(c), NULL));
	OK(urEventRetain(c->next = c->graph_event));
	submitted(c);
	c->want++;
}

// The first place is the graph's, and the second is host memory.
static void replace_a_place(struct chain *c) {
	int old = 2 + pick(c, PLACES - 2);
	if (old == c->at)
		move(c, 0);
	if (pick(c, 2)) {
		OK(urUSMFree(home, c->places[old])); // which the last copy may still be reading
		OK(urUSMDeviceAlloc(home, device, NULL, NULL, sizeof(int), (void **)&c->places[old]));
		return;
	}
	OK(urEnqueueUSMFreeExp(c->queue, NULL, c->places[old], LINKED(c)));
	submitted(c);
	OK(urEnqueueUSMDeviceAllocExp(c->queue, NULL, sizeof(int), NULL, AFTER(c), (void **)&c->places[old], &c->next));
	submitted(c);
}

static void do_nothing(ur_queue_handle_t q, void *data) {}

// The event outlives its queue, which is out of order until a native command gets its stream.
static void visit_a_new_queue(struct chain *c) {
	if (c->pending)
		mark(c);
	ur_queue_handle_t before = c->queue;
	OK(urQueueCreate(home, device, &(ur_queue_properties_t){.flags = UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE}, &c->queue));
	for (int i = 0; i < 6; i++) {
		add(c);
		if (pick(c, 4) == 0) {
			OK(urEnqueueNativeCommandExp(c->queue, do_nothing, NULL, 0, NULL, NULL, LINKED(c)));
			submitted(c);
		}
	}
	OK(urQueueRelease(c->queue));
	c->queue = before;
	mark(c);
}

static void step(struct chain *c) {
	int choice = pick(c, 40), q = pick(c, SHARED_QUEUES);
	if (!c->pending && pick(c, 4) == 0)
		c->queue = queues[q];
	if (choice < 18)
		add(c);
	else if (choice < 30)
		move(c, pick(c, PLACES + 1));
	else if (choice < 35)
		check(c);
	else if (choice < 37)
		mark(c);
	else if (choice == 37 && INFO(ur_device_handle_t, urQueueGetInfo, c->queue, UR_QUEUE_INFO_DEVICE) == device)
		replay(c);
	else if (choice == 38)
		replace_a_place(c);
	else if (choice == 39 && q == 0)
		visit_a_new_queue(c);
}

static void *run_chain(void *seed) {
	struct chain *c = &(struct chain){.random = (uintptr_t)seed, .count = kernel_in(home, "count"), .queue = queues[0]};
	OK(urUSMHostAlloc(home, NULL, NULL, sizeof(int), (void **)&c->result));
	OK(urUSMHostAlloc(home, NULL, NULL, sizeof(int), (void **)&c->places[1]));
	for (int i = 0; i < PLACES; i++)
		if (i != 1)
			OK(urUSMDeviceAlloc(home, device, NULL, NULL, sizeof(int), (void **)&c->places[i]));
	*c->places[c->at = 1] = 0;
	OK(urMemBufferCreate(home, UR_MEM_FLAG_READ_WRITE, sizeof(int), NULL, &c->buffer));
	OK(urKernelSetArgPointer(c->count, 0, NULL, c->places[0]));
	OK(urCommandBufferCreateExp(home, device, &(ur_exp_command_buffer_desc_t){0}, &c->graph));
	OK(urCommandBufferAppendKernelLaunchExp(c->graph, c->count, 1, origin, &items[1], NULL, 0, NULL, 0, NULL, 0, NULL, NULL, &c->graph_event, NULL));
	OK(urCommandBufferFinalizeExp(c->graph));

	for (int i = setting("STEPS", 3000); i > 0; i--)
		step(c);
	check(c);
	await(c);

	OK(urEventRelease(c->graph_event));
	OK(urCommandBufferReleaseExp(c->graph));
	OK(urMemRelease(c->buffer));
	OK(urKernelRelease(c->count));
	return NULL;
}

// Two queues are in order and two are not. With two devices, each has one of either.
static void run_threads(int device_count) {
	OK(urContextCreate(device_count, devices, NULL, &home));
	for (int i = 0; i < SHARED_QUEUES; i++) {
		ur_queue_properties_t properties = {.flags = i < 2 ? 0 : UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE};
		OK(urQueueCreate(home, devices[i % device_count], &properties, &queues[i]));
	}
	pthread_t threads[THREADS];
	for (uintptr_t i = 0; i < THREADS; i++)
		CHECK(pthread_create(&threads[i], NULL, run_chain, (void *)(setting("SEED", 1) * THREADS + i)) == 0);
	for (int i = 0; i < THREADS; i++)
		CHECK(pthread_join(threads[i], NULL) == 0);
	for (int i = 0; i < SHARED_QUEUES; i++)
		OK(urQueueRelease(queues[i]));
	CHECK(INFO(uint32_t, urContextGetInfo, home, UR_CONTEXT_INFO_REFERENCE_COUNT) == 1);
	OK(urContextRelease(home));
}

WITH_FIXTURE(on_one_device) { run_threads(1); }

WITH_FIXTURE(on_two_devices) {
	OK(urUsmP2PEnablePeerAccessExp(devices[0], devices[1]));
	OK(urUsmP2PEnablePeerAccessExp(devices[1], devices[0]));
	run_threads(2);
}
