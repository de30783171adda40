// HIP cannot require a group's shape; OpenCL can.
__attribute__((reqd_work_group_size(8, 4, 1)))
kernel void tile(global int *out, local int *scratch, int n) { *out = *scratch + n; }
