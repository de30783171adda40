// What a SYCL program does on one device, simulated or real.

#include "common.hpp"

#include <sycl/ext/oneapi/experimental/async_alloc/async_alloc.hpp>
#include <sycl/ext/oneapi/experimental/async_alloc/memory_pool.hpp>
#include <thread>

constexpr size_t n = 1024;

CASE(usm) {
	queue q{gpus()[0]};
	for (auto kind : {sycl::usm::alloc::device, sycl::usm::alloc::shared, sycl::usm::alloc::host}) {
		int *x = sycl::aligned_alloc<int>(4096, n, q, kind);
		CHECK(x != nullptr && reinterpret_cast<uintptr_t>(x) % 4096 == 0);
		CHECK(sycl::get_pointer_type(x + 5, q.get_context()) == kind);
		auto values = counting(n);
		auto copied = q.prefetch(x, n * sizeof(int), q.copy(values.data(), x, n));
		q.parallel_for(range{n}, copied, [=](id<1> i) { x[i] += 7; }).wait();
		CHECK(fetch(q, x, n) == counting(n, 7));
		q.memset(x, 1, 8, q.fill(x, 5, n)).wait();
		CHECK(fetch(q, x, 3) == std::vector{0x01010101, 0x01010101, 5});
		sycl::free(x, q);
	}
	int local;
	CHECK(sycl::get_pointer_type(&local, q.get_context()) == sycl::usm::alloc::unknown);
	CHECK(sycl::malloc_device(size_t{1} << 50, q) == nullptr);
}

CASE(usm_rectangles) {
	queue q = ordered();
	int *x = sycl::malloc_device<int>(64, q);
	auto values = counting(64), want = std::vector<int>(64, -1);
	q.fill(x, -1, 64);
	q.ext_oneapi_copy2d(values.data(), 4, x + 1, 8, 3, 2);
	q.ext_oneapi_fill2d(x + 24, 8, 9, 2, 5);
	for (int row = 0; row < 2; row++)
		std::iota(&want[1 + 8 * row], &want[4 + 8 * row], 4 * row);
	for (int row = 3; row < 8; row++)
		want[8 * row] = want[8 * row + 1] = 9;
	CHECK(fetch(q, x, 64) == want);
	sycl::free(x, q);
}

CASE(large_copies) {
	queue q = ordered();
	auto values = counting(5'000'001);
	int *x = sycl::malloc_device<int>(values.size(), q);
	q.copy(values.data(), x, values.size());
	CHECK(fetch(q, x, values.size()) == values);
	ext::prepare_for_device_copy(values.data(), values.size() * sizeof(int), q);
	q.fill(x, 3, values.size());
	q.copy(x, values.data(), values.size()).wait();
	ext::release_from_device_copy(values.data(), q);
	CHECK(values == std::vector<int>(values.size(), 3));
	sycl::free(x, q);
}

CASE(ordered_allocation) {
	queue q = ordered();
	ext::memory_pool pool{q, sycl::usm::alloc::device};
	auto *a = static_cast<int *>(ext::async_malloc(q, sycl::usm::alloc::device, n * sizeof(int)));
	auto *b = static_cast<int *>(ext::async_malloc_from_pool(q, n * sizeof(int), pool));
	q.fill(a, 4, n);
	q.copy(a, b, n);
	ext::async_free(q, a);
	CHECK(fetch(q, b, n) == std::vector<int>(n, 4));
	CHECK(pool.get_used_size_current() == n * sizeof(int) && pool.get_reserved_size_current() >= n * sizeof(int));
	ext::async_free(q, b);
	q.wait();
	CHECK(pool.get_used_size_current() == 0);
}

