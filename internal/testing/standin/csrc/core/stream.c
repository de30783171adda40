// Streams and events. A stream has a thread while it has work. Each op starts a
// short, varying time after it was queued, so that a missing wait shows.
#include "core.h"
#include <signal.h>
#include <time.h>

enum { NON_BLOCKING = 1, DISABLE_TIMING = 2, INTERPROCESS = 4 };

// SLOTS is how many commands a CUDA stream holds. Records and waits take no slot.
enum { SLOTS = 1021 };

static pthread_cond_t slot_freed = PTHREAD_COND_INITIALIZER;

// A mark is a point in a stream that others can wait for.
struct mark {
	int references;
	uint64_t reached_at; // 0 until then
	pthread_cond_t reached;
};

struct event {
	struct object object;
	unsigned flags;
	struct mark *mark; // of the latest record
	void *capture;     // the id of the capture that took the latest record, or NULL
	struct ledger *ledger; // if processes share it; it then has no mark
};

static struct mark *mark_ref(struct mark *m) {
	m->references++;
	return m;
}

static void mark_unref(struct mark *m) {
	if (!m || --m->references) return;
	pthread_cond_destroy(&m->reached);
	free(m);
}

static struct mark *mark_new(void) {
	struct mark *m = zeroed(sizeof *m);
	pthread_cond_init(&m->reached, NULL);
	return mark_ref(m);
}

// mark_await waits for the mark and drops the caller's reference.
static void mark_await(struct mark *m) {
	while (!m->reached_at) pthread_cond_wait(&m->reached, &big_lock);
	mark_unref(m);
}

static void run(struct op *op) {
	if (op->not_before > clock_ns()) {
		unlock();
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &(struct timespec){op->not_before / 1000000000, op->not_before % 1000000000}, NULL);
		lock();
	}
	switch (op->type) {
	case COPY: copy_run(op); break;
	case FILL: fill_run(op); break;
	case LAUNCH: launch_run(op); break;
	case COUNTER: counter_run(op); break;
	case NOTHING_TO_DO: break;
	case WAIT: mark_await(op->mark); break;
	case SIGNAL:
		op->mark->reached_at = clock_ns();
		pthread_cond_broadcast(&op->mark->reached);
		mark_unref(op->mark);
	}
}

// linger waits a while for more work, since starting a thread is slow.
static bool linger(struct stream *s) {
	struct timespec until;
	clock_gettime(CLOCK_REALTIME, &until);
	until.tv_sec++;
	if (!s->destroyed) pthread_cond_timedwait(&s->wake, &big_lock, &until);
	return !STAILQ_EMPTY(&s->ops);
}

static void *drain(void *stream) {
	struct stream *s = stream;
	lock();
	do {
		for (struct op *op; (op = STAILQ_FIRST(&s->ops)); free(op)) {
			run(op);
			STAILQ_REMOVE_HEAD(&s->ops, queue);
			if (op->takes_slot && s->slots_taken-- == SLOTS) pthread_cond_broadcast(&slot_freed);
		}
		LIST_REMOVE(s, busy);
	} while (linger(s));
	s->has_thread = false;
	if (s->destroyed) free(s);
	unlock();
	return NULL;
}

static void start(struct stream *s) {
	// The thread blocks signals, so that the program's handlers never run on it.
	sigset_t all, old;
	pthread_t thread;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	int code = pthread_create(&thread, NULL, drain, s);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	if (code) die("pthread_create: %s", strerror(code));
	pthread_detach(thread);
	s->has_thread = true;
}

static void append(struct stream *s, struct op op) {
	if (!s->has_thread) start(s);
	if (STAILQ_EMPTY(&s->ops)) {
		LIST_INSERT_HEAD(&s->context->busy_streams, s, busy);
		pthread_cond_signal(&s->wake);
	}
	struct op *queued = zeroed(sizeof *queued);
	*queued = op;
	s->slots_taken += op.takes_slot;
	STAILQ_INSERT_TAIL(&s->ops, queued, queue);
}

// mark_end returns a mark after all the work that the stream has now.
static struct mark *mark_end(struct stream *s) {
	struct mark *m = mark_new();
	append(s, (struct op){.type = SIGNAL, .mark = mark_ref(m)});
	return m;
}

// The default stream and the blocking streams of a context wait for each other.
static void order_with_default(struct stream *s) {
	if (s->flags & NON_BLOCKING) return;
	struct stream *other, *default_stream = s->context->default_stream;
	LIST_FOREACH(other, &s->context->busy_streams, busy)
		if (!(other->flags & NON_BLOCKING) && (s == default_stream) != (other == default_stream))
			append(s, (struct op){.type = WAIT, .mark = mark_end(other)});
}

int stream_submit(struct stream *s, const struct op *op) {
	static unsigned seed;
	if (s->capture) return capture_add(s->capture, op);
	TRY(launch_charge(op));
	struct op late = *op;
	late.not_before = clock_ns() + settings.lag_ns * (50 + rand_r(&seed) % 100) / 100;
	order_with_default(s);
	append(s, late);
	return OK;
}

