// Times SYCL's submissions and allocations beside the driver's own launch, in turns. If the loader has
// another adapter for CUDA too, each call is also timed through that one.

#include "common.hpp"

#include <algorithm>
#include <chrono>
#include <dlfcn.h>
#include <functional>

using namespace sycl;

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

	void run() {
		auto start = std::chrono::steady_clock::now();
		for (int i = 0; i < batch; i++)
			once();
		times.push_back(std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() / batch);
		settle();
	}
};

static double median(std::vector<double> values) {
	std::sort(values.begin(), values.end());
	return values[values.size() / 2];
}

static double ratio(const Contender &c, const Contender &other) {
	std::vector<double> ratios;
	for (int round = 0; round < rounds; round++)
		ratios.push_back(c.times[round] / other.times[round]);
	return median(ratios);
}

static std::vector<Contender> calls(const device &d) {
	const context own{d};
	queue q{own, d, property::queue::in_order{}}, unordered{own, d};
	const Empty empty{nullptr, 1, 2};
	const nd_range<1> one{1, 1};
	int *memory = malloc_device<int>(64, q);
	auto wait = [=]() mutable { q.wait(), unordered.wait(); };
	return {
	    {"event dropped", [=]() mutable { q.parallel_for(one, empty); }, wait},
	    {"no event", [=]() mutable { ::ext::nd_launch(q, one, empty); }, wait},
	    {"event held until the next", [=, kept = sycl::event{}]() mutable { kept = q.parallel_for(one, empty); }, wait},
	    {"out of order", [=]() mutable { unordered.parallel_for(one, empty); }, wait},
	    {"chain, out of order", [=, last = sycl::event{}]() mutable { last = unordered.parallel_for(one, last, empty); }, wait},
	    {"local accessor", [=]() mutable {
		     q.submit([&](handler &h) {
			     local_accessor<int> local{32, h};
			     h.parallel_for(one, [=](nd_item<1> item) { local[item.get_local_id(0)] = 1; if (empty.b < 0) *empty.a = local[empty.c]; });
		     });
	     }, wait},
	    {"buffer accessor", [=, data = buffer<int>{32}]() mutable {
		     q.submit([&](handler &h) {
			     accessor out{data, h, write_only};
			     h.parallel_for(one, [=](nd_item<1>) { out[0] = 1; });
		     });
	     }, wait},
	    {"memcpy of 4 bytes", [=]() mutable { q.memcpy(memory, memory + 32, 4); }, wait},
	    {"malloc_device and free", [=] { sycl::free(sycl::malloc_device(4096, q), q); }, wait},
	};
}

static Contender bare_launch() {
	void *context, *module, *function, *stream;
	driver<void **, int>("cuDevicePrimaryCtxRetain")(&context, 0);
	driver<void *>("cuCtxSetCurrent")(context);
	driver<void **, const char *, int, void *, void *>("cuModuleLoadDataEx")(&module, empty_ptx, 0, nullptr, nullptr);
	driver<void **, void *, const char *>("cuModuleGetFunction")(&function, module, "empty");
	driver<void **, int>("cuStreamCreate")(&stream, 1);
	auto launch = driver<void *, int, int, int, int, int, int, int, void *, void **, void **>("cuLaunchKernel");
	auto synchronize = driver<void *>("cuStreamSynchronize");
	static Empty empty{nullptr, 1, 2};
	static void *arguments[] = {&empty.a, &empty.b, &empty.c};
	return {"cuLaunchKernel in C", [=] { launch(function, 1, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr); }, [=] { synchronize(stream); }};
}

CASE(speed) {
	std::vector<Contender> ours, others;
	for (const platform &p : platform::get_platforms())
		if (p.get_backend() == backend::ext_oneapi_cuda)
			(ours.empty() && p.get_info<info::platform::name>().find("urgo") == 0 ? ours : others) = calls(p.get_devices()[0]);
	CHECK(!ours.empty());
	Contender bare = bare_launch();
	for (int round = 0; round < rounds; round++) {
		bare.run();
		for (size_t i = 0; i < ours.size(); i++) {
			if (round % 2 && !others.empty()) // whoever goes second finds SYCL's code warm
				others[i].run();
			ours[i].run();
			if (round % 2 == 0 && !others.empty())
				others[i].run();
		}
	}
	printf("%-26s %6.2f us\n", bare.name, median(bare.times));
	for (size_t i = 0; i < ours.size(); i++) {
		printf("%-26s %6.2f us  %5.2fx C", ours[i].name, median(ours[i].times), ratio(ours[i], bare));
		if (!others.empty())
			printf("  %5.2fx the other adapter's %.2f us", ratio(ours[i], others[i]), median(others[i].times));
		puts("");
	}
}