CASE(buffers) {
	queue q{gpus()[0]};
	auto a = counting(n), sums = std::vector<int>(n);
	{
		sycl::buffer<int> in{a.cbegin(), a.cend()}, between{range{n}}, out{sums};
		q.submit([&](handler &h) { h.fill(sycl::accessor{between, h, sycl::write_only, sycl::no_init}, 3); });
		q.submit([&](handler &h) {
			sycl::accessor x{in, h, sycl::read_only}, y{between, h, sycl::read_only};
			sycl::accessor z{out, h, sycl::write_only};
			h.parallel_for(range{n}, [=](id<1> i) { z[i] = x[i] + y[i]; });
		});
		{
			sycl::host_accessor seen{out};
			CHECK(seen[10] == 13);
			seen[0] = 100;
		}
		sycl::buffer<int> half{out, id{n / 2}, range{n / 2}};
		q.submit([&](handler &h) {
			sycl::accessor z{half, h};
			h.parallel_for(range{n / 2}, [=](id<1> i) { z[i] = -z[i]; });
		});
	}
	CHECK(sums[0] == 100 && sums[1] == 4 && sums[n / 2 - 1] == n / 2 + 2 && sums[n / 2] == -int(n / 2 + 3));
}

CASE(buffer_rectangles) {
	queue q{gpus()[0]};
	auto cube = counting(6 * 5 * 4);
	std::vector<int> part(2 * 3 * 2);
	sycl::buffer<int, 3> from{cube.data(), range{6, 5, 4}}, to{range{4, 4, 4}};
	const range<3> box{2, 3, 2};
	q.submit([&](handler &h) {
		h.copy(sycl::accessor{from, h, box, id{1, 2, 1}, sycl::read_only}, sycl::accessor{to, h, box, id{2, 0, 2}, sycl::write_only});
	});
	q.submit([&](handler &h) { h.copy(sycl::accessor{to, h, box, id{2, 0, 2}, sycl::read_only}, part.data()); }).wait();
	for (int i = 0; i < 12; i++)
		CHECK(part[i] == (1 + i / 6) * 20 + (2 + i / 2 % 3) * 4 + 1 + i % 2);
	q.submit([&](handler &h) { h.copy(part.data(), sycl::accessor{from, h, box, id{0, 0, 0}, sycl::write_only}); });
	sycl::host_accessor seen{from};
	CHECK(seen[1][2][1] == part[11] && seen[1][2][2] == 30);
}

CASE(reductions) {
	queue q{gpus()[0]};
	int *sum = sycl::malloc_shared<int>(1, q), largest = 0;
	*sum = 5;
	q.parallel_for(range{n + 3}, sycl::reduction(sum, sycl::plus<>()), [](id<1> i, auto &s) { s += int(i); }).wait();
	CHECK(*sum == 5 + (n + 3) * (n + 2) / 2);
	{
		sycl::buffer<int> result{&largest, 1};
		q.submit([&](handler &h) {
			h.parallel_for(nd_range<1>{n, 64}, sycl::reduction(result, h, sycl::maximum<>()),
			               [](nd_item<1> item, auto &m) { m.combine(int(item.get_global_id(0) * 7 % 1001)); });
		});
	}
	CHECK(largest == 994);
	sycl::free(sum, q);
}

CASE(group_algorithms) {
	queue q = ordered();
	int *out = sycl::malloc_shared<int>(4 * 256, q);
	q.parallel_for(nd_range<1>{256, 128}, [=](nd_item<1> item) {
		int i = item.get_global_id(0);
		out[4 * i] = sycl::reduce_over_group(item.get_group(), i, sycl::plus<>());
		out[4 * i + 1] = sycl::exclusive_scan_over_group(item.get_group(), 2, sycl::plus<>());
		out[4 * i + 2] = sycl::group_broadcast(item.get_group(), i, 3);
		out[4 * i + 3] = sycl::permute_group_by_xor(item.get_sub_group(), i, 1);
	}).wait();
	for (int i = 0; i < 256; i++) {
		int first = i / 128 * 128;
		CHECK(out[4 * i] == 128 * first + 127 * 64 && out[4 * i + 1] == 2 * (i - first));
		CHECK(out[4 * i + 2] == first + 3 && out[4 * i + 3] == (i ^ 1));
	}
	sycl::free(out, q);
}