int stream_delegate(struct stream *s, struct stream *other, const struct op *op) {
	append(other, (struct op){.type = WAIT, .mark = mark_end(s)});
	TRY(stream_submit(other, op));
	append(s, (struct op){.type = WAIT, .mark = mark_end(other)});
	return OK;
}

// Work that is queued still runs after its stream is destroyed.
static void stream_free(void *self) {
	struct stream *s = self;
	s->destroyed = true;
	capture_drop(s);
	if (s->has_thread) pthread_cond_signal(&s->wake);
	else free(s);
}

static struct stream *stream_init(struct stream *s, struct context *c, unsigned flags) {
	s->context = c;
	s->flags = flags;
	pthread_cond_init(&s->wake, NULL);
	STAILQ_INIT(&s->ops);
	return s;
}

struct stream *stream_new_default(struct context *c) { return stream_init(zeroed(sizeof(struct stream)), c, 0); }

int stream_create(void *out, unsigned flags) {
	REQUIRE(out && flags <= NON_BLOCKING, INVALID_VALUE);
	obstacles_await(current, WAITING_FREE, NULL);
	struct stream *s = stream_init(object_new(sizeof(struct stream), A_STREAM, current, stream_free), current, flags);
	s->green = current_green;
	return object_give(out, s);
}

// usable admits a call on a stream or event of the context. Before CUDA 12 such
// a call needs a current context all the same.
static int usable(const struct context *c) {
	REQUIRE(is_hip || since(12, 0) || current, INVALID_CONTEXT);
	return result(c->device->fault);
}

int check_crossing(void) { return current ? OK : violation(INVALID_CONTEXT, "work between two devices needs a current context"); }

int stream_find(void *handle, struct stream **s) {
	enum { LEGACY = 1, PER_THREAD = 2 };
	uintptr_t number = (uintptr_t)handle;
	if (number == LEGACY && is_hip && before(6, 2)) return violation(INVALID_HANDLE, "hipStreamLegacy does not exist before ROCm 6.2");
	if (number <= PER_THREAD) {
		TRY(check_current());
		*s = current->default_stream;
		return OK;
	}
	REQUIRE(*s = object_use(handle, A_STREAM), is_hip ? CONTEXT_IS_DESTROYED : INVALID_HANDLE);
	return usable((*s)->context);
}

// find_behind is stream_find for a call that obstacles hold up: those with one of the
// causes, and a command that waits for room in this stream.
static int find_behind(enum cause causes, void *handle, struct stream **s) {
	TRY(stream_find(handle, s));
	obstacles_await((*s)->context, causes, *s);
	return stream_find(handle, s);
}

int stream_admit(void *handle, struct stream **s) {
	TRY(find_behind(WAITING_FREE, handle, s));
	if (is_hip || (*s)->capture || (*s)->slots_taken < SLOTS) return OK;
	struct obstacle o;
	int code;
	obstacle_raise(&o, (*s)->context, FULL_STREAM, *s);
	do pthread_cond_wait(&slot_freed, &big_lock);
	while (!(code = stream_find(handle, s)) && (*s)->slots_taken >= SLOTS);
	obstacle_lower(&o);
	return code;
}

int stream_destroy(void *handle) {
	struct stream *s;
	TRY(find_behind(ANY_CAUSE, handle, &s));
	REQUIRE(s != s->context->default_stream, INVALID_HANDLE);
	object_destroy(s);
	return OK;
}

int stream_flags(void *handle, unsigned *flags) {
	struct stream *s;
	TRY(stream_find(handle, &s));
	REQUIRE(flags, INVALID_VALUE);
	*flags = s->flags;
	return OK;
}

// not_ready answers a query. A thread that asks in a tight loop dozes first, since it would spend all
// of the lag on a core that the tests need for their work. With next to no lag, speed is what matters.
static int not_ready(void) {
	enum { TIGHT_NS = 20000, DOZE_NS = 50000 };
	static __thread uint64_t answered_at;
	static __thread unsigned streak;
	streak = clock_ns() - answered_at < TIGHT_NS ? streak + 1 : 0;
	if (streak > 2 && settings.lag_ns > DOZE_NS) {
		unlock();
		nanosleep(&(struct timespec){.tv_nsec = DOZE_NS}, NULL);
		lock();
	}
	answered_at = clock_ns();
	return result(NOT_READY);
}

int stream_query(void *handle) {
	struct stream *s;
	TRY(find_behind(0, handle, &s));
	TRY(capture_check_stream(s));
	return STAILQ_EMPTY(&s->ops) ? OK : not_ready();
}

int stream_finish(struct stream *s) {
	struct device *d = s->context->device;
	if (s == s->context->default_stream) order_with_default(s);
	if (!STAILQ_EMPTY(&s->ops)) mark_await(mark_end(s));
	return result(d->fault);
}

int stream_synchronize(void *handle) {
	struct stream *s;
	TRY(stream_find(handle, &s));
	TRY(capture_check_stream(s));
	return stream_finish(s);
}

