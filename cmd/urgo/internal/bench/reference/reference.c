// The C side of `urgo bench`: the same work through the CUDA driver, with no checks.
// It declares what it calls, so it builds without a toolkit:
//
//	cc -O2 -pthread -shared -fPIC reference.c -l:libcuda.so.1 -o reference.so
//
// `urgo bench` loads that into its own process and calls the reference_ functions. Both sides
// then use one context, one kernel, and the same memory and streams: two streams can differ by 4 %.
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef void *handle;
typedef uint64_t address;

int cuInit(unsigned);
int cuDeviceGet(int *, int);
int cuDevicePrimaryCtxRetain(handle *, int);
int cuCtxSetCurrent(handle);
int cuCtxPushCurrent_v2(handle);
int cuCtxPopCurrent_v2(handle *);
int cuModuleLoadData(handle *, const void *);
int cuModuleGetFunction(handle *, handle, const char *);
int cuStreamCreate(handle *, unsigned);
int cuStreamSynchronize(handle);
int cuEventCreate(handle *, unsigned);
int cuEventRecord(handle, handle);
int cuEventDestroy_v2(handle);
int cuMemGetInfo_v2(size_t *, size_t *);
int cuMemAlloc_v2(address *, size_t);
int cuMemHostAlloc(void **, size_t, unsigned);
int cuMemcpyAsync(address, address, size_t, handle);
int cuMemsetD32Async(address, unsigned, size_t, handle);
int cuMemcpyHtoDAsync_v2(address, const void *, size_t, handle) __attribute__((weak));
int cuMemcpyDtoHAsync_v2(void *, address, size_t, handle) __attribute__((weak));
int cuMemAllocAsync(address *, size_t, handle) __attribute__((weak));
int cuMemFreeAsync(address, handle) __attribute__((weak));
int cuCtxGetDevice(int *);
int cuDeviceGetDefaultMemPool(handle *, int) __attribute__((weak));
int cuMemPoolSetAttribute(handle, int, void *) __attribute__((weak));
int cuMemPoolTrimTo(handle, size_t) __attribute__((weak));
int cuMemcpyBatchAsync(address *, address *, size_t *, size_t, void *, size_t *, size_t, size_t *, handle) __attribute__((weak));
int cuMemcpyBatchAsync_v2(address *, address *, size_t *, size_t, void *, size_t *, size_t, handle) __attribute__((weak));
int cuLaunchKernel(handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, handle, void **, void **);

enum { THREADS = 8, NON_BLOCKING = 1, DISABLE_TIMING = 2, PORTABLE = 1, RELEASE_THRESHOLD = 4 };

static handle context, kernel, streams[THREADS], event;
static address device, other;
static void *pinned, *pageable;
static size_t bytes;

// A library must not end its process, so the first failure is kept for reference_failure.
static char failure[80];

static void fail(const char *what, int code) {
	static atomic_flag failed = ATOMIC_FLAG_INIT;
	if (!atomic_flag_test_and_set(&failed))
		snprintf(failure, sizeof failure, "%s: %d", what, code);
}

