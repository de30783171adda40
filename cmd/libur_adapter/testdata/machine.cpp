// What a SYCL program does on four simulated devices, and what the simulator tells it.

#include "common.hpp"

constexpr size_t n = 256;

static sycl::event add(queue &q, int *x, int addend) {
	return q.parallel_for(range{n}, [=](id<1> i) {
		sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::system>{x[i]} += addend;
	});
}

static std::vector<queue> queues() {
	std::vector<queue> all;
	for (const auto &device : gpus())
		all.push_back(ordered(device));
	CHECK(all.size() == 4);
	return all;
}

CASE(peer_atomics) {
	auto q = queues();
	auto owner = q[0].get_device();
	int *x = sycl::malloc_device<int>(n, q[0]);
	q[0].fill(x, 0, n).wait();
	for (int i = 1; i < 4; i++) {
		CHECK(q[i].get_device().ext_oneapi_can_access_peer(owner, sycl::ext::oneapi::peer_access::atomics_supported));
		q[i].get_device().ext_oneapi_enable_peer_access(owner);
	}
	for (int i = 0; i < 4; i++)
		add(q[i], x, 1 << i);
	for (auto &each : q)
		each.wait_and_throw();
	CHECK(fetch(q[0], x, n) == std::vector<int>(n, 15));
	for (int i = 1; i < 4; i++)
		q[i].get_device().ext_oneapi_disable_peer_access(owner);
	sycl::free(x, q[0]);
}

CASE(peer_copies) {
	auto q = queues();
	q[1].get_device().ext_oneapi_enable_peer_access(q[0].get_device()); // the other hops are staged
	auto values = counting(n);
	int *from = sycl::malloc_device<int>(n, q[0]);
	auto done = q[0].copy(values.data(), from, n);
	for (int i = 1; i < 4; i++) {
		int *to = sycl::malloc_device<int>(n, q[i]);
		CHECK(sycl::get_pointer_device(to, q[i].get_context()) == q[i].get_device());
		q[i].copy(from, to, n, done);
		done = add(q[i], from = to, 1);
	}
	CHECK(fetch(q[3], from, n) == counting(n, 3));
	q[1].get_device().ext_oneapi_disable_peer_access(q[0].get_device());
}

CASE(buffer_migration) {
	auto q = queues();
	auto values = counting(n);
	{
		sycl::buffer<int> buffer{values};
		for (int step = 0; step < 12; step++)
			q[step * 3 % 4].submit([&](handler &h) {
				sycl::accessor x{buffer, h};
				h.parallel_for(range{n}, [=](id<1> i) { x[i] += step; });
			});
	}
	CHECK(values == counting(n, 66));
}

// DPC++ puts such a variable in every image, so it is right only in a program of one image, as this is.
ext::device_global<int, decltype(ext::properties{ext::device_image_scope})> in_image;

CASE(a_variable_on_each_device) {
	auto q = queues();
	auto values = counting(4, 10);
	for (int i = 0; i < 4; i++) {
		q[i].copy(&values[i], in_image);
		q[i].single_task([] { in_image = in_image * 2; });
	}
	for (int i = 0; i < 4; i++)
		q[i].copy(in_image, &values[i]).wait();
	CHECK(values == std::vector{20, 22, 24, 26});
}

CASE(separate_contexts) {
	auto devices = gpus();
	queue a{sycl::context{devices[0]}, devices[0]}, b{sycl::context{devices[1]}, devices[1]};
	int *x = sycl::malloc_device<int>(n, a), *y = sycl::malloc_device<int>(n, b);
	b.copy(x, y, n, a.fill(x, 6, n)).wait();
	CHECK(fetch(b, y, n) == std::vector<int>(n, 6));
	sycl::free(x, a);
	sycl::free(y, b);
}

