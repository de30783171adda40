#!/usr/bin/env bash
# Builds the archives of the command line, and SHA256SUMS, into build/.
# One commit and one Go release always give the same bytes. VERSION overrides the version from git.
set -euo pipefail
cd "$(dirname "$0")/.."
export CGO_ENABLED=0 GOOS=linux GOARCH

version=${VERSION:-$(git describe --tags --always --dirty 2>/dev/null || echo devel)}
date=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || echo 0)}
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

# copy_licenses FOLDER copies the license of each module that the binary links.
copy_licenses() {
	local module folder
	go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/urgo | sort -u |
		while read -r module folder; do
			mkdir -p "$1/$module"
			find "$folder" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'notice*' \) -exec cp -t "$1/$module" {} +
		done
}

archives=()
for GOARCH in amd64 arm64; do
	name=urgo_${version//\//-}_linux_$GOARCH
	go build -trimpath -ldflags="-s -w -X main.version=$version" -o "$stage/$name/urgo" ./cmd/urgo
	cp -r LICENSE README.md docs "$stage/$name"
	copy_licenses "$stage/$name/licenses"
	tar -C "$stage" --sort=name --mtime="@$date" --owner=0 --group=0 --numeric-owner --mode=u+w,go=u,go-w -c "$name" |
		gzip -9n >"$stage/$name.tar.gz"
	archives+=("$name.tar.gz")
done

mkdir -p build
rm -f build/urgo_*_linux_*.tar.gz
mv "${archives[@]/#/$stage/}" build
cd build
sha256sum "${archives[@]}" | tee SHA256SUMS
