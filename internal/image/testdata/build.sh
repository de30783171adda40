#!/bin/sh
# Rebuilds the fixtures with the tools on PATH.
#
#   build.sh cuda12   needs nvcc and ptxas of CUDA 12.9
#   build.sh cuda13   needs nvcc and ptxas of CUDA 13
#   build.sh amd      needs clang, lld and clang-offload-bundler, 19 or later
set -eu
cd "$(dirname "$0")"

need_cuda() {
	nvcc --version | grep -q "release $1" || { echo "nvcc on PATH is not CUDA $1" >&2; exit 1; }
}

fatbin() {
	nvcc -fatbin kernels.cu "$@" \
		-gencode 'arch=compute_75,code=[sm_80,sm_86,compute_75]' \
		-gencode 'arch=compute_90a,code=[sm_90a,compute_90a]' \
		-gencode 'arch=compute_100f,code=[sm_100f,compute_100f]'
}

hip() {
	"$clang" -x hip --offload-device-only -nogpuinc -nogpulib -O2 -cuid=kernels kernels.cu "$@"
}

bundle() {
	hip "$@" --offload-arch=gfx90a:xnack+ --offload-arch=gfx90a:xnack- --offload-arch=gfx1100
}

case "${1:-}" in
cuda12)
	need_cuda 12.9
	nvcc -ptx -arch=sm_75 kernels.cu -o kernels.ptx
	for arch in sm_90 sm_90a sm_100a; do ptxas -arch=$arch kernels.ptx -o cuda12-$arch.cubin; done
	for arch in sm_80 sm_90 sm_100; do ptxas -arch=$arch signatures.ptx -o signatures-$arch.cubin; done
	nvcc -cubin -arch=sm_90 -DLARGE kernels.cu -o large.cubin
	nvcc -fatbin -arch=sm_80 --no-compress kernels.cu -o plain.fatbin
	fatbin -Xfatbin -compress-all -o lz4.fatbin
	;;
cuda13)
	need_cuda 13
	for arch in sm_90 sm_90a; do nvcc -cubin -arch=$arch kernels.cu -o cuda13-$arch.cubin; done
	fatbin -Xfatbin -compress-all -o zstd.fatbin
	;;
amd)
	clang=$(command -v clang-19 || command -v clang)
	hip --no-gpu-bundle-output --offload-arch=gfx90a:xnack+ -mcode-object-version=4 -o v4.hsaco
	hip --no-gpu-bundle-output --offload-arch=gfx90a -mcode-object-version=5 -o v5.hsaco
	hip --no-gpu-bundle-output --offload-arch=gfx11-generic -mcode-object-version=6 -o generic.hsaco
	"$clang" --target=amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib -O2 required.cl -o required.hsaco
	bundle -o plain.bundle
	bundle --offload-compress -o zstd.bundle
	chmod -x ./*.hsaco
	;;
*)
	echo "usage: $0 cuda12|cuda13|amd" >&2
	exit 2
	;;
esac
