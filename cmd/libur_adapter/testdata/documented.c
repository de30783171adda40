// Walks what can be read off ur_api.h mechanically. The test writes the two included files
// from that header, and not from spec/abi.

#include "fixture.h"

static _Alignas(16) char scratch[4096];

// Any pointer argument points here. The first words pass for an array of one handle.
static void *blank(void) { return memset(scratch, 0, sizeof scratch); }

static void ignore(void) {}

WITH_FIXTURE(malformed_calls) {
#include "malformed.inc"
}

// QUERY checks one property of elements of a type, and the protocol of the call.
#define QUERY(type, is_array, is_optional, function, ...)                                        \
	do {                                                                                         \
		size_t size = -1, again = -1;                                                            \
		ur_result_t result = function(__VA_ARGS__, 0, NULL, &size);                              \
		if (is_optional && result == UR_RESULT_ERROR_UNSUPPORTED_ENUMERATION)                    \
			break;                                                                               \
		OK(function(__VA_ARGS__, 0, NULL, &size));                                               \
		CHECK(is_array ? size % sizeof(type) == 0 && size < sizeof scratch : size == sizeof(type)); \
		if (size == 0)                                                                           \
			break;                                                                               \
		memset(blank() + size, 0x5a, sizeof scratch - size);                                     \
		OK(function(__VA_ARGS__, size, scratch, &again));                                        \
		CHECK(again == size && scratch[size] == 0x5a);                                           \
		CHECK(strcmp(#type, "char") != 0 || strlen(scratch) == size - 1);                        \
		if (size > 1)                                                                            \
			FAILS(INVALID_SIZE, function(__VA_ARGS__, size - 1, blank(), NULL));                 \
		FAILS(INVALID_NULL_POINTER, function(__VA_ARGS__, size, NULL, &again));                  \
		FAILS(INVALID_NULL_POINTER, function(__VA_ARGS__, 0, NULL, NULL));                       \
	} while (0)

WITH_FIXTURE(info_queries) {
	void *reserved;
	OK(urVirtualMemReserve(context, NULL, unit, &reserved));
#include "queries.inc"
	OK(urVirtualMemFree(context, reserved, unit));
}
