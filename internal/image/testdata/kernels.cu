// Kernels whose parameter layouts the tests assert. The file compiles as CUDA
// and as HIP, and needs no vendor header.

#define KERNEL extern "C" __attribute__((global))

#ifdef __HIP__
#define THREAD __builtin_amdgcn_workitem_id_x()
#define GROUP_SIZE __builtin_amdgcn_workgroup_size_x()
#define AT_MOST(n) __attribute__((amdgpu_flat_work_group_size(1, n)))
#else
#define THREAD threadIdx.x
#define GROUP_SIZE blockDim.x
#define AT_MOST(n) __launch_bounds__(n)
#endif

#ifdef LARGE

// Past 4 KiB of parameters, a cubin describes them in another form.
struct Table { int cell[5000]; };
KERNEL void large(char tag, Table table, int *out) { *out = tag + table.cell[4999]; }

#else

struct __attribute__((aligned(16))) Triple { float x, y, z; };

KERNEL void empty() {}

// Reading the group's size gives the kernel hidden arguments on AMD.
KERNEL void scale(float *x, float by, int n) {
  if (THREAD < n) x[THREAD] *= by * GROUP_SIZE;
}

KERNEL void AT_MOST(128) mixed(char a, double b, short c, Triple d, float *out) {
  *out = a + c + d.z;
}

#endif
