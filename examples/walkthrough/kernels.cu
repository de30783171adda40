extern "C" __global__ void square(float *x, int n) {
	int i = blockIdx.x * blockDim.x + threadIdx.x;
	if (i < n)
		x[i] *= x[i];
}

extern "C" __global__ void add(float *sum, const float *x, int n) {
	int i = blockIdx.x * blockDim.x + threadIdx.x;
	if (i < n)
		sum[i] += x[i];
}
