// Counts references. Go hears only of the last release.

#include "shim.h"

#include <pthread.h>

bool urgo_all_alive(struct urgo_object *const *objects, size_t count, enum urgo_kind kind) {
	for (size_t i = 0; i < count; i++)
		if (!urgo_alive(objects[i], kind))
			return false;
	return true;
}

ur_result_t urgo_retain(struct urgo_object *object) {
	object->references++;
	return URGO_SUCCESS;
}

ur_result_t urgo_release(struct urgo_object *object, const char *function) {
	// The object is gone whatever its driver says, so a failure is only logged.
	if (--object->references == 0)
		urgo_call(URGO_DESTROY, function, (uintptr_t[]){(uintptr_t)object});
	return URGO_SUCCESS;
}

// Go collects dead events in its next call, which saves one of their own.
void urgo_bury(ur_event_handle_t event) {
	event->next = urgo_link.released;
	while (!atomic_compare_exchange_weak(&urgo_link.released, &event->next, event))
		;
}

ur_result_t shim_urEventRelease(ur_event_handle_t event) {
	if (--event->references == 0 && !urgo_keep_spare(event))
		urgo_bury(event);
	return URGO_SUCCESS;
}

// Root devices are not counted, and there are no others.
ur_result_t shim_urDeviceRetain(ur_device_handle_t device) { return URGO_SUCCESS; }
ur_result_t shim_urDeviceRelease(ur_device_handle_t device) { return URGO_SUCCESS; }

static pthread_mutex_t adapter_lock = PTHREAD_MUTEX_INITIALIZER;

static ur_result_t acquire_adapter(void) {
	if (urgo_link.adapter != NULL)
		return urgo_retain(urgo_link.adapter);
	ur_result_t result = urgo_call(URGO_OPEN, "urAdapterGet", (uintptr_t[]){(uintptr_t)&urgo_link});
	if (result != URGO_SUCCESS)
		urgo_complain("%s", urgo_failure.message);
	return result;
}

ur_result_t shim_urAdapterGet(uint32_t capacity, ur_adapter_handle_t *adapters, uint32_t *count) {
	ur_result_t result = URGO_SUCCESS;
	pthread_mutex_lock(&adapter_lock);
	static bool broken;
	bool usable = urgo_link.table != NULL && !broken && !(broken = !urgo_load_core());
	if (usable && adapters != NULL && (result = acquire_adapter()) == URGO_SUCCESS)
		*adapters = urgo_link.adapter;
	pthread_mutex_unlock(&adapter_lock);
	if (count != NULL)
		*count = usable;
	return result;
}

ur_result_t shim_urAdapterRelease(ur_adapter_handle_t adapter) {
	pthread_mutex_lock(&adapter_lock);
	urgo_release(adapter, "urAdapterRelease");
	if (adapter->references == 0)
		urgo_link.adapter = NULL;
	pthread_mutex_unlock(&adapter_lock);
	return URGO_SUCCESS;
}
