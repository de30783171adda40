// Recognizes the loader and fills its tables. Incompatible loaders ask for the same
// version, and a wrong guess would call one function with another's arguments.

#include "shim.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct urgo_layout *layout;
static const urgo_slot *first_table; // the loader's
static bool refused;

static bool all_are(bool exported, void *loader, const char *const *symbols) {
	for (; *symbols != NULL; symbols++)
		if ((dlsym(loader, *symbols) != NULL) != exported)
			return false;
	return true;
}

// Two loaders can have the same functions in the same slots, and differ in a prototype. So a fitted
// library serves only the file that was measured. The start of that file has its build ID, and the
// address and size of all that it exports. The hash is FNV-1a, as in tools/gen/internal/fit.
enum { FINGERPRINT_BYTES = 1 << 20 };

static uint64_t fingerprint(const char *path) {
	FILE *file = fopen(path, "rbe");
	if (file == NULL)
		return 0;
	uint64_t hash = 0xcbf29ce484222325;
	for (int i = 0, byte; i < FINGERPRINT_BYTES && (byte = getc_unlocked(file)) != EOF; i++)
		hash = (hash ^ byte) * 0x100000001b3;
	fclose(file);
	return hash;
}

static bool describes(const struct urgo_layout *l, void *loader, const char *path, uint32_t version) {
	return l->version == version && all_are(true, loader, l->exports) && all_are(false, loader, l->lacks) &&
	       (l->fingerprint == 0 || l->fingerprint == fingerprint(path));
}

// The search is in the caller's own library, since a process can hold several loaders.
static const struct urgo_layout *recognize(const char *path, uint32_t version) {
	void *loader = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
	if (loader == NULL)
		return NULL;
	const struct urgo_layout *l = urgo_layouts;
	while (l->release != NULL && !describes(l, loader, path, version))
		l++;
	dlclose(loader);
	dlerror();
	return l->release != NULL ? l : NULL;
}

static ur_result_t refuse(const char *path, uint32_t version) {
	layout = NULL;
	urgo_link.table = NULL;
	if (!refused) {
		char full[PATH_MAX];
		const char *prefix = realpath(path, full) != NULL ? dirname(dirname(full)) : "PREFIX";
		urgo_complain("%s (API %u.%u) has an unknown table layout, so this library offers no device; it was built for DPC++ %s. "
		              "To fit it to this one, run in a clone of urgo: make sycl DPCPP=%s",
		              path, version >> 16, version & 0xffff, urgo_layouts->release, prefix);
	}
	refused = true;
	return UR_RESULT_ERROR_UNSUPPORTED_VERSION;
}

ur_result_t urgo_fill_table(const char *name, uint32_t version, urgo_slot *table, void *caller) {
	if (table == NULL)
		return UR_RESULT_ERROR_INVALID_NULL_POINTER;
	Dl_info loader;
	const char *path = dladdr(caller, &loader) ? loader.dli_fname : "the loader";
	// A loader asks for this table first, also when it starts again after a teardown.
	if (strcmp(name, "Adapter") == 0) {
		layout = recognize(path, version);
		first_table = table;
	}
	if (layout == NULL || layout->version != version)
		return refuse(path, version);

	size_t offset = 0;
	const struct urgo_table *t = layout->tables;
	for (; t->name != NULL && strcmp(t->name, name) != 0; t++)
		offset += t->slots;
	// Two builds can export the same symbols, and differ by a slot that has none.
	if (t->name == NULL || table != first_table + offset)
		return refuse(path, version);
	memcpy(table, layout->slots + offset, t->slots * sizeof *table);
	urgo_link.table = layout->slots;
	urgo_link.version = version;
	return URGO_SUCCESS;
}
