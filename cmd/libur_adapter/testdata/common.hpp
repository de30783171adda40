#pragma once

#include <numeric>
#include <string>
#include <sycl/sycl.hpp>
#include <vector>

#include "cases.h"

namespace ext = sycl::ext::oneapi::experimental;
using sycl::handler, sycl::id, sycl::nd_item, sycl::nd_range, sycl::queue, sycl::range;

inline std::vector<sycl::device> gpus(sycl::backend backend = sycl::backend::ext_oneapi_cuda) {
	for (const auto &platform : sycl::platform::get_platforms())
		if (platform.get_backend() == backend)
			return platform.get_devices();
	CHECK(!"urgo has a platform");
}

inline queue ordered(sycl::device device = gpus()[0]) { return queue{device, sycl::property::queue::in_order{}}; }

inline std::vector<int> counting(size_t n, int first = 0) {
	std::vector<int> values(n);
	std::iota(values.begin(), values.end(), first);
	return values;
}

template <class T> std::vector<T> fetch(queue &q, const T *from, size_t n) {
	std::vector<T> values(n);
	q.copy(from, values.data(), n).wait_and_throw();
	return values;
}

// thrown returns the message of the exception that something must throw.
template <class F> std::string thrown(F something) {
	try {
		something();
	} catch (const sycl::exception &e) {
		return e.what();
	}
	CHECK(!"an exception is thrown");
}

inline bool has(const std::string &text, const char *part) {
	if (text.find(part) == std::string::npos)
		fprintf(stderr, "the text is: %s\n", text.c_str());
	return text.find(part) != std::string::npos;
}
