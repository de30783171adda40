// Times SYCL's submissions and allocations beside the driver's own launch, in turns.

#include "common.hpp"

#include <algorithm>
#include <chrono>
#include <dlfcn.h>
#include <functional>

constexpr int rounds = 101, batch = 200;

static const char empty_ptx[] = ".version 7.0\n.target sm_70\n.address_size 64\n"
                                ".visible .entry empty(.param .u64 a, .param .u32 b, .param .u32 c) { ret; }\n";

template <class... Args> static auto driver(const char *name) {
	const char *path = getenv("URGO_CUDA_LIBRARY");
	auto *function = reinterpret_cast<int (*)(Args...)>(dlsym(dlopen(path ? path : "libcuda.so.1", RTLD_NOW), name));
	CHECK(function != nullptr);
	return [=](Args... args) { CHECK(function(args...) == 0); };
}

struct Empty {
	int *a, b, c;
	void operator()(nd_item<1>) const {
		if (b < 0) // keeps the three parameters
			*a = c;
	}
};

struct Contender {
	const char *name;
	std::function<void()> once, settle;
	std::vector<double> times;
};

CASE(speed) {
	queue q = ordered(), unordered{gpus()[0]};
	void *context, *module, *function, *stream;
	driver<void **, int>("cuDevicePrimaryCtxRetain")(&context, 0);
	driver<void *>("cuCtxSetCurrent")(context);
	driver<void **, const char *, int, void *, void *>("cuModuleLoadDataEx")(&module, empty_ptx, 0, nullptr, nullptr);
	driver<void **, void *, const char *>("cuModuleGetFunction")(&function, module, "empty");
	driver<void **, int>("cuStreamCreate")(&stream, 1);
	auto launch = driver<void *, int, int, int, int, int, int, int, void *, void **, void **>("cuLaunchKernel");
	auto synchronize = driver<void *>("cuStreamSynchronize");

	Empty empty{nullptr, 1, 2};
	void *arguments[] = {&empty.a, &empty.b, &empty.c};
	const nd_range<1> one{1, 1};
	auto wait = [&] { q.wait(); };
	std::vector<Contender> all{
	    {"cuLaunchKernel in C", [&] { launch(function, 1, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr); }, [&] { synchronize(stream); }},
	    {"submit with an event", [&] { q.parallel_for(one, empty); }, wait},
	    {"submit without an event", [&] { ext::nd_launch(q, one, empty); }, wait},
	    {"submit, keeping the event", [&, kept = sycl::event{}]() mutable { kept = q.parallel_for(one, empty); }, wait},
	    {"submit out of order", [&] { unordered.parallel_for(one, empty); }, [&] { unordered.wait(); }},
	    {"single_task with an event", [&] { q.single_task([] {}); }, wait},
	    {"single_task without", [&] { ext::single_task(q, [] {}); }, wait},
	    {"malloc_device and free", [&] { sycl::free(sycl::malloc_device(4096, q), q); }, wait},
	};
	for (int round = 0; round < rounds; round++)
		for (auto &c : all) {
			auto start = std::chrono::steady_clock::now();
			for (int i = 0; i < batch; i++)
				c.once();
			c.times.push_back(std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() / batch);
			c.settle();
		}
	for (auto &c : all) {
		std::sort(c.times.begin(), c.times.end());
		printf("%-26s %6.2f us  %5.2fx  (quartiles %.2f, %.2f)\n", c.name, c.times[rounds / 2], c.times[rounds / 2] / all[0].times[rounds / 2],
		       c.times[rounds / 4], c.times[3 * rounds / 4]);
	}
}
