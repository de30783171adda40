#!/bin/sh
# Rebuilds kernels.ptx with clang alone, so that the tests need no SDK. docs/walkthrough.md uses nvcc.
set -eu
cd "$(dirname "$0")"
../../scripts/kernels.sh . "${1:-.}" -include ../internal/demo/nosdk.h
rm "${1:-.}/kernels.hipfb"
