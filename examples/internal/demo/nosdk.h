// The little of an SDK's headers that kernels.cu needs.
#define __global__ __attribute__((global))

struct index { unsigned x; };

#ifdef __HIP__
#define blockIdx (index{__builtin_amdgcn_workgroup_id_x()})
#define blockDim (index{__builtin_amdgcn_workgroup_size_x()})
#define threadIdx (index{__builtin_amdgcn_workitem_id_x()})
#else
#define blockIdx (index{(unsigned)__nvvm_read_ptx_sreg_ctaid_x()})
#define blockDim (index{(unsigned)__nvvm_read_ptx_sreg_ntid_x()})
#define threadIdx (index{(unsigned)__nvvm_read_ptx_sreg_tid_x()})
#endif
