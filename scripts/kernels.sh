#!/bin/sh
# kernels.sh SOURCE_DIR OUT_DIR [CLANG FLAG...]
#
# Compiles kernels.cu into kernels.ptx and kernels.hipfb. It needs Debian's clang-19,
# clang-tools-19 and lld-19, and no GPU SDK. The same compiler always gives the same bytes.
set -eu

out=$(cd "$2" && pwd)
cd "$1"
shift 2
compile="${CLANG:-clang-19} -O2 -Wall -Wextra -Werror -fno-ident -nogpuinc -nogpulib -fuse-cuid=none $*"

# PTX ISA 7.0 is the newest that a CUDA 11.0 driver reads. The empty CUDA path
# keeps an installed toolkit from choosing another.
$compile -x cuda --cuda-path=/dev/null --cuda-device-only --cuda-gpu-arch=sm_60 \
	--cuda-feature=+ptx70 -S kernels.cu -o "$out/kernels.ptx"

# Code object v4 is the one that every ROCm from 5.2 reads.
$compile -x hip --offload-device-only -mcode-object-version=4 \
	--offload-arch=gfx906,gfx908,gfx90a,gfx942,gfx1030,gfx1031,gfx1032,gfx1100,gfx1101,gfx1102,gfx1103 \
	--offload-arch=gfx1150,gfx1151,gfx1200,gfx1201 \
	kernels.cu -o "$out/kernels.hipfb"
chmod 644 "$out/kernels.hipfb"
