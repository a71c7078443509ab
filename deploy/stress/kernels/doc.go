// Package kernels runs the eBPF tests on Debian's kernels, each in an emulated
// machine with no network. Run it with make test-kernels.
package kernels