#define CALL(function, ...)                                        \
	do {                                                       \
		int (*const found)() = (int (*)())function;        \
		int code = found ? function(__VA_ARGS__) : -1;     \
		if (code)                                          \
			fail(#function, code);                     \
	} while (0)

static void launch_on(handle stream) {
	float factor = 2;
	int n = 1;
	void *params[] = {&device, &factor, &n};
	CALL(cuLaunchKernel, kernel, 1, 1, 1, 1, 1, 1, 0, stream, params, NULL);
}

static void finish(void) { CALL(cuStreamSynchronize, streams[0]); }
static void launch(void) { launch_on(streams[0]); }

static void launch_wait(void) {
	launch();
	finish();
}

static void launch_event(void) {
	launch();
	CALL(cuEventRecord, event, streams[0]);
}

static void launch_100(void) {
	for (int i = 0; i < 100; i++)
		launch();
	finish();
}

static void allocate(void) {
	address block;
	CALL(cuMemAllocAsync, &block, 4096, streams[0]);
	CALL(cuMemFreeAsync, block, streams[0]);
}

static void copy(address dst, address src) {
	CALL(cuMemcpyAsync, dst, src, bytes, streams[0]);
	finish();
}

static void pinned_in(void) { copy(device, (address)pinned); }
static void pinned_out(void) { copy((address)pinned, device); }
static void device_to_device(void) { copy(other, device); }

static void fill(void) {
	CALL(cuMemsetD32Async, device, 0x04030201, bytes / 4, streams[0]);
	finish();
}

static void pageable_in(void) {
	CALL(cuMemcpyHtoDAsync_v2, device, pageable, bytes, streams[0]);
	finish();
}

static void pageable_out(void) {
	CALL(cuMemcpyDtoHAsync_v2, pageable, device, bytes, streams[0]);
	finish();
}

// The blocks are those of blocks.go.
enum { BLOCK = 32 << 10, MAX_BLOCKS = 2048 };

static address block_in_dst(address dst, size_t i) { return dst + i * 7919 % (bytes / BLOCK) * BLOCK; }
static address block_in_src(address src, size_t i) { return src + i * 104729 % (bytes / BLOCK) * BLOCK; }

static void each_block(void) {
	for (size_t i = 0; i < bytes / BLOCK; i++)
		CALL(cuMemcpyAsync, block_in_dst(other, i), block_in_src(device, i), BLOCK, streams[0]);
	finish();
}

static void copy_batch(address dst, address src) {
	static address dsts[MAX_BLOCKS], srcs[MAX_BLOCKS];
	static size_t sizes[MAX_BLOCKS];
	size_t count = bytes / BLOCK, first = 0, failed;
	int attributes[6] = {1}; // CUmemcpyAttributes: read the source in the stream's order
	for (size_t i = 0; i < count; i++)
		dsts[i] = block_in_dst(dst, i), srcs[i] = block_in_src(src, i), sizes[i] = BLOCK;
	if (cuMemcpyBatchAsync_v2)
		CALL(cuMemcpyBatchAsync_v2, dsts, srcs, sizes, count, attributes, &first, 1, streams[0]);
	else
		CALL(cuMemcpyBatchAsync, dsts, srcs, sizes, count, attributes, &first, 1, &failed, streams[0]);
	finish();
}

static void batch_in(void) { copy_batch(device, (address)pinned); }
static void batch_out(void) { copy_batch((address)pinned, device); }

// The layers are those of layers.go.
enum { LAYERS = 80 };

static void submit_layers(void) {
	for (int layer = 0; layer < LAYERS; layer++) {
		address temporaries[2] = {0};
		for (int i = 0; i < 2; i++) {
			CALL(cuMemAllocAsync, &temporaries[i], bytes, streams[i]);
			CALL(cuMemsetD32Async, temporaries[i], 0x04030201, bytes / 4, streams[i]);
		}
		for (int i = 0; i < 2; i++)
			CALL(cuMemFreeAsync, temporaries[i], streams[i]);
	}
}

static void finish_all(void) {
	for (int i = 0; i < THREADS; i++)
		CALL(cuStreamSynchronize, streams[i]);
}

static void layers(void) {
	submit_layers();
	finish();
	CALL(cuStreamSynchronize, streams[1]);
}

static int launches_each;

static void *launch_thread(void *stream) {
	CALL(cuCtxSetCurrent, context);
	for (int i = 0; i < launches_each; i++)
		launch_on(stream);
	return NULL;
}

static void launch_threads(int count) {
	pthread_t threads[THREADS];
	launches_each = count / THREADS;
	int started = 0;
	while (started < THREADS && !pthread_create(&threads[started], NULL, launch_thread, streams[started]))
		started++;
	if (started < THREADS)
		fail("pthread_create", -1);
	while (started--)
		CALL(pthread_join, threads[started], NULL);
}

static const struct {
	const char *name;
	void (*operation)(void);
} works[] = {
    {"launch", launch},           {"launch-wait", launch_wait}, {"launch-event", launch_event},
    {"launch-100", launch_100},   {"allocate", allocate},       {"pinned-in", pinned_in},
    {"pinned-out", pinned_out},   {"device", device_to_device}, {"pageable-in", pageable_in},
    {"pageable-out", pageable_out}, {"each-block", each_block}, {"batch-in", batch_in},
    {"batch-out", batch_out},     {"fill", fill},               {"layers", layers},
};

static int64_t now(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return (int64_t)t.tv_sec * 1000000000 + t.tv_nsec;
}

static int driver_lacks(const char *name) {
	if (!strncmp(name, "batch-", 6))
		return !cuMemcpyBatchAsync && !cuMemcpyBatchAsync_v2;
	return (!strcmp(name, "allocate") || !strcmp(name, "layers")) && !cuMemAllocAsync;
}

static int64_t batch(const char *name, int count) {
	void (*operation)(void) = NULL;
	for (size_t i = 0; i < sizeof works / sizeof *works; i++)
		if (!strcmp(name, works[i].name))
			operation = works[i].operation;
	int64_t start = now();
	if (operation)
		for (int i = 0; i < count; i++)
			operation();
	else if (!strcmp(name, "launch-threads"))
		launch_threads(count);
	else
		fail(name, -1);
	int64_t took = now() - start;
	finish_all();
	return took;
}

// The calling thread belongs to Go, so each entry leaves its current context as it was.
static void enter(void) { CALL(cuCtxPushCurrent_v2, context); }

static void leave(void) {
	handle left;
	CALL(cuCtxPopCurrent_v2, &left);
}

static handle pool; // of cuMemAllocAsync, if the driver has that

// reference_failure returns the first call that failed and its code, or an empty string.
const char *reference_failure(void) { return failure; }

// reference_open takes what both sides use. Each of the memories holds the largest transfer.
void reference_open(handle in_context, handle nop, address on_device, address also_on_device, void *pinned_memory, void *pageable_memory) {
	context = in_context, kernel = nop, device = on_device, other = also_on_device, pinned = pinned_memory, pageable = pageable_memory;
	enter();
	CALL(cuEventCreate, &event, DISABLE_TIMING);
	if (cuMemAllocAsync) { // like urgo's pool, it is to keep its memory across a wait
		int gpu = 0;
		uint64_t all = UINT64_MAX;
		CALL(cuCtxGetDevice, &gpu);
		CALL(cuDeviceGetDefaultMemPool, &pool, gpu);
		CALL(cuMemPoolSetAttribute, pool, RELEASE_THRESHOLD, &all);
	}
	leave();
}

// reference_borrow takes the streams, one for each thread, on which the next call works.
void reference_borrow(const handle *lent) { memcpy(streams, lent, sizeof streams); }

// reference_batch returns the nanoseconds of count operations, or -1 if the driver lacks a call for them.
int64_t reference_batch(const char *work, size_t size, int warm_up, int count) {
	if (driver_lacks(work))
		return -1;
	bytes = size;
	enter();
	batch(work, warm_up);
	int64_t took = batch(work, count);
	leave();
	return took;
}

// reference_layers_take returns the bytes that the layers take from the device, starting with an empty pool.
int64_t reference_layers_take(size_t size) {
	size_t before = 0, after = 0, total;
	bytes = size;
	enter();
	CALL(cuMemPoolTrimTo, pool, 0);
	CALL(cuMemGetInfo_v2, &before, &total);
	submit_layers();
	CALL(cuMemGetInfo_v2, &after, &total);
	finish_all();
	CALL(cuMemPoolTrimTo, pool, 0);
	leave();
	return (int64_t)(before - after);
}

// reference_close undoes reference_open.
void reference_close(void) {
	enter();
	CALL(cuEventDestroy_v2, event);
	leave();
}

// The first release ran this file as a program, which is what it still is without -shared.
// Usage: reference ORDINAL SIZE PTX_BYTES. It reads the PTX from standard input and answers 0.
// Then it answers each line "WORK BYTES WARM_UP COUNT" as reference_batch does.

static void answer(int64_t value) {
	if (*failure) {
		fprintf(stderr, "%s\n", failure);
		exit(1);
	}
	printf("%lld\n", (long long)value);
	fflush(stdout);
}

static void open_alone(int ordinal, size_t size, size_t ptx_bytes) {
	int gpu = 0;
	handle module = NULL;
	char *ptx = calloc(ptx_bytes + 1, 1);
	pageable = malloc(size);
	if (!ptx || !pageable || fread(ptx, 1, ptx_bytes, stdin) != ptx_bytes) {
		fail("reading the PTX", -1);
		return;
	}
	memset(pageable, 1, size);
	CALL(cuInit, 0);
	CALL(cuDeviceGet, &gpu, ordinal);
	CALL(cuDevicePrimaryCtxRetain, &context, gpu);
	CALL(cuCtxSetCurrent, context);
	CALL(cuModuleLoadData, &module, ptx);
	CALL(cuModuleGetFunction, &kernel, module, "nop");
	for (int i = 0; i < THREADS; i++)
		CALL(cuStreamCreate, &streams[i], NON_BLOCKING);
	CALL(cuMemAlloc_v2, &device, size);
	CALL(cuMemAlloc_v2, &other, size);
	CALL(cuMemHostAlloc, &pinned, size, PORTABLE);
	free(ptx);
	reference_open(context, kernel, device, other, pinned, pageable);
}

int main(int argc, char **argv) {
	if (argc == 4)
		open_alone(atoi(argv[1]), strtoull(argv[2], NULL, 10), strtoull(argv[3], NULL, 10));
	else
		fail("usage: reference ORDINAL SIZE PTX_BYTES", argc);
	answer(0);
	char work[32];
	size_t size;
	int warm_up, count;
	while (scanf("%31s %zu %d %d", work, &size, &warm_up, &count) == 4)
		answer(reference_batch(work, size, warm_up, count));
	return 0;
}