CASE(local_memory) {
	queue q = ordered();
	double *out = sycl::malloc_shared<double>(64, q);
	q.submit([&](handler &h) {
		sycl::local_accessor<char> odd{3, h};
		sycl::local_accessor<double> wide{64, h};
		h.parallel_for(nd_range<1>{64, 64}, [=](nd_item<1> item) {
			size_t i = item.get_local_id(0);
			wide[i] = i;
			if (i < 3)
				odd[i] = 10 * i;
			sycl::group_barrier(item.get_group());
			out[i] = wide[63 - i] + odd[i % 3];
		});
	}).wait();
	for (int i = 0; i < 64; i++)
		CHECK(out[i] == 63 - i + 10 * (i % 3));
	sycl::free(out, q);
}

CASE(scratch_memory) {
	queue q = ordered();
	int *out = sycl::malloc_shared<int>(32, q);
	q.submit([&](handler &h) {
		sycl::local_accessor<int> beside{32, h};
		ext::launch_config config{nd_range<1>{32, 32}, ext::properties{ext::work_group_scratch_size{32 * sizeof(int)}}};
		ext::nd_launch(h, config, [=](nd_item<1> item) {
			int *scratch = static_cast<int *>(ext::get_work_group_scratch_memory()), i = item.get_local_id(0);
			scratch[i] = i, beside[i] = 100;
			sycl::group_barrier(item.get_group());
			out[i] = scratch[31 - i] + beside[i];
		});
	}).wait();
	CHECK(out[0] == 131 && out[31] == 100);
	sycl::free(out, q);
}

CASE(atomics) {
	queue q = ordered();
	auto *counts = sycl::malloc_device<uint64_t>(4, q);
	q.fill<uint64_t>(counts, 0, 4);
	q.parallel_for(range{n}, [=](id<1> i) {
		sycl::atomic_ref<uint64_t, sycl::memory_order::acq_rel, sycl::memory_scope::device>{counts[i % 4]} += 2;
	});
	CHECK(fetch(q, counts, 4) == std::vector<uint64_t>(4, n / 2));
	sycl::free(counts, q);
}

CASE(global_offset) {
	queue q = ordered();
	int *x = sycl::malloc_shared<int>(6 * 8, q);
	q.fill(x, 0, 6 * 8);
	q.submit([&](handler &h) {
		h.parallel_for(range{2, 3}, id{3, 4}, [=](sycl::item<2> i) { x[i[0] * 8 + i[1]] = 1; });
	}).wait();
	for (int i = 0; i < 6 * 8; i++)
		CHECK(x[i] == (i / 8 >= 3 && i / 8 < 5 && i % 8 >= 4 && i % 8 < 7));
	sycl::free(x, q);
}

struct Required {
	size_t *out;
	void operator()(nd_item<2> item) const { *out = 100 * item.get_local_range(0) + item.get_local_range(1); }
	auto get(ext::properties_tag) const { return ext::properties{ext::work_group_size<2, 16>}; }
};

struct Limited {
	int *out;
	void operator()(id<1> i) const { out[i] = i; }
	auto get(ext::properties_tag) const { return ext::properties{ext::max_linear_work_group_size<48>}; }
};

CASE(group_sizes) {
	queue q = ordered();
	size_t *size = sycl::malloc_shared<size_t>(1, q);
	q.parallel_for(nd_range<2>{{4, 32}, {2, 16}}, Required{size}).wait();
	CHECK(*size == 216);
	CHECK(has(thrown([&] { q.parallel_for(nd_range<2>{{4, 32}, {4, 8}}, Required{size}); }), "required work-group size"));
	int *x = sycl::malloc_device<int>(512, q);
	q.parallel_for(range{512}, Limited{x});
	CHECK(fetch(q, x, 512) == counting(512));
	sycl::free(size, q);
	sycl::free(x, q);
}