CASE(misused_peer_calls) {
	auto d = gpus();
	CHECK(has(thrown([&] { d[0].ext_oneapi_disable_peer_access(d[1]); }), "not enabled"));
	d[0].ext_oneapi_enable_peer_access(d[1]);
	CHECK(has(thrown([&] { d[0].ext_oneapi_enable_peer_access(d[1]); }), "already enabled"));
	d[0].ext_oneapi_disable_peer_access(d[1]);
}

CASE(forgotten_peer_access) {
	auto q = queues();
	int *x = sycl::malloc_device<int>(n, q[1]);
	q[1].fill(x, 0, n).wait();
	auto message = thrown([&] { add(q[0], x, 1).wait_and_throw(); });
	CHECK(has(message, "urgo: ") && has(message, "peer access"));
}

CASE(overrun) {
	queue q = ordered();
	int *x = sycl::malloc_device<int>(n - 1, q);
	q.fill(x, 0, n - 1);
	auto message = thrown([&] {
		add(q, x, 1);
		q.wait_and_throw();
	});
	CHECK(has(message, "urgo: ") && has(message, "out of bounds"));
}

CASE(refused_instruction) {
	auto message = thrown([] {
		ordered().single_task([] {
#ifdef __SYCL_DEVICE_ONLY__
			asm volatile("brkpt;");
#endif
		});
	});
	CHECK(has(message, "brkpt") && has(message, "line "));
}

CASE(copy_from_freed_memory) {
	queue q = ordered();
	int *x = sycl::malloc_device<int>(n, q);
	sycl::free(x, q);
	CHECK(has(thrown([&] { fetch(q, x, n); }), "freed"));
}

// This needs a topology in which device 0 cannot reach 1, and has no atomics on 2.
CASE(missing_links) {
	using sycl::ext::oneapi::peer_access;
	auto d = gpus();
	CHECK(!d[0].ext_oneapi_can_access_peer(d[1]) && d[1].ext_oneapi_can_access_peer(d[0]));
	CHECK(d[0].ext_oneapi_can_access_peer(d[2]) && !d[0].ext_oneapi_can_access_peer(d[2], peer_access::atomics_supported));
	CHECK(has(thrown([&] { d[0].ext_oneapi_enable_peer_access(d[1]); }), "urgo: "));
}

// This needs Intel's CPU device, which takes and gives a buffer but runs no kernel here.
CASE(beside_opencl) {
	queue gpu = ordered(), cpu{sycl::cpu_selector_v};
	auto values = counting(n);
	sycl::buffer<int> first{values}, second{range{n}}, third{range{n}};
	auto copy = [](queue &q, auto &from, auto &to) {
		q.submit([&](handler &h) { h.copy(sycl::accessor{from, h, sycl::read_only}, sycl::accessor{to, h, sycl::write_only}); });
	};
	copy(gpu, first, second);
	copy(cpu, second, third);
	copy(gpu, third, second);
	CHECK(sycl::host_accessor{second}[n - 1] == n - 1);
}

// This needs a CUDA toolkit on the PATH.
CASE(kernel_compiler) {
	queue q = ordered();
	CHECK(q.get_device().ext_oneapi_can_build(ext::source_language::sycl));
	auto source = ext::create_kernel_bundle_from_source(q.get_context(), ext::source_language::sycl, R"(
		#include <sycl/ext/oneapi/free_function_queries.hpp>
		#include <sycl/ext/oneapi/kernel_properties/properties.hpp>
		namespace ext = sycl::ext::oneapi;
		extern "C" SYCL_EXT_ONEAPI_FUNCTION_PROPERTY((ext::experimental::nd_range_kernel<1>)) void count(int *x) {
			size_t i = ext::this_work_item::get_nd_item<1>().get_global_id(0);
			x[i] = i;
		})");
	auto count = ext::build(source, {q.get_device()}).ext_oneapi_get_kernel("count");
	int *x = sycl::malloc_device<int>(n, q);
	q.submit([&](handler &h) {
		h.set_arg(0, x);
		h.parallel_for(nd_range<1>{n, 32}, count);
	});
	CHECK(fetch(q, x, n) == counting(n));
	sycl::free(x, q);
}
