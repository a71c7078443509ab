// Package test checks what the chart renders. Its tests run helm, so they have
// the build tag e2e, but they need neither a cluster nor root.
package test
