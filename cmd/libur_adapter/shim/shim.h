// The shim is the library that the loader opens, built once for each backend. It checks
// arguments, counts references and collects kernel arguments, and sends the rest to the
// one Go library that all shims share. abi_gen.h has the structures that it shares with Go.

#pragma once

#define _GNU_SOURCE

#include "abi_gen.h"

#define URGO_EXPORT __attribute__((visibility("default")))
#define URGO_SUCCESS 0

struct urgo_table {
	const char *name;
	size_t slots;
};

// One release's tables, and the symbols by which its loader is known.
struct urgo_layout {
	const char *release;
	uint32_t version;
	uint64_t fingerprint; // of the one loader that a fitted library serves, or 0
	const urgo_slot *slots;
	const struct urgo_table *tables;
	const char *const *exports, *const *lacks;
};

extern const struct urgo_layout urgo_layouts[];
extern struct urgo_link urgo_link;
extern bool urgo_forked; // this process is a child
extern _Thread_local struct urgo_failure urgo_failure;

// layout.c
ur_result_t urgo_fill_table(const char *name, uint32_t version, urgo_slot *table, void *caller);

// core.c
bool urgo_load_core(void);
ur_result_t urgo_call(int id, const char *function, const uintptr_t *words);

// report.c
ur_result_t urgo_report(ur_result_t result, const char *function);
ur_result_t urgo_refuse(ur_result_t result, const char *function, const char *why);
ur_result_t urgo_unsupported(const char *function);
void urgo_complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

// shortcut.c
bool urgo_keep_spare(ur_event_handle_t event);

// object.c
void urgo_bury(ur_event_handle_t event);
bool urgo_all_alive(struct urgo_object *const *objects, size_t count, enum urgo_kind kind);
ur_result_t urgo_retain(struct urgo_object *object);
ur_result_t urgo_release(struct urgo_object *object, const char *function);

static inline bool urgo_alive(const struct urgo_object *object, enum urgo_kind kind) {
	return object != NULL && object->table == urgo_link.table && object->kind == kind &&
	       atomic_load_explicit(&object->references, memory_order_relaxed) > 0;
}
