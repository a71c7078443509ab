# The stress scenarios. The Makefile includes this file.

.PHONY: stress stress-short

# Set here, so that only make's command line can change them. PART is a package of
# deploy/stress, RUN a pattern for go test's -run, and SOAK the length of the soak.
PART := ...
RUN :=
SOAK := 20m

FIGURES := $(CURDIR)/bin/stress.txt

# One package at a time, so that no scenario disturbs another's figures.
stress-short: SHORT := -short
stress stress-short: bin/sluice
	@: > $(FIGURES)
	@SLUICE_TEST_BPF=required SLUICE_STRESS_FIGURES=$(FIGURES) SLUICE_STRESS_SOAK=$(SOAK) \
		go -C deploy/stress test -tags e2e -count=1 -p=1 -parallel=4 -timeout=$(if $(SHORT),15m,3h) $(SHORT) -run='$(RUN)' -skip='^TestKernels$$' ./$(PART); \
		status=$$?; cat $(FIGURES); exit $$status

.PHONY: test-kernels test-kernels-short

# With no package named, go test shows what the test prints. Both kernels run at once.
test-kernels-short: SHORT := -short
test-kernels test-kernels-short:
	go -C deploy/stress/kernels test -tags e2e -count=1 -parallel=2 -timeout=30m $(SHORT)
