# The test cluster's targets. The Makefile includes this file.

.PHONY: bin/sluice-cluster conformance

bin/sluice-cluster:
	go build -o $@ ./deploy/e2e/sluice-cluster

# Set here, so that only make's command line can change them, and never the
# environment. docs/development.md says what each does.
TEST :=
CLUSTER :=
USE_KUBECONFIG := false
REPORT := deploy/e2e/conformance-report.yaml
ARGS :=

# The suite's tests mostly wait, so more of them run at once than there may be CPUs.
conformance:
	go -C deploy/e2e/conformance test -tags e2e -count=1 -parallel=8 -timeout=30m -args \
		-run-test='$(TEST)' -cluster='$(abspath $(CLUSTER))' -use-kubeconfig='$(USE_KUBECONFIG)' \
		-report-output='$(abspath $(REPORT))' $(ARGS)
