// The shim is the library that the loader opens, built once for each backend. It checks
// arguments, counts references and collects kernel arguments, and sends the rest to the
// one Go library that all shims share. internal/abi mirrors the structures here.

#pragma once

#define _GNU_SOURCE
#include <stdatomic.h>

#include "abi_gen.h"

#define URGO_EXPORT __attribute__((visibility("default")))
#define URGO_SUCCESS 0

typedef void (*urgo_slot)(void);

// What a handle points to. It is never unmapped, so a stale handle can be recognized.
struct urgo_object {
	const urgo_slot *table; // the loader dispatches through this
	_Atomic uint32_t references;
	uint32_t kind;
	union {
		struct urgo_signature *signature; // of a kernel
		struct urgo_object *next; // of a released event
	};
};

enum urgo_argument_kind { URGO_UNSET, URGO_VALUE, URGO_LOCAL, URGO_BUFFER };

struct urgo_argument {
	uint32_t kind;
	ur_mem_flags_t access; // of a buffer
	size_t size;           // of the parameter
	uint8_t *value;        // size bytes
	size_t local_size;
	ur_mem_handle_t buffer;
};

struct urgo_signature {
	size_t required_group[3];
	struct urgo_argument *arguments;
	size_t count;
};

// What one shim shares with Go.
struct urgo_link {
	uint32_t stamp;
	ur_backend_t backend;
	const urgo_slot *table;
	ur_adapter_handle_t adapter;
	_Atomic ur_event_handle_t released; // events that Go has yet to destroy
	const char *no_text;
	bool trace;
};

// The last failure of a thread.
struct urgo_failure {
	int32_t code;
	char message[2044];
};

// The calls to Go that are not entry points.
enum { URGO_PREPARE_THREAD = -1, URGO_OPEN = -2, URGO_DESTROY = -3 };

struct urgo_table {
	const char *name;
	size_t slots;
};

// One release's tables, and the symbols by which its loader is known.
struct urgo_layout {
	const char *release;
	uint32_t version;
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

// object.c
bool urgo_all_alive(struct urgo_object *const *objects, size_t count, enum urgo_kind kind);
ur_result_t urgo_retain(struct urgo_object *object);
ur_result_t urgo_release(struct urgo_object *object, const char *function);

static inline bool urgo_alive(const struct urgo_object *object, enum urgo_kind kind) {
	return object != NULL && object->table == urgo_link.table && object->kind == kind &&
	       atomic_load_explicit(&object->references, memory_order_relaxed) > 0;
}
