// The test kernels: one source for NVIDIA, AMD and the stand-in drivers.
// The comment on each is its contract, for adapters that supply their own.
//
// An item is one thread and a group is one block. Kernels use the x axis only,
// unless their contract says otherwise. Run build.sh after any change.
#include "portable.h"

// primes is a variable of the program, with one copy on each device.
VARIABLE u32 primes[4] = {2, 3, 5, 7};

// nop does nothing and touches no memory. It has scale's parameters, so that it
// measures a typical launch.
KERNEL nop(float *x, float f, int n) {
	(void)x, (void)f, (void)n;
}

// scale multiplies x[i] by f, where i is the item's global id, if i < n.
KERNEL scale(float *x, float f, int n) {
	u64 i = global_id(X);
	if (n > 0 && i < (u64)n)
		store(x + i, load(x + i) * f);
}

// copy_words copies n words from src to dst, which do not overlap. Items stride
// by the global size, so a launch of any size copies all n.
KERNEL copy_words(u32 *dst, const u32 *src, u32 n) {
	for (u64 i = global_id(X); i < n; i += global_size(X))
		store(dst + i, load(src + i));
}

// copy_indirect is copy_words from the address stored at *src, so it reaches
// memory that no argument names. Every item reads *src, even if n is 0.
KERNEL copy_indirect(u32 *dst, const u32 *const *src, u32 n) {
	const u32 *from = load(src);
	for (u64 i = global_id(X); i < n; i += global_size(X))
		store(dst + i, load(from + i));
}

// count adds 1 to *counter for each item, on all three axes. The addition is
// atomic at system scope: other devices may count at the same time.
KERNEL count(u32 *counter) {
	system_add(counter, 1);
}

// geometry records the launch's shape. With global sizes nx and ny, the item at
// global (x, y, z) writes nine words from out[9*((z*ny+y)*nx+x)]: its group id
// x, y, z, its local id x, y, z, and the group size x, y, z.
KERNEL geometry(u32 *out) {
	out += 9 * ((global_id(Z) * global_size(Y) + global_id(Y)) * global_size(X) + global_id(X));
	for (int axis = X; axis <= Z; axis++) {
		store(out + axis, group_id(axis));
		store(out + 3 + axis, local_id(axis));
		store(out + 6 + axis, group_size(axis));
	}
}

// reverse_groups reverses each group's words of x, one word an item, through
// local memory and a barrier. The launch must supply 4 bytes of dynamic local
// memory for each item of a group.
KERNEL reverse_groups(u32 *x) {
	LOCAL_WORDS(words);
	u32 *mine = x + global_id(X);
	words[local_id(X)] = load(mine);
	barrier();
	store(mine, words[group_size(X) - 1 - local_id(X)]);
}

// spin keeps a queue busy until it is released. It sets flags[1] to 1, then
// waits until flags[0] is not 0 or about limit_ns nanoseconds have passed. Last
// it sets flags[2]: to 1 if it was released, to 2 if it timed out. Every access
// has system scope, so the host can use the flags meanwhile. Launch one item.
KERNEL spin(u32 *flags, u64 limit_ns) {
	u64 start = now_ns();
	system_store(flags + 1, 1);
	u32 released;
	do
		released = system_load(flags);
	while (!released && now_ns() - start < limit_ns);
	system_store(flags + 2, released ? 1 : 2);
}

// echo_args writes the bits of a, b, c, d, e, f, s.x, s.y and s.z[0] to s.z[3],
// each zero-extended, to out[0] to out[11]. The type of s is
// struct { u32 x; u64 y; u32 z[4]; }. Launch one item.
KERNEL echo_args(u64 *out, u8 a, u16 b, u32 c, u64 d, float e, double f, record s) {
	u32 e_bits;
	u64 f_bits;
	__builtin_memcpy(&e_bits, &e, sizeof e);
	__builtin_memcpy(&f_bits, &f, sizeof f);
	const u64 values[12] = {a, b, c, d, e_bits, f_bits, s.x, s.y, s.z[0], s.z[1], s.z[2], s.z[3]};
	for (int i = 0; i < 12; i++)
		store(out + i, values[i]);
}