template <size_t... extents> struct Ids {
	size_t *out;
	void operator()(nd_item<3> item) const { out[item.get_global_linear_id()] = 1000 * item.get_global_linear_id() + item.get_local_linear_id(); }
	auto get(ext::properties_tag) const { return ext::properties{ext::work_group_size<extents...>}; }
};

struct Together {
	void operator()(nd_item<3> item) const { sycl::group_barrier(item.get_group()); }
	auto get(ext::properties_tag) const { return ext::properties{ext::work_group_size<1, 1, 64>}; }
};

// DPC++ 2025.3 miscompiles all of these: see requiredgroup.go.
CASE(required_sizes_of_three_extents) {
	queue q = ordered();
	size_t *out = sycl::malloc_shared<size_t>(16 * 4 * 128, q);
	q.parallel_for(nd_range<3>{{16, 4, 2}, {8, 4, 2}}, Ids<8, 4, 2>{out}).wait();
	for (size_t i = 0; i < 128; i++)
		CHECK(out[i] == 1000 * i + i % 64);
	q.parallel_for(nd_range<3>{{2, 2, 128}, {1, 1, 64}}, Ids<1, 1, 64>{out}).wait();
	for (size_t i = 0; i < 512; i++)
		CHECK(out[i] / 1000 == i);
	CHECK(has(thrown([&] { q.parallel_for(nd_range<3>{{1, 1, 64}, {1, 1, 64}}, Together{}); }), "miscompiled"));
	sycl::free(out, q);
}

