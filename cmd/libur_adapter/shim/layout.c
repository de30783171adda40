// Recognizes the loader and fills its tables. Incompatible loaders ask for the same
// version, and a wrong guess would call one function with another's arguments.

#include "shim.h"

#include <dlfcn.h>
#include <stdio.h>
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

// The search is in the caller's own library, since a process can hold several loaders.
static const struct urgo_layout *recognize(const char *path, uint32_t version) {
	void *loader = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
	if (loader == NULL)
		return NULL;
	const struct urgo_layout *l = urgo_layouts;
	while (l->release != NULL && !(l->version == version && all_are(true, loader, l->exports) && all_are(false, loader, l->lacks)))
		l++;
	dlclose(loader);
	dlerror();
	return l->release != NULL ? l : NULL;
}

static ur_result_t refuse(const char *path, uint32_t version) {
	layout = NULL;
	urgo_link.table = NULL;
	if (!refused) {
		char known[128] = "";
		for (const struct urgo_layout *l = urgo_layouts; l->release != NULL; l++)
			snprintf(known + strlen(known), sizeof known - strlen(known), "%s%s", l == urgo_layouts ? "" : ", ", l->release);
		urgo_complain("%s (API %u.%u) has an unknown table layout, so this library offers no device; it supports DPC++ %s",
		              path, version >> 16, version & 0xffff, known);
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
	return URGO_SUCCESS;
}
