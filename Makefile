# Static programs, and one set of flags so that every target shares the build cache.
export CGO_ENABLED := 0

# Where .ci/tools installs.
TOOLS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/sluice
export PATH := $(TOOLS)/kubernetes/bin:$(TOOLS)/lint/bin:$(TOOLS)/peers/bin:$(PATH)

# gRPC's tracing pages use html/template, which keeps the linker from dropping any unused method: 20 MB.
TAGS := -tags=grpcnotrace

IMAGE ?= sluice:dev
ARCH := amd64 arm64
IMAGE_PROGRAMS := $(ARCH:%=bin/linux-%/sluice)
MODULES := $(sort $(dir $(shell find . -name go.mod -not -path './bin/*' -not -path '*/testdata/*')))

.PHONY: build bin/sluice bin/sluice-perf $(IMAGE_PROGRAMS) image push demo test lint generate check-generated e2e interop perf clean

build: bin/sluice bin/sluice-perf

bin/sluice bin/sluice-perf:
	go build $(TAGS) -o $@ ./cmd/$(@F)

$(IMAGE_PROGRAMS): bin/linux-%/sluice:
	GOOS=linux GOARCH=$* go build $(TAGS) $(TRIMPATH) -ldflags='-s -w' -o $@ ./cmd/sluice

image: $(IMAGE_PROGRAMS)
	go -C deploy/image run . -name '$(IMAGE)' -archive ../../bin/sluice-image.tar $(IMAGE_PROGRAMS:%=../../%)

# What is published holds none of this machine's paths. That takes a compilation of its own.
push:
	$(if $(findstring /,$(IMAGE)),,$(error name a registry, as in: make push IMAGE=registry.example.com/sluice:1))
	$(MAKE) $(IMAGE_PROGRAMS) TRIMPATH=-trimpath
	go -C deploy/image run . -name '$(IMAGE)' -push $(IMAGE_PROGRAMS:%=../../%)

demo: bin/sluice
	bin/sluice demo

test:
	go test ./...
	go -C deploy/image test ./...
	go -C deploy/stress test ./load

# A module that only pins tools has no packages, which go vet takes for an error.
lint:
	@command -v golangci-lint >/dev/null || { echo "golangci-lint is missing: run .ci/tools" >&2; exit 1; }
	@set -e; for module in $(MODULES); do \
		echo "lint $$module"; cd "$(CURDIR)/$$module"; packages=$$(go list -tags e2e ./...); \
		if [ -n "$$packages" ]; then go vet -tags e2e ./...; golangci-lint run ./...; fi; \
	done

generate:
	@command -v clang-14 >/dev/null || { echo "clang-14 is missing: apt-get install clang-14 llvm-14 libbpf-dev" >&2; exit 1; }
	set -e; for module in $(MODULES); do go -C $$module generate ./...; go -C $$module mod tidy; done
	deploy/chart/plain/render.sh

check-generated:
	@before=$$(git status --porcelain && git diff --binary) && $(MAKE) generate && \
	if [ "$$before" != "$$(git status --porcelain && git diff --binary)" ]; then \
		git status --short; echo "make generate changed files: commit its output" >&2; exit 1; \
	fi

# One package at a time, as the benchmark's test keeps the CPUs busy.
e2e: interop
	SLUICE_TEST_BPF=required go test -tags e2e -count=1 -p=1 -timeout=20m ./deploy/chart/... ./deploy/e2e/... ./deploy/scale/... ./perf/...

# With no package named, go test shows the figures that the tests print. Most of
# their time goes in waiting, so more of them run at once than there may be CPUs.
interop:
	go -C deploy/interop test -count=1 -parallel=6 -timeout=10m

perf: build
	bin/sluice-perf

clean:
	rm -rf bin

include deploy/e2e/e2e.mk
include deploy/scale/scale.mk
include deploy/stress/fuzz.mk
include deploy/stress/stress.mk
include deploy/release/release.mk
