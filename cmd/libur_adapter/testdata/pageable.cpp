// Times SYCL's copies to and from ordinary host memory beside the CUDA driver's own, in turns.
// It exits with 1 if a row misses its target.

#include "common.hpp"

#include <algorithm>
#include <chrono>
#include <dlfcn.h>

constexpr int rounds = 21, copies = 32;
constexpr size_t sizes[] = {64, 1 << 10, 4 << 10, 16 << 10, 64 << 10, 128 << 10, 256 << 10, 512 << 10, 1 << 20, 2 << 20};
constexpr double target = 1.25;

template <class... Args> static auto driver(const char *name) {
	const char *path = getenv("URGO_CUDA_LIBRARY");
	auto *function = reinterpret_cast<int (*)(Args...)>(dlsym(dlopen(path ? path : "libcuda.so.1", RTLD_NOW), name));
	CHECK(function != nullptr);
	return [=](Args... args) { CHECK(function(args...) == 0); };
}

// microseconds times one copy, of which each has a wait of its own or a whole burst shares one.
template <class Copy, class Wait> static double microseconds(bool burst, Copy copy, Wait wait) {
	auto batch = [&](int count) {
		auto start = std::chrono::steady_clock::now();
		for (int i = 1; i <= count; i++) {
			copy();
			if (!burst || i == count)
				wait();
		}
		return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() / count;
	};
	batch(copies / 4); // the other side has just filled the caches
	return batch(copies);
}

static double median(std::vector<double> values) {
	std::sort(values.begin(), values.end());
	return values[values.size() / 2];
}

// However a copy is made, it has read its source when it returns. Only a real driver can show that.
CASE(a_source_can_change_at_once) {
	queue q = ordered();
	constexpr int count = 200;
	for (size_t length : {1, 1024, 4096, 8192}) {
		int *device = sycl::malloc_device<int>(count * length, q);
		std::vector<int> source(length);
		for (int i = 0; i < count; i++) {
			std::fill(source.begin(), source.end(), i);
			q.memcpy(device + i * length, source.data(), length * sizeof(int));
		}
		auto copied = fetch(q, device, count * length);
		for (size_t i = 0; i < copied.size(); i++)
			CHECK(copied[i] == int(i / length));
		sycl::free(device, q);
	}
}

CASE(pageable) {
	queue q = ordered();
	std::vector<char> host(std::end(sizes)[-1], 1);
	char *device = sycl::malloc_device<char>(host.size(), q);
	q.memcpy(device, device + 1, 1).wait(); // as in a real program, the shim now has the queue's stream too
	void *context, *stream;
	driver<void **, int>("cuDevicePrimaryCtxRetain")(&context, 0);
	driver<void *>("cuCtxSetCurrent")(context);
	driver<void **, int>("cuStreamCreate")(&stream, 1);
	auto synchronize = driver<void *>("cuStreamSynchronize");

	int missed = 0;
	for (bool in : {true, false}) {
		auto plain = driver<void *, void *, size_t, void *>(in ? "cuMemcpyHtoDAsync_v2" : "cuMemcpyDtoHAsync_v2");
		void *dst = in ? device : host.data(), *src = in ? host.data() : device;
		for (bool burst : {false, true})
			for (size_t size : sizes) {
				std::vector<double> ours, theirs, ratios;
				for (int round = 0; round < rounds; round++) {
					ours.push_back(microseconds(burst, [&] { q.memcpy(dst, src, size); }, [&] { q.wait(); }));
					theirs.push_back(microseconds(burst, [&] { plain(dst, src, size, stream); }, [&] { synchronize(stream); }));
					ratios.push_back(ours.back() / theirs.back());
				}
				bool met = median(ratios) <= target;
				missed += !met;
				printf("%-11s %-9s %8zu bytes  SYCL %7.2f us  CUDA %7.2f us  %5.2fx  %s\n", in ? "to device" : "from device", burst ? "in bursts" : "singly",
				       size, median(ours), median(theirs), median(ratios), met ? "met" : "MISSED");
			}
	}
	sycl::free(device, q);
	CHECK(missed == 0);
}
