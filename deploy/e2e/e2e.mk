# The test cluster's targets. The Makefile includes this file.

.PHONY: bin/sluice-cluster

bin/sluice-cluster:
	go build -o $@ ./deploy/e2e/sluice-cluster
