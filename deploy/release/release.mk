# Release archives. The Makefile includes this file.

.PHONY: release

# Set here, so that only make's command line can change them.
VERSION := $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
RELEASE_DIR := bin/release
# What is published holds none of this machine's paths. That takes a compilation of its own.
RELEASE_FLAGS := -trimpath

release:
	RELEASE_FLAGS='$(TAGS) $(RELEASE_FLAGS)' deploy/release/pack.sh '$(VERSION)' '$(RELEASE_DIR)' $(ARCH)
