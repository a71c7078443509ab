# Static programs, and one set of flags so that every target shares the build cache.
export CGO_ENABLED := 0

# Where .ci/tools installs.
TOOLS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/sluice
export PATH := $(TOOLS)/kubernetes/bin:$(TOOLS)/lint/bin:$(PATH)

.PHONY: build bin/sluice bin/sluice-perf demo test lint generate check-generated e2e interop perf clean

build: bin/sluice bin/sluice-perf

bin/sluice bin/sluice-perf:
	go build -o $@ ./cmd/$(@F)

demo: bin/sluice
	bin/sluice demo

test:
	go test ./...

lint:
	@command -v golangci-lint >/dev/null || { echo "golangci-lint is missing: run .ci/tools" >&2; exit 1; }
	go vet -tags e2e ./...
	golangci-lint run ./...
	cd deploy/interop && go vet ./... && golangci-lint run ./...

generate:
	@command -v clang-14 >/dev/null || { echo "clang-14 is missing: apt-get install clang-14 llvm-14 libbpf-dev" >&2; exit 1; }
	go generate ./...
	go mod tidy
	go -C deploy/e2e/etcd mod tidy
	go -C deploy/interop mod tidy

check-generated:
	@before=$$(git status --porcelain && git diff --binary) && $(MAKE) generate && \
	if [ "$$before" != "$$(git status --porcelain && git diff --binary)" ]; then \
		git status --short; echo "make generate changed files: commit its output" >&2; exit 1; \
	fi

# One package at a time, as the benchmark's test keeps the CPUs busy.
e2e: interop
	SLUICE_TEST_BPF=required go test -tags e2e -count=1 -p=1 -timeout=20m ./deploy/e2e/... ./perf/...

# With no package named, go test shows the figures that the tests print. Most of
# their time goes in waiting, so more of them run at once than there may be CPUs.
interop:
	go -C deploy/interop test -count=1 -parallel=6 -timeout=10m

perf: build
	bin/sluice-perf

clean:
	rm -rf bin
