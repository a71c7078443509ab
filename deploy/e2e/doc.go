// Package e2e tests the sluice program from outside, with a real API server,
// kubectl and curl. The tests need root and the build tag e2e: run make e2e.
package e2e
