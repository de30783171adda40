// Virtual memory: reservations, physical memory, and mappings with access lists
// of their own, which peer access does not affect.
#include "core.h"
#include <sys/mman.h>
#include <unistd.h>

enum { PINNED = 1, ON_A_DEVICE = 1, POSIX_FD = 1 };

static void *reservations;

static size_t granularity(void) { return is_hip ? getpagesize() : 2 << 20; }
static bool is_granular(uintptr_t n) { return n % granularity() == 0; }

static int check_properties(struct properties p, struct device **d) {
	REQUIRE(p.type == PINNED && p.location_type == ON_A_DEVICE, INVALID_VALUE);
	REQUIRE(p.handle_types == 0 || p.handle_types == POSIX_FD, NOT_SUPPORTED);
	return device_find(p.ordinal, d);
}

int virtual_granularity(size_t *out, struct properties p, int option) {
	struct device *d;
	REQUIRE(out && (option == 0 || option == 1), INVALID_VALUE);
	TRY(check_properties(p, &d));
	*out = granularity();
	return OK;
}

const struct range *reservation_at(uintptr_t address) { return range_find(&reservations, address, 1); }

int virtual_reserve(void *out, size_t size, size_t alignment, uintptr_t hint, uint64_t flags) {
	REQUIRE(out && size && is_granular(size) && is_granular(hint) && !(alignment & (alignment - 1)) && !flags, INVALID_VALUE);
	const int exactly = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE;
	void *granted = hint ? mmap((void *)hint, size, PROT_NONE, exactly, -1, 0) : MAP_FAILED;
	uintptr_t address = granted != MAP_FAILED ? (uintptr_t)granted : address_space(size, alignment > granularity() ? alignment : granularity());
	REQUIRE(address, OUT_OF_MEMORY);
	struct range *r = zeroed(sizeof *r);
	*r = (struct range){address, size};
	range_add(&reservations, r);
	live[A_RESERVATION]++;
	*(uintptr_t *)out = address;
	return OK;
}

int virtual_free(uintptr_t address, size_t size) {
	struct range *r = range_find(&reservations, address, 1);
	REQUIRE(r && r->base == address && r->size == size && !region_in(address, size), INVALID_VALUE);
	munmap((void *)address, size);
	range_remove(&reservations, r);
	free(r);
	live[A_RESERVATION]--;
	return OK;
}

// Physical memory lasts until its handle is released and its last mapping goes.
static void physical_unref(void *self) {
	struct physical *p = self;
	if (--p->references) return;
	if (p->block) {
		p->device->used -= p->size;
		live_bytes -= p->size;
		heap_give(p->block);
	} else {
		munmap(p->bytes, p->size);
	}
	free(p);
}

struct physical *physical_new(struct device *d, size_t size, void *bytes) {
	struct physical *p = object_new(sizeof *p, A_PHYSICAL, NULL, physical_unref);
	p->device = d;
	p->size = size;
	p->bytes = bytes;
	p->references = 1;
	return p;
}

int physical_create(void *out, size_t size, struct properties properties, uint64_t flags) {
	struct device *d;
	REQUIRE(out && size && is_granular(size) && !flags, INVALID_VALUE);
	TRY(check_properties(properties, &d));
	TRY(device_charge(d, size));
	struct block *b = heap_take(size);
	if (!b) d->used -= size;
	REQUIRE(b, OUT_OF_MEMORY);
	struct physical *p = physical_new(d, size, b->bytes);
	p->block = b;
	p->handle_types = properties.handle_types;
	live_bytes += size;
	return object_give(out, p);
}

int physical_release(void *handle) {
	struct physical *p = object_use(handle, A_PHYSICAL);
	REQUIRE(p, INVALID_VALUE);
	object_destroy(p);
	return OK;
}

int physical_properties(struct properties *out, void *handle) {
	struct physical *p = object_use(handle, A_PHYSICAL);
	REQUIRE(p, INVALID_VALUE);
	*out = (struct properties){PINNED, p->handle_types, ON_A_DEVICE, p->device->ordinal};
	return OK;
}

static void mapping_destroy(void *self) {
	struct region *r = self;
	physical_unref(r->physical);
	free(r->access);
	region_remove(r);
}

int virtual_map(uintptr_t address, size_t size, size_t offset, void *handle, uint64_t flags) {
	struct physical *p = object_use(handle, A_PHYSICAL);
	const struct range *reserved = reservation_at(address);
	REQUIRE(p && size && is_granular(address) && is_granular(size) && !flags, INVALID_VALUE);
	REQUIRE(reserved && size <= reserved->base + reserved->size - address && !region_in(address, size), INVALID_VALUE);
	REQUIRE(!offset, is_hip ? INVALID_VALUE : NOT_SUPPORTED);
	REQUIRE(size <= p->size, INVALID_VALUE);
	struct region *r = region_new(MAPPED_MEMORY, NULL, (struct range){address, size}, p->bytes, mapping_destroy);
	r->device = p->device;
	r->physical = p;
	r->access = zeroed(settings.devices);
	p->references++;
	return OK;
}

// check_mappings requires a range to consist of whole mappings.
static int check_mappings(uintptr_t address, size_t size) {
	REQUIRE(size, INVALID_VALUE);
	while (size) {
		struct region *r = region_at(address);
		REQUIRE(r && r->memory == MAPPED_MEMORY && r->range.base == address && r->range.size <= size, INVALID_VALUE);
		address += r->range.size;
		size -= r->range.size;
	}
	return OK;
}

int virtual_unmap(uintptr_t address, size_t size) {
	TRY(check_mappings(address, size));
	for (struct region *r; (r = region_in(address, size));) object_destroy(r);
	return OK;
}

static int check_access(const struct region *r, struct access a, struct device **d) {
	REQUIRE(a.location_type == ON_A_DEVICE && (a.flags == 0 || a.flags == MAY_READ || a.flags == (MAY_READ | MAY_WRITE)), INVALID_VALUE);
	TRY(device_find(a.ordinal, d));
	if (!a.flags) return OK;
	REQUIRE(*d == r->device || link_has_access(*d, r->device), INVALID_DEVICE);
	if (is_hip && since(7, 14) && !r->physical->block) REQUIRE(physical_fd_is_open(r->physical), INVALID_VALUE);
	return OK;
}

int virtual_set_access(uintptr_t address, size_t size, const struct access *list, size_t count) {
	REQUIRE(list && count, INVALID_VALUE);
	TRY(check_mappings(address, size));
	// The first pass only checks, so that a refused call changes nothing.
	for (int apply = 0; apply < 2; apply++) {
		for (uintptr_t at = address; at < address + size; at = region_end(region_at(at))) {
			for (size_t i = 0; i < count; i++) {
				struct device *d;
				TRY(check_access(region_at(at), list[i], &d));
				if (apply) region_at(at)->access[d->index] = list[i].flags;
			}
		}
	}
	memory_epoch++;
	return OK;
}

int virtual_get_access(unsigned long long *flags, int location_type, int ordinal, uintptr_t address) {
	struct region *r = region_at(address);
	struct device *d;
	REQUIRE(flags && location_type == ON_A_DEVICE && r && r->memory == MAPPED_MEMORY, INVALID_VALUE);
	TRY(device_find(ordinal, &d));
	*flags = r->access[d->index];
	return OK;
}
