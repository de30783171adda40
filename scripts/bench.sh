#!/bin/sh
# Measures urgo beside C on an NVIDIA GPU, and exits 1 if a target is missed. It needs
# a C compiler, and either Go or a build/urgo made elsewhere. Arguments go to `urgo bench`.
set -eu
cd "$(dirname "$0")/.."
mkdir -p build
if command -v go >/dev/null; then
	CGO_ENABLED=0 go build -o build/urgo ./cmd/urgo
fi
library=${URGO_CUDA_LIBRARY:-$(PATH=$PATH:/sbin ldconfig -p | awk '$1 == "libcuda.so.1" && /64/ { print $NF; exit }')}
"${CC:-cc}" -O2 -pthread -shared -fPIC cmd/urgo/internal/bench/reference/reference.c "${library:--l:libcuda.so.1}" -o build/reference.so
exec build/urgo bench --adapter cuda --reference build/reference.so "$@"
