// What kernels.cu needs from each target: NVIDIA, AMD, or plain C on the host.
// No vendor header is used, so a stock clang builds the GPU images.
//
// A kernel reaches global memory only through load, store and the system_*
// operations. That lets the host build translate and check every address.
#pragma once

typedef __UINT8_TYPE__ u8;
typedef __UINT16_TYPE__ u16;
typedef __UINT32_TYPE__ u32;
typedef __UINT64_TYPE__ u64;

enum { X, Y, Z };

// record is echo_args's last parameter: 32 bytes, with padding after x.
typedef struct {
	u32 x;
	u64 y;
	u32 z[4];
} record;

#if defined(__NVPTX__) || defined(__AMDGCN__)

#define KERNEL extern "C" __attribute__((global)) void
#define VARIABLE __attribute__((device))
#define HELPER static inline __attribute__((device, always_inline))
#define LOCAL_WORDS(name) extern __attribute__((shared)) u32 name[]
#define AXIS(axis, prefix) ((axis) == X ? prefix##x() : (axis) == Y ? prefix##y() : prefix##z())
#define load(p) (*(p))
#define store(p, v) (*(p) = (v))

#endif

#if defined(__NVPTX__)

HELPER u32 group_id(int axis) { return AXIS(axis, __nvvm_read_ptx_sreg_ctaid_); }
HELPER u32 local_id(int axis) { return AXIS(axis, __nvvm_read_ptx_sreg_tid_); }
HELPER u32 group_size(int axis) { return AXIS(axis, __nvvm_read_ptx_sreg_ntid_); }
HELPER u64 global_size(int axis) { return (u64)AXIS(axis, __nvvm_read_ptx_sreg_nctaid_) * group_size(axis); }
HELPER void barrier(void) { __syncthreads(); }
HELPER void system_add(u32 *p, u32 v) { __nvvm_atom_sys_add_gen_i((int *)p, v); }

// sm_60 has no acquire or release accesses, so these are volatile and fenced.
HELPER u32 system_load(u32 *p) {
	u32 v = *(volatile u32 *)p;
	__nvvm_membar_sys();
	return v;
}

HELPER void system_store(u32 *p, u32 v) {
	__nvvm_membar_sys();
	*(volatile u32 *)p = v;
	__nvvm_membar_sys();
}

HELPER u64 now_ns(void) {
	u64 t;
	asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(t));
	return t;
}

#elif defined(__AMDGCN__)

HELPER u32 group_id(int axis) { return AXIS(axis, __builtin_amdgcn_workgroup_id_); }
HELPER u32 local_id(int axis) { return AXIS(axis, __builtin_amdgcn_workitem_id_); }
HELPER u32 group_size(int axis) { return AXIS(axis, __builtin_amdgcn_workgroup_size_); }
HELPER u64 global_size(int axis) { return AXIS(axis, __builtin_amdgcn_grid_size_); }
HELPER void system_add(u32 *p, u32 v) { __atomic_fetch_add(p, v, __ATOMIC_RELAXED); }
HELPER u32 system_load(u32 *p) { return __atomic_load_n(p, __ATOMIC_ACQUIRE); }
HELPER void system_store(u32 *p, u32 v) { __atomic_store_n(p, v, __ATOMIC_SEQ_CST); }

HELPER void barrier(void) {
	__builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
	__builtin_amdgcn_s_barrier();
	__builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

// The steady counter ticks at 100 MHz on most parts and slower on some, which
// only lengthens a time limit.
HELPER u64 now_ns(void) { return __builtin_readsteadycounter() * 10; }

#else

// On the host, the file that includes kernels.cu defines these.
static u32 group_id(int axis);
static u32 local_id(int axis);
static u32 group_size(int axis);
static u64 global_size(int axis);
static void barrier(void);
static void system_add(u32 *p, u32 v);
static u32 system_load(u32 *p);
static void system_store(u32 *p, u32 v);
static u64 now_ns(void);
static u32 *local_words(void);
// host_address returns where the host finds a kernel's address.
static void *host_address(const void *p, u64 size, int writing);

#define KERNEL static void
#define VARIABLE static __attribute__((unused))
#define HELPER static inline
#define LOCAL_WORDS(name) u32 *name = local_words()
#define load(p) (*(__typeof__(p))host_address(p, sizeof *(p), 0))
#define store(p, v) (*(__typeof__(p))host_address(p, sizeof *(p), 1) = (v))

#endif

HELPER u64 global_id(int axis) { return (u64)group_id(axis) * group_size(axis) + local_id(axis); }
