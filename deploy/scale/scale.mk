# The control plane at scale. The Makefile includes this file.

.PHONY: scale

# Set here, so that only make's command line can change it. docs/scale.md has the method.
ROUTES := 3000,5000,50000
ARGS :=

scale: bin/sluice
	go build -o bin/sluice-scale ./deploy/scale
	bin/sluice-scale -routes='$(ROUTES)' $(ARGS)
