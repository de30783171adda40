// The loader of a made-up later release, for one adapter. The test writes slots.inc, with a
// FUNCTION(name, slot) for each function, and the lengths of the three tables.

#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { VERSION = 0xd, UNINITIALIZED = 37 };

// A function passes on more words than any has parameters.
#define EIGHT(f, p) f(p##0), f(p##1), f(p##2), f(p##3), f(p##4), f(p##5), f(p##6), f(p##7)
#define WORDS(f) EIGHT(f, a), EIGHT(f, b), EIGHT(f, c)
#define PARAMETER(name) long name
#define ARGUMENT(name) name

typedef int (*slot)(WORDS(PARAMETER));
static slot adapters[512], own[512];
static void *adapter;

#define FUNCTION(name, at) int name(WORDS(PARAMETER)) { return own[at] != NULL ? own[at](WORDS(ARGUMENT)) : UNINITIALIZED; }
#include "slots.inc"

#define GETTER(name, start, length)                                           \
	int urGet##name##ProcAddrTable(uint32_t version, slot *table) {           \
		int (*get)(uint32_t, slot *) = dlsym(adapter, __func__);              \
		if (get != NULL)                                                      \
			get(version, adapters + (start));                                 \
		memcpy(table, adapters + (start), (length) * sizeof *table);          \
		return 0;                                                             \
	}
GETTER(Adapter, 0, ADAPTER)
GETTER(Novel, ADAPTER, NOVEL)
GETTER(Device, ADAPTER + NOVEL, DEVICE)

int urLoaderInit(uint32_t flags, void *config) {
	if ((adapter = dlopen(getenv("UR_ADAPTERS_FORCE_LOAD"), RTLD_NOW)) == NULL)
		return UNINITIALIZED;
	urGetAdapterProcAddrTable(VERSION, own);
	urGetDeviceProcAddrTable(VERSION, own + ADAPTER + NOVEL);
	return urGetNovelProcAddrTable(VERSION, own + ADAPTER);
}

int urLoaderTearDown(void) { return TEAR_DOWN; }
