.PHONY: help build sycl liburgo test ginkgo race lint generate check-generated check-format cross interop dist clean

help: ## list these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## build the command line as build/urgo
	CGO_ENABLED=0 go build -o build/urgo ./cmd/urgo

SYCL_DIR := build
# The Go half interrupts no thread with a signal, and keeps room on its stacks for a program's handlers.
SYCL_LDFLAGS := -s -w -extldflags=-Wl,-soname,libur_adapter_urgo.so.0 -X runtime.godebugDefault=asyncpreemptoff=1,gcshrinkstackoff=1
# With DPCPP=PREFIX, entry points that are fitted to that installation take the place of the committed ones.
ENTRIES := cmd/libur_adapter/shim/entries_gen.c
FITTED := $(if $(filter command line,$(origin DPCPP)),$(DPCPP))
SYCL_ENTRIES = $(if $(FITTED),$(SYCL_DIR)/entries_fitted.c,$(ENTRIES))
SHIM = $(CC) -std=gnu11 -O2 -Wall $(CFLAGS) -shared -fPIC -fvisibility=hidden -Wl,-z,nodelete,-z,defs -Icmd/libur_adapter/shim \
	$(filter-out $(ENTRIES),$(wildcard cmd/libur_adapter/shim/*.c))

# go_half FOLDER builds the Go library that every shim loads from its own folder.
define go_half
CGO_ENABLED=1 go build -buildmode=c-shared -trimpath -ldflags='$(SYCL_LDFLAGS)' -o '$(1)/libur_adapter_urgo.so.0' ./cmd/libur_adapter
@rm -f '$(1)/libur_adapter_urgo.so.h'
endef

sycl: ## build the adapter libraries for DPC++ 2025.3 into build/, or with DPCPP=PREFIX for the one installed there
ifneq ($(FITTED),)
	@mkdir -p '$(SYCL_DIR)'
	go run ./tools/gen/internal/fit -cc '$(CC)' -prefix '$(patsubst ~/%,$(HOME)/%,$(FITTED))' -out '$(SYCL_ENTRIES)'
endif
	$(call go_half,$(SYCL_DIR))
	$(SHIM) '$(SYCL_ENTRIES)' -DURGO_BACKEND=UR_BACKEND_CUDA -o '$(SYCL_DIR)/libur_adapter_cuda.so.0' -pthread -ldl
	$(SHIM) '$(SYCL_ENTRIES)' -DURGO_BACKEND=UR_BACKEND_HIP -o '$(SYCL_DIR)/libur_adapter_hip.so.0' -pthread -ldl

PREFIX := build/liburgo
LIBURGO := cmd/libur_adapter/shim/liburgo
LIBURGO_DIR = $(patsubst ~/%,$(HOME)/%,$(PREFIX))

liburgo: ## build the plain C library with its header and pkg-config file into build/liburgo/, or into PREFIX=FOLDER
	$(call go_half,$(LIBURGO_DIR)/lib)
	$(SHIM) $(ENTRIES) $(LIBURGO)/loader.c -DURGO_BACKEND=UR_BACKEND_UNKNOWN -DURGO_ENTRY=URGO_EXPORT \
		-Wl,-soname,liburgo.so.1,--version-script=$(LIBURGO)/exports_gen.map -o '$(LIBURGO_DIR)/lib/liburgo.so.1' -pthread -ldl
	ln -sf liburgo.so.1 '$(LIBURGO_DIR)/lib/liburgo.so'
	install -D -m 644 $(LIBURGO)/urgo_gen.h '$(LIBURGO_DIR)/include/urgo.h'
	install -D -m 644 $(LIBURGO)/urgo.pc '$(LIBURGO_DIR)/lib/pkgconfig/urgo.pc'

test: ## run the tests
	go test ./...

ginkgo: ## run the conformance suite in parallel and in random order
	go tool ginkgo -p --randomize-all --no-color --succinct ./conformance

# The generator and the policy tests share nothing between goroutines, and the selftest repeats the suite.
race: ## run the tests under the race detector
	go test -race $$(go list ./... | grep -Ev '/tools/|/policy$$|/selftest$$')

lint: ## run go vet and golangci-lint
	go vet -tags interop ./...
	golangci-lint run --allow-serial-runners ./...

generate: ## rewrite the generated files from spec/
	go generate ./...

check-generated: ## fail if a generated file is stale
	go run ./tools/gen --check

check-format: ## fail if gofmt or go mod tidy would change a file
	@files=$$(git ls-files -z --cached --others --exclude-standard '*.go' | xargs -0 "$$(go env GOROOT)/bin/gofmt" -l) && \
		{ test -z "$$files" || { echo "gofmt would change:" $$files >&2; exit 1; }; }
	go mod tidy -diff

PLATFORMS := linux/amd64 linux/arm64 darwin/arm64 windows/amd64

# With -trimpath, make dist finds this work in the cache.
cross: ## compile the product for every platform without cgo
	@set -e; for platform in $(PLATFORMS); do \
		echo "go build for $$platform"; \
		CGO_ENABLED=0 GOOS=$${platform%/*} GOARCH=$${platform#*/} go build -trimpath ./ur/... ./adapters/... ./cmd/... ./tools/...; \
	done

interop: ## test against real vendor headers and libraries; scripts/interop.sh lists the variables
	scripts/interop.sh

dist: ## build the Linux archives and their checksums into build/
	scripts/dist.sh

clean: ## remove build/
	rm -rf build
