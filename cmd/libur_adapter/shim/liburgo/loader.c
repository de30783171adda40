// What makes the shim into liburgo, which programs link directly. The Makefile exports the shim's
// entry points and names no backend, so the one adapter has every vendor's devices. This file does
// the little that Intel's loader would.

#include "shim.h"

// An object is known for this library's by its table, which a loader's first call would have set.
__attribute__((constructor)) static void choose_table(void) { urgo_link.table = urgo_layouts->slots; }

URGO_EXPORT ur_result_t urLoaderInit(uint32_t device_flags, const void *config) {
	if (config != NULL)
		return urgo_refuse(UR_RESULT_ERROR_UNSUPPORTED_FEATURE, __func__, "liburgo has no layers to configure");
	return URGO_SUCCESS;
}

URGO_EXPORT ur_result_t urLoaderTearDown(void) { return URGO_SUCCESS; }
