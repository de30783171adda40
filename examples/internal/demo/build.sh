#!/bin/sh
# Rebuilds the images with clang alone. With an SDK, `nvcc -ptx` and `hipcc --genco` do the same.
exec "$(dirname "$0")/../../../scripts/kernels.sh" "$(dirname "$0")" "${1:-$(dirname "$0")}" -include nosdk.h
