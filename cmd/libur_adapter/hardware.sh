#!/usr/bin/env bash
# Runs the single-device SYCL tests and the timings on an NVIDIA GPU of sm_90 or later.
#
#   hardware.sh pack   builds all that is needed into build/sycl; this needs no GPU
#   hardware.sh run    runs it; this needs only build/sycl, the driver and xz
#   hardware.sh time   runs only the timings
#
# If OTHER_ADAPTER is the path of another adapter library for CUDA, the timings compare with it.
set -euo pipefail
cd "$(dirname "$0")/../.."
kit=$PWD/build/sycl

pack() {
	eval "$(scripts/interop.sh --env)"
	make --no-print-directory sycl SYCL_DIR="$kit"
	for name in device speed pageable; do
		cp "$(cmd/libur_adapter/testdata/compile.sh "$name")" "$kit/$name"
	done
	cp "$URGO_INTEROP_DPCPP/bin/sycl-ls" "$kit"
	[[ ! -f $kit/runtime.tar.xz ]] || return 0
	LD_LIBRARY_PATH=$URGO_INTEROP_DPCPP/lib ldd "$kit"/{device,speed,sycl-ls} | grep -o "=> $URGO_INTEROP_DPCPP/[^ ]*" | cut -c4- | sort -u |
		while read -r library; do strip -o "$stage/${library##*/}" "$library"; done
	tar -C "$stage" -c . | xz -3 >"$kit/runtime.part"
	mv "$kit/runtime.part" "$kit/runtime.tar.xz"
}

unpack() {
	tar -C "$stage" -xf "$kit/runtime.tar.xz"
	export LD_LIBRARY_PATH=$stage:${LD_LIBRARY_PATH:-} UR_ADAPTERS_SEARCH_PATH=$kit
}

timings() {
	local adapters=$kit/libur_adapter_cuda.so.0${OTHER_ADAPTER:+,$OTHER_ADAPTER}
	UR_ADAPTERS_FORCE_LOAD=$adapters timeout 30 "$kit/speed" all && timeout 30 "$kit/pageable" all
}

run() {
	"$kit/sycl-ls"
	# One process starts the driver once. Only after a failure is it worth one for each case.
	local status=0
	if ! timeout 20 "$kit/device" all; then
		status=1
		for name in $("$kit/device"); do timeout 5 "$kit/device" "$name" || echo "FAILED $name"; done
	fi
	timings || status=1
	return "$status"
}

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
case ${1:-} in
pack) pack ;;
run) unpack; run ;;
time) unpack; timings ;;
*)
	echo "usage: hardware.sh pack|run|time" >&2
	exit 2
	;;
esac
