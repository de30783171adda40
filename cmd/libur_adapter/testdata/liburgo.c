// Uses liburgo through its own header, as C or as C++. It prints the backends, and runs commands on each platform.

#include <urgo.h> // first, so that it must stand alone

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s is false\n", __LINE__, #condition), exit(1)))
#define OK(call) CHECK((call) == UR_RESULT_SUCCESS)

static ur_adapter_handle_t adapter;

static bool last_error_has(const char *text) {
	const char *message;
	int32_t code;
	OK(urAdapterGetLastError(adapter, &message, &code));
	return strstr(message, text) != NULL;
}

static void note_end(void *ended) { *(bool *)ended = true; }

static void use(ur_device_handle_t device) {
	ur_context_handle_t context;
	bool ended = false;
	OK(urContextCreate(1, &device, NULL, &context));
	OK(urContextSetExtendedDeleter(context, note_end, &ended));

	ur_queue_handle_t queue;
	ur_queue_properties_t properties = {UR_STRUCTURE_TYPE_QUEUE_PROPERTIES, NULL, UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE};
	OK(urQueueCreate(context, device, &properties, &queue));

	void *memory;
	ur_event_handle_t filled;
	ur_usm_desc_t aligned = {UR_STRUCTURE_TYPE_USM_DESC, NULL, 0, 4096};
	uint16_t pattern = 0x1234, got[3] = {0, 0, 0};
	OK(urUSMDeviceAlloc(context, device, &aligned, NULL, 4, &memory));
	CHECK((uintptr_t)memory % 4096 == 0);
	OK(urEnqueueUSMFill(queue, memory, sizeof pattern, &pattern, 4, 0, NULL, &filled));
	OK(urEnqueueUSMMemcpy(queue, true, got, memory, 4, 1, &filled, NULL));
	CHECK(got[0] == pattern && got[1] == pattern && got[2] == 0);

	OK(urEventRelease(filled));
	OK(urUSMFree(context, memory));
	CHECK(urUSMFree(context, memory) == UR_RESULT_ERROR_INVALID_MEM_OBJECT && last_error_has("not the start of an allocation"));
	CHECK(urQueueFinish((ur_queue_handle_t)context) == UR_RESULT_ERROR_INVALID_QUEUE);
	OK(urQueueRelease(queue));
	CHECK(urQueueFinish(queue) == UR_RESULT_ERROR_INVALID_QUEUE && last_error_has("hQueue is not a live"));
	OK(urContextRelease(context));
	CHECK(ended);
}

// Each vendor has a device 0, and a context cannot have one of each.
static void keep_vendors_apart(ur_device_handle_t firsts[2]) {
	ur_context_handle_t context;
	ur_device_handle_t found;
	CHECK(urContextCreate(2, firsts, NULL, &context) == UR_RESULT_ERROR_INVALID_DEVICE);
	CHECK(urDeviceCreateWithNativeHandle(0, adapter, NULL, &found) == UR_RESULT_ERROR_INVALID_VALUE && last_error_has("URGO_ADAPTER"));
	ur_device_binary_t images[] = {{UR_STRUCTURE_TYPE_DEVICE_BINARY, NULL, "nvptx64"}, {UR_STRUCTURE_TYPE_DEVICE_BINARY, NULL, "amdgcn"}};
	for (uint32_t i = 0, chosen; i < 2; i++) {
		OK(urDeviceSelectBinary(firsts[i], images, 2, &chosen));
		CHECK(chosen == i);
	}
}

int main(void) {
	OK(urLoaderInit(0, NULL));
	CHECK(urLoaderInit(0, (ur_loader_config_handle_t)&adapter) == UR_RESULT_ERROR_UNSUPPORTED_FEATURE);
	uint32_t count;
	OK(urAdapterGet(1, &adapter, &count));
	CHECK(count == 1);
	OK(urAdapterRelease(adapter));
	OK(urAdapterGet(1, &adapter, NULL)); // it starts again

	ur_backend_t backend;
	OK(urAdapterGetInfo(adapter, UR_ADAPTER_INFO_BACKEND, sizeof backend, &backend, NULL));
	printf("adapter %d\n", backend);
	ur_platform_handle_t platforms[2];
	ur_device_handle_t firsts[2];
	OK(urPlatformGet(adapter, 2, platforms, &count));
	for (uint32_t i = 0, devices; i < count; i++) {
		char version[64];
		OK(urPlatformGetInfo(platforms[i], UR_PLATFORM_INFO_BACKEND, sizeof backend, &backend, NULL));
		OK(urPlatformGetInfo(platforms[i], UR_PLATFORM_INFO_VERSION, sizeof version, version, NULL));
		OK(urDeviceGet(platforms[i], UR_DEVICE_TYPE_ALL, 1, &firsts[i], &devices));
		printf("platform %d %s, %u devices\n", backend, version, devices);
		use(firsts[i]);
	}
	if (count == 2)
		keep_vendors_apart(firsts);
	OK(urAdapterRelease(adapter));
	OK(urLoaderTearDown());
	return 0;
}
