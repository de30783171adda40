.PHONY: help build test race lint generate check-generated check-format cross interop dist clean

help: ## list these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## build the command line as build/urgo
	CGO_ENABLED=0 go build -o build/urgo ./cmd/urgo

test: ## run the tests
	go test ./...

race: ## run the tests under the race detector
	go test -race ./...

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

cross: ## compile for every platform without cgo
	@set -e; for platform in $(PLATFORMS); do \
		echo "go build for $$platform"; \
		CGO_ENABLED=0 GOOS=$${platform%/*} GOARCH=$${platform#*/} go build ./...; \
	done

interop: ## test against real vendor headers and libraries; scripts/interop.sh lists the variables
	scripts/interop.sh

dist: ## build the Linux archives and their checksums into build/
	scripts/dist.sh

clean: ## remove build/
	rm -rf build
