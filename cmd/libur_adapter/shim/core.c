// Loads the Go library and calls it, leaving the program's signals as they were.

#include "shim.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define CORE "libur_adapter_urgo.so.0"

struct urgo_link urgo_link = {.stamp = URGO_STAMP, .backend = URGO_BACKEND, .no_text = "", .version = UR_API_VERSION_0_12};
bool urgo_forked;

static uint32_t (*core)(int32_t id, uintptr_t words, uintptr_t failure);
static char core_path[PATH_MAX + sizeof CORE];
static _Thread_local bool prepared;

// This runs at once, because the program may change its folder later.
__attribute__((constructor)) static void locate_core(void) {
	Dl_info self;
	if (dladdr(&urgo_link, &self) && realpath(self.dli_fname, core_path) != NULL)
		strcpy(strrchr(core_path, '/') + 1, CORE);
	else
		strcpy(core_path, CORE);
}

static sigset_t block_signals(void) {
	sigset_t all, old;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	return old;
}

// Go's threads keep the mask that it starts with, so they never take a signal that is
// meant for the program. Of Go's handlers only those for faults stay, and they pass on
// every fault that is not Go's.
static void *open_core(void) {
	sigset_t mask = block_signals();
	struct sigaction broken_pipe, urgent;
	sigaction(SIGPIPE, NULL, &broken_pipe);
	sigaction(SIGURG, NULL, &urgent);
	void *library = dlopen(core_path, RTLD_NOW | RTLD_LOCAL);
	sigaction(SIGPIPE, &broken_pipe, NULL);
	sigaction(SIGURG, &urgent, NULL);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	return library;
}

static void note_fork(void) { urgo_forked = true; }

bool urgo_load_core(void) {
	if (core != NULL)
		return true;
	// A process can have only one Go runtime, wherever the other shim found it.
	void *library = dlopen(CORE, RTLD_NOW | RTLD_NOLOAD);
	if (library == NULL)
		library = open_core();
	if (library == NULL || (core = dlsym(library, "urgoCall")) == NULL) {
		urgo_complain("%s; keep " CORE " beside this library", dlerror());
		return false;
	}
	pthread_atfork(NULL, NULL, note_fork);
	return true;
}

// A handler without SA_ONSTACK runs on whatever stack it interrupts, so Go makes room for
// one before any signal can arrive. Go also unblocks some signals, which this undoes.
static void prepare_thread(void) {
	sigset_t mask = block_signals();
	core(URGO_PREPARE_THREAD, 0, (uintptr_t)&urgo_failure);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	prepared = true;
}

ur_result_t urgo_call(int id, const char *function, const uintptr_t *words) {
	// A child has none of Go's threads, but its exit releases what it inherited.
	if (urgo_forked)
		return id == URGO_DESTROY ? URGO_SUCCESS : urgo_refuse(UR_RESULT_ERROR_ADAPTER_SPECIFIC, function, "urgo cannot be used after fork");
	if (!prepared)
		prepare_thread();
	ur_result_t result = core(id, (uintptr_t)words, (uintptr_t)&urgo_failure);
	return result == URGO_SUCCESS ? result : urgo_report(result, function);
}
