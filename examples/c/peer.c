// One GPU scales memory that lives on another. docs/c.md says how to build and run this.

#include <stdio.h>
#include <stdlib.h>

#include <urgo.h>

static ur_adapter_handle_t adapter;

static void fail(const char *what, const char *why) {
	fprintf(stderr, "%s: %s\n", what, why);
	exit(1);
}

static void check(ur_result_t result, const char *call) {
	const char *message = "urgo did not start";
	int32_t vendor_code;
	if (result != UR_RESULT_SUCCESS) {
		urAdapterGetLastError(adapter, &message, &vendor_code);
		fail(call, message);
	}
}

#define CHECK(call) check(call, #call)

int main(int argc, char **argv) {
	static uint8_t image[1 << 20];
	FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
	if (file == NULL)
		fail("usage", "peer IMAGE, a file that has the kernel scale");
	size_t image_size = fread(image, 1, sizeof image, file);
	fclose(file);

	ur_platform_handle_t platform;
	ur_device_handle_t devices[2];
	uint32_t count;
	CHECK(urAdapterGet(1, &adapter, NULL));
	CHECK(urPlatformGet(adapter, 1, &platform, &count));
	if (count > 0)
		CHECK(urDeviceGet(platform, UR_DEVICE_TYPE_GPU, 2, devices, &count));
	if (count < 2)
		fail("this needs two GPUs", "set URGO_ADAPTER=null to simulate them, or URGO_LOGICAL_DEVICES=2 to split one");
	ur_device_handle_t a = devices[0], b = devices[1];
	CHECK(urUsmP2PEnablePeerAccessExp(a, b));

	ur_context_handle_t context;
	ur_queue_handle_t queue;
	ur_program_handle_t program;
	ur_kernel_handle_t scale;
	const uint8_t *binary = image;
	CHECK(urContextCreate(2, devices, NULL, &context));
	CHECK(urQueueCreate(context, a, NULL, &queue));
	CHECK(urProgramCreateWithBinary(context, 1, &a, &image_size, &binary, NULL, &program));
	CHECK(urProgramBuild(context, program, NULL));
	CHECK(urKernelCreate(program, "scale", &scale));

	float values[] = {1, 2, 3, 4}, factor = 2;
	int32_t n = 4;
	size_t items = n;
	void *x;
	CHECK(urUSMDeviceAlloc(context, b, NULL, NULL, sizeof values, &x));
	CHECK(urEnqueueUSMMemcpy(queue, false, x, values, sizeof values, 0, NULL, NULL));
	CHECK(urKernelSetArgPointer(scale, 0, NULL, x));
	CHECK(urKernelSetArgValue(scale, 1, sizeof factor, NULL, &factor));
	CHECK(urKernelSetArgValue(scale, 2, sizeof n, NULL, &n));
	CHECK(urEnqueueKernelLaunch(queue, scale, 1, NULL, &items, NULL, 0, NULL, 0, NULL, NULL)); // a works on b's memory
	CHECK(urEnqueueUSMMemcpy(queue, true, values, x, sizeof values, 0, NULL, NULL));
	printf("%g %g %g %g\n", values[0], values[1], values[2], values[3]);

	CHECK(urUSMFree(context, x));
	CHECK(urKernelRelease(scale));
	CHECK(urProgramRelease(program));
	CHECK(urQueueRelease(queue));
	CHECK(urContextRelease(context));
	CHECK(urUsmP2PDisablePeerAccessExp(a, b));
	CHECK(urAdapterRelease(adapter));
	return 0;
}
