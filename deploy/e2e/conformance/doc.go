// Package conformance runs the Gateway API conformance suite, unmodified, on
// Sluice. It needs the build tag e2e: run make conformance.
package conformance