struct Rows {
	int *counts;
	void operator()(id<2> i) const {
		if (i[0] >= 99'999)
			counts[i[1]]++;
	}
};

struct LimitedRows : Rows {
	auto get(ext::properties_tag) const { return ext::properties{ext::max_linear_work_group_size<64>}; }
};

// A grid has at most 65,535 groups on its second axis.
CASE(tall_ranges) {
	queue q = ordered();
	int *counts = sycl::malloc_device<int>(256, q);
	q.fill(counts, 0, 256);
	q.parallel_for(range<2>{100'000, 256}, Rows{counts});
	q.parallel_for(range<2>{100'000, 64}, LimitedRows{counts});
	auto got = fetch(q, counts, 256);
	CHECK(got[0] == 2 && got[63] == 2 && got[64] == 1 && got[255] == 1);
	sycl::free(counts, q);
}

// Each message names the true cause, whether SYCL has worked it out or passes urgo's on.
CASE(refused_launches) {
	queue q = ordered();
	auto launch = [&](nd_range<2> size, size_t local = 1) {
		return thrown([&] {
			q.submit([&](handler &h) {
				sycl::local_accessor<char> tile{local, h};
				h.parallel_for(size, [=](nd_item<2>) { tile[0] = 0; });
			});
		});
	};
	CHECK(has(launch({{100'000, 1}, {1, 1}}), "Number of work-groups"));
	CHECK(has(launch({{8, 8}, {3, 1}}), "Non-uniform"));
	CHECK(has(launch({{1, 2048}, {1, 2048}}), "cannot exceed"));
	CHECK(has(launch({{1, 1}, {1, 1}}, 1 << 20), "local memory"));
	CHECK(has(thrown([&] { q.parallel_for(range<3>{1, 65'537, 1}, [](id<3>) {}); }), "more groups"));
	CHECK(has(thrown([&] { q.parallel_for(nd_range<3>{{8 << 16, 4, 2}, {8, 4, 2}}, Ids<8, 4, 2>{}); }), "more groups"));
}

// A simulated device allots no registers, so it runs the larger group too.
CASE(too_many_registers) {
	queue q = ordered();
	constexpr int live = 100;
	float *x = sycl::malloc_device<float>(live * 1024, q);
	q.fill(x, 0.f, live * 1024);
	auto launch = [&] {
		q.parallel_for<class Greedy>(nd_range<1>{1024, 1024}, [=](nd_item<1> item) {
			volatile float *own = x + item.get_global_id(0) * live;
			float held[live];
#pragma unroll
			for (int i = 0; i < live; i++)
				held[i] = own[i];
#pragma unroll
			for (int i = 0; i < live; i++)
				own[i] = held[live - 1 - i];
		}).wait();
	};
	auto name = sycl::get_kernel_id<class Greedy>();
	auto kernel = sycl::get_kernel_bundle<sycl::bundle_state::executable>(q.get_context(), {q.get_device()}, {name}).get_kernel(name);
	auto most = q.get_device().get_info<sycl::ext::codeplay::experimental::info::device::max_registers_per_work_group>();
	auto each = kernel.get_info<sycl::info::kernel_device_specific::ext_codeplay_num_regs>(q.get_device());
	CHECK(most == 65536 && (each == 0 || each * 1024 > most));
	if (each == 0)
		launch();
	else
		CHECK(has(thrown(launch), "number of registers"));
	sycl::free(x, q);
}

ext::device_global<int[4]> anywhere;

// While the variable is being set up, DPC++ 2025.3 can release the wrong event and then use it.
// That would hit any case, as all share one image. So a first kernel is waited for.
__attribute__((constructor)) static void set_up_the_variable_first() {
	before_cases = [] { ordered().single_task([] { anywhere[0] = 0; }).wait(); };
}

CASE(device_globals) {
	queue q = ordered();
	int values[4] = {1, 2, 3, 4};
	q.copy(values, anywhere);
	q.single_task([] { anywhere[0] = anywhere[1] + anywhere[3]; });
	q.copy(anywhere, values).wait();
	CHECK(values[0] == 6);
}

constexpr sycl::specialization_id<int> factor{2};

CASE(kernel_bundles) {
	queue q = ordered();
	int *x = sycl::malloc_shared<int>(1, q);
	q.submit([&](handler &h) {
		h.set_specialization_constant<factor>(21);
		h.single_task<class Specialized>([=](sycl::kernel_handler k) { *x = k.get_specialization_constant<factor>(); });
	}).wait();
	CHECK(*x == 21);
	auto name = sycl::get_kernel_id<class Specialized>();
	auto kernel = sycl::get_kernel_bundle<sycl::bundle_state::executable>(q.get_context(), {name}).get_kernel(name);
	CHECK(kernel.get_info<sycl::info::kernel_device_specific::work_group_size>(q.get_device()) >= 32);
	sycl::free(x, q);
}

static sycl::event triple_and_add(queue &q, int *x, int addend, std::vector<sycl::event> after = {}) {
	return q.parallel_for(range{n}, after, [=](id<1> i) { x[i] = 3 * x[i] + addend; });
}

CASE(host_tasks) {
	queue q{gpus()[0]};
	int *x = sycl::malloc_host<int>(n, q);
	auto first = triple_and_add(q, x, 1, {q.fill(x, 1, n)});
	auto changed = q.submit([&](handler &h) {
		h.depends_on(first);
		h.host_task([=] { x[0] *= 10; });
	});
	triple_and_add(q, x, 2, {changed}).wait();
	CHECK(x[0] == 122 && x[1] == 14);
	sycl::free(x, q);
}

CASE(events_and_barriers) {
	queue q{gpus()[0]}, other{gpus()[0]};
	constexpr int chains = 7;
	int *x = sycl::malloc_device<int>(chains * n, q);
	q.fill(x, 0, chains * n);
	q.ext_oneapi_submit_barrier();
	for (int i = 0; i < chains; i++)
		triple_and_add(q, x + i * n, 0, {triple_and_add(other, x + i * n, 1, {triple_and_add(q, x + i * n, i)})});
	auto all = q.ext_oneapi_submit_barrier();
	while (all.get_info<sycl::info::event::command_execution_status>() != sycl::info::event_command_status::complete)
		std::this_thread::yield();
	auto values = fetch(other, x, chains * n);
	for (size_t i = 0; i < chains * n; i++)
		CHECK(values[i] == 9 * int(i / n) + 3);
	q.wait();
	CHECK(q.ext_oneapi_empty());
	sycl::free(x, q);
}

CASE(repeated_launches) {
	for (queue q : {ordered(), queue{gpus()[0]}}) {
		int *sums = sycl::malloc_device<int>(3, q);
		q.fill(sums, 0, 3).wait();
		sycl::event kept;
		for (int i = 0; i < 300; i++) {
			auto done = q.parallel_for(nd_range<1>{size_t{2} << i % 2, 2}, [sum = sums + i % 3, i](nd_item<1>) {
				sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::device>{*sum} += i;
			});
			if (i % 7 == 0)
				kept = done;
			if (i % 50 == 0)
				kept.wait();
		}
		q.wait();
		CHECK(fetch(q, sums, 3) == std::vector{44700, 44700, 45300});
		sycl::free(sums, q);
	}
}

// An event covers its own command, and not a later one that waits for the host.
CASE(event_ends_at_its_command) {
	queue q = ordered();
	int *flag = sycl::malloc_host<int>(2, q), *x = sycl::malloc_device<int>(n, q);
	auto hold = [&] {
		q.single_task([=] {
			sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::system> released{*flag};
			for (int patience = 20'000'000; released.load() == 0; patience--)
				if (patience == 0) {
					flag[1] = 1;
					return;
				}
		});
	};
	flag[0] = 1, flag[1] = 0;
	q.fill(x, 0, n);
	hold(); // a driver may not load a kernel while another spins
	triple_and_add(q, x, 0).wait();
	flag[0] = 0;
	auto first = triple_and_add(q, x, 0);
	hold();
	first.wait();
	__atomic_store_n(flag, 1, __ATOMIC_SEQ_CST);
	q.wait();
	CHECK(flag[1] == 0);
	sycl::free(flag, q);
	sycl::free(x, q);
}

CASE(profiling) {
	using namespace sycl::info::event_profiling;
	queue q{gpus()[0], {sycl::property::queue::in_order{}, sycl::property::queue::enable_profiling{}}};
	int *x = sycl::malloc_device<int>(n, q);
	std::vector<sycl::event> events{q.fill(x, 0, n), triple_and_add(q, x, 1), triple_and_add(q, x, 1)};
	uint64_t last = 0;
	for (auto &e : events) {
		auto start = e.get_profiling_info<command_start>(), end = e.get_profiling_info<command_end>();
		CHECK(e.get_profiling_info<command_submit>() <= start && last <= start && start < end && end - start < 60'000'000'000);
		last = end;
	}
	queue plain = ordered();
	auto before = ext::submit_profiling_tag(plain);
	auto untimed = triple_and_add(plain, x, 1);
	auto after = ext::submit_profiling_tag(plain);
	CHECK(before.get_profiling_info<command_end>() < after.get_profiling_info<command_start>());
	thrown([&] { untimed.get_profiling_info<command_end>(); });
	sycl::free(x, q);
}

CASE(graphs) {
	queue q = ordered();
	int *x = sycl::malloc_device<int>(n, q);
	std::vector<int> in(n), out(n);
	ext::command_graph graph{q};
	graph.begin_recording(q);
	q.copy(in.data(), x, n);
	q.fill(x, 9, 1);
	triple_and_add(q, x, 1);
	triple_and_add(q, x, 2);
	q.copy(x, out.data(), n);
	graph.end_recording();
	auto executable = graph.finalize();
	for (int round = 0; round < 3; round++) {
		in[1] = round;
		q.ext_oneapi_graph(executable).wait();
		CHECK(out[0] == 86 && out[1] == 9 * round + 5);
	}
	sycl::free(x, q);
}

// The function adds no node here. native.c has one that does.
CASE(native_command_in_a_graph) {
	queue q = ordered();
	int *x = sycl::malloc_device<int>(n, q), calls = 0;
	ext::command_graph graph{q};
	graph.begin_recording(q);
	q.fill(x, 1, n);
	q.submit([&](handler &h) {
		h.ext_codeplay_enqueue_native_command([&](sycl::interop_handle native) { calls += native.ext_codeplay_has_graph(); });
	});
	triple_and_add(q, x, 2);
	graph.end_recording();
	auto executable = graph.finalize();
	q.ext_oneapi_graph(executable);
	q.ext_oneapi_graph(executable);
	CHECK(fetch(q, x, n) == std::vector<int>(n, 5) && calls == 1);
	sycl::free(x, q);
}

CASE(graph_updates) {
	queue q{gpus()[0]};
	int *x = sycl::malloc_shared<int>(n, q), *y = sycl::malloc_shared<int>(n, q);
	std::fill_n(x, n, 0);
	std::fill_n(y, n, 0);
	ext::command_graph graph{q};
	ext::dynamic_parameter<int *> target{graph, x};
	auto node = graph.add([&](handler &h) {
		h.set_arg(0, target);
		h.parallel_for(nd_range<1>{n, 32}, [=](nd_item<1> item) { x[item.get_global_id(0)]++; });
	});
	auto executable = graph.finalize(ext::property::graph::updatable{});
	q.ext_oneapi_graph(executable);
	q.ext_oneapi_graph(executable);
	target.update(y);
	node.update_nd_range(nd_range<1>{64, 64});
	executable.update(node);
	q.ext_oneapi_graph(executable);
	q.wait();
	CHECK(x[0] == 2 && x[n - 1] == 2 && y[63] == 1 && y[64] == 0);
	sycl::free(x, q);
	sycl::free(y, q);
}

CASE(virtual_memory) {
	queue q = ordered();
	auto context = q.get_context();
	size_t page = ext::get_mem_granularity(context), unit = ext::get_mem_granularity(q.get_device(), context);
	ext::free_virtual_mem(ext::reserve_virtual_mem(page, context), page, context);
	uintptr_t start = ext::reserve_virtual_mem(2 * unit, context);
	ext::physical_mem physical{q, unit};
	auto *first = static_cast<int *>(physical.map(start, unit, ext::address_access_mode::read_write));
	auto *second = static_cast<int *>(physical.map(start + unit, unit, ext::address_access_mode::read));
	q.fill(first, 2, n);
	triple_and_add(q, first, 1);
	CHECK(fetch(q, second, n) == std::vector<int>(n, 7));
	CHECK(ext::get_access_mode(second, unit, context) == ext::address_access_mode::read);
	ext::set_access_mode(second, unit, ext::address_access_mode::none, context);
	CHECK(ext::get_access_mode(second, unit, context) == ext::address_access_mode::none);
	ext::unmap(first, unit, context);
	ext::unmap(second, unit, context);
	ext::free_virtual_mem(start, 2 * unit, context);
}

CASE(threads) {
	queue shared = ordered();
	std::vector<std::thread> threads;
	for (int t = 0; t < 16; t++)
		threads.emplace_back([&, t] {
			queue q = t % 2 ? shared : queue{gpus()[0]};
			for (int round = 0; round < 10; round++) {
				int *x = sycl::malloc_device<int>(n, q);
				triple_and_add(q, x, round, {q.fill(x, t, n)}).wait();
				CHECK(fetch(q, x, n) == std::vector<int>(n, 3 * t + round));
				sycl::free(x, q);
			}
		});
	for (auto &thread : threads)
		thread.join();
}