int context_synchronize(struct context *c) {
	size_t count = 0;
	struct stream *s;
	LIST_FOREACH(s, &c->busy_streams, busy) count++;
	struct mark **marks = zeroed(count * sizeof *marks), **next = marks;
	LIST_FOREACH(s, &c->busy_streams, busy) *next++ = mark_end(s);
	for (size_t i = 0; i < count; i++) mark_await(marks[i]);
	free(marks);
	return result(c->device->fault);
}

static void event_free(void *self) {
	mark_unref(((struct event *)self)->mark);
	ledger_unref(((struct event *)self)->ledger);
	free(self);
}

int event_create(void *out, unsigned flags) {
	REQUIRE(out && (!(flags & INTERPROCESS) || flags & DISABLE_TIMING), INVALID_VALUE);
	obstacles_await(current, ANY_CAUSE, NULL);
	struct event *e = object_new(sizeof *e, AN_EVENT, current, event_free);
	e->flags = flags;
	if (flags & INTERPROCESS) e->ledger = ledger_new();
	return object_give(out, e);
}

static int event_find(void *handle, struct event **e) {
	REQUIRE(*e = object_use(handle, AN_EVENT), INVALID_HANDLE);
	return usable((*e)->object.context);
}

static bool pending(const struct event *e) { return e->ledger ? ledger_pending(e->ledger) : e->mark && !e->mark->reached_at; }

int event_export(void *handle, void *event) {
	struct event *e;
	TRY(event_find(event, &e));
	REQUIRE(handle && e->ledger, INVALID_VALUE);
	ledger_export(e->ledger, handle);
	return OK;
}

int event_open(void *out, const void *handle) {
	struct ledger *ledger;
	REQUIRE(out, INVALID_VALUE);
	TRY(ledger_open(&ledger, handle));
	struct event *e = object_new(sizeof *e, AN_EVENT, current, event_free);
	e->flags = INTERPROCESS | DISABLE_TIMING;
	e->ledger = ledger;
	return object_give(out, e);
}

int event_destroy(void *handle) {
	struct event *e;
	TRY(event_find(handle, &e));
	if (is_hip && e->ledger) ledger_await(e->ledger);
	obstacles_await(e->object.context, ANY_CAUSE, NULL);
	TRY(event_find(handle, &e));
	object_destroy(e);
	return OK;
}

int event_record(void *handle, void *stream) {
	struct event *e;
	struct stream *s;
	TRY(find_behind(WAITING_FREE, stream, &s));
	TRY(event_find(handle, &e));
	REQUIRE(e->object.context == s->context, INVALID_HANDLE);
	if (e->ledger && is_hip && since(6, 0) && before(6, 4)) return OK; // these releases' IPC events stay complete
	if (e->ledger) return ledger_submit(e->ledger, s, false);
	mark_unref(e->mark);
	e->capture = capture_id(s->capture);
	e->mark = e->capture ? NULL : mark_new();
	if (e->capture) return OK;
	// With no time to take, CUDA does not trouble the device with a record on an idle stream.
	if (!is_hip && e->flags & DISABLE_TIMING && s->flags & NON_BLOCKING && STAILQ_EMPTY(&s->ops)) {
		e->mark->reached_at = clock_ns();
		return OK;
	}
	return stream_submit(s, &(struct op){.type = SIGNAL, .mark = mark_ref(e->mark)});
}

int stream_wait(void *handle, void *event, unsigned flags) {
	struct event *e;
	struct stream *s;
	TRY(find_behind(WAITING_FREE, handle, &s));
	TRY(event_find(event, &e));
	REQUIRE(!flags, INVALID_VALUE);
	REQUIRE(e->capture == capture_id(s->capture), NOT_SUPPORTED); // a capture here has one stream
	if (e->object.context->device != s->context->device) TRY(check_crossing());
	if (e->ledger) return ledger_submit(e->ledger, s, true);
	return pending(e) ? stream_submit(s, &(struct op){.type = WAIT, .mark = mark_ref(e->mark)}) : OK;
}

int event_query(void *handle) {
	struct event *e;
	TRY(event_find(handle, &e));
	TRY(capture_check_event(e->capture));
	return pending(e) ? not_ready() : OK;
}

int event_synchronize(void *handle) {
	struct event *e;
	TRY(event_find(handle, &e));
	TRY(capture_check_event(e->capture));
	struct device *d = e->object.context->device;
	if (e->ledger) ledger_await(e->ledger);
	else if (pending(e)) mark_await(mark_ref(e->mark));
	return result(d->fault);
}

int event_elapsed(float *ms, void *start, void *end) {
	struct event *a, *b;
	TRY(event_find(start, &a));
	TRY(event_find(end, &b));
	REQUIRE(ms, INVALID_VALUE);
	REQUIRE(a->mark && b->mark && !((a->flags | b->flags) & DISABLE_TIMING) && a->object.context == b->object.context, INVALID_HANDLE);
	REQUIRE(!pending(a) && !pending(b), NOT_READY);
	*ms = (int64_t)(b->mark->reached_at - a->mark->reached_at) / 1e6;
	return OK;
}
