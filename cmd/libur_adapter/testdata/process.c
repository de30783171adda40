// The library as a guest in a process: signals, threads, forks and reloads.

#include "fixture.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

static void work(ur_queue_handle_t on, int value) {
	void *p;
	int seen[N];
	ur_event_handle_t filled;
	OK(urUSMDeviceAlloc(context, device, NULL, NULL, BYTES, &p));
	OK(urEnqueueUSMFill(on, p, sizeof value, &value, BYTES, 0, NULL, &filled));
	OK(urEnqueueUSMMemcpy(queue, true, seen, p, BYTES, 1, &filled, NULL));
	CHECK(seen[N - 1] == value);
	OK(urEventRelease(filled));
	OK(urUSMFree(context, p));
}

CASE(reloads) {
	for (int round = 0; round < 3; round++) {
		set_up();
		work(queue, round);
		tear_down();
	}
}

static ur_queue_handle_t common;

static void *worker(void *number) {
	for (int i = 0; i < 25; i++)
		work(common, (intptr_t)number * 100 + i);
	return NULL;
}

WITH_FIXTURE(threads) {
	common = new_queue(device, UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE);
	for (int wave = 0; wave < 2; wave++) {
		pthread_t threads[32];
		for (intptr_t i = 0; i < 32; i++)
			CHECK(pthread_create(&threads[i], NULL, worker, (void *)i) == 0);
		for (int i = 0; i < 32; i++)
			CHECK(pthread_join(threads[i], NULL) == 0);
	}
	OK(urQueueRelease(common));
}

static atomic_int signals;
static sigjmp_buf escape;
static void count_signal(int number) { signals++; }
static void leave_fault(int number) { siglongjmp(escape, 1); }

static void (*handler_of(int number))(int) {
	struct sigaction action;
	sigaction(number, NULL, &action);
	return action.sa_handler;
}

CASE(handlers_from_before) {
	const int numbers[] = {SIGINT, SIGTERM, SIGPIPE, SIGURG, SIGPROF, SIGCHLD, SIGUSR1};
	for (int i = 0; i < 7; i++)
		signal(numbers[i], count_signal);
	signal(SIGSEGV, leave_fault);
	set_up();
	work(queue, 1);
	for (int i = 0; i < 7; i++)
		CHECK(handler_of(numbers[i]) == count_signal && raise(numbers[i]) == 0);
	CHECK(signals == 7);
	if (sigsetjmp(escape, 1) == 0) {
		*(volatile int *)8 = 0;
		CHECK(!"the fault reaches the program's handler");
	}
	work(queue, 2);
	tear_down();
}

// A program that takes a signal with sigwait must be the only one who could take it.
WITH_FIXTURE(masks) {
	sigset_t wanted, now;
	sigemptyset(&wanted);
	sigaddset(&wanted, SIGTERM);
	pthread_sigmask(SIG_BLOCK, &wanted, NULL);
	work(queue, 1);
	kill(getpid(), SIGTERM);
	int number;
	CHECK(sigwait(&wanted, &number) == 0 && number == SIGTERM);
	pthread_sigmask(SIG_SETMASK, NULL, &now);
	CHECK(sigismember(&now, SIGTERM) && !sigismember(&now, SIGINT) && handler_of(SIGPIPE) == SIG_DFL);
}

static void use_much_stack(int number) {
	volatile char room[48 << 10];
	for (size_t i = 0; i < sizeof room; i += 8)
		room[i] = 0x55;
	signals++;
}

static atomic_bool calm;

static void *pester(void *victim) {
	for (; !calm; usleep(50))
		pthread_kill(*(pthread_t *)victim, SIGUSR1);
	return NULL;
}

// Such a handler lacks SA_ONSTACK, and so it runs on Go's stack when it interrupts Go.
WITH_FIXTURE(handlers_from_after) {
	signal(SIGUSR1, use_much_stack);
	pthread_t self = pthread_self(), other;
	CHECK(pthread_create(&other, NULL, pester, &self) == 0);
	for (int i = 0; signals < 3000 || i < 100000; i++) {
		CHECK(INFO(size_t, urMemGetInfo, mem, UR_MEM_INFO_SIZE) == BYTES);
		CHECK(INFO(uint32_t, urContextGetInfo, context, UR_CONTEXT_INFO_NUM_DEVICES) == 2);
		if (i % 10000 == 0)
			work(queue, i);
	}
	calm = true;
	pthread_join(other, NULL);
}

WITH_FIXTURE(forks) {
	pid_t child = fork();
	if (child == 0) {
		FAILS(ADAPTER_SPECIFIC, urQueueFinish(queue));
		OK(urQueueRelease(queue));
		exit(0);
	}
	int status;
	CHECK(waitpid(child, &status, 0) == child && status == 0);
	work(queue, 1);
}
