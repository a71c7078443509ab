//go:build !race

// The race detector makes sync.Pool drop items at random, so regexp allocates.

package matcher

import (
	"runtime"
	"testing"
)

func assertNoAllocation(t *testing.T, name string, run func()) {
	t.Helper()
	if allocs := testing.AllocsPerRun(10, run); allocs != 0 {
		t.Errorf("%s: %v allocations", name, allocs)
	}
}

func TestLookupAllocatesNothing(t *testing.T) {
	var scratch Scratch
	for _, s := range indexedShapes {
		router, requests := s.workload(t, 300, 100)
		next := 0
		assertNoAllocation(t, s.name, func() {
			winner(router, requests[next], &scratch)
			next++
		})
	}
	router, requests := largeRequests(t, 1000)
	for name, req := range requests {
		assertNoAllocation(t, name, func() { winner(router, req, &scratch) })
	}
}

func TestNormalisingAllocatesNothing(t *testing.T) {
	var scratch Scratch
	hosts := NewHosts(map[string]int{"": 1, "*.com": 2})
	assertNoAllocation(t, "paths and hosts", func() {
		scratch.Reset()
		for _, c := range pathCases {
			scratch.Path(c.raw)
		}
		hosts.Lookup(scratch.Host("Example.com:80"))
		for value := range hosts.Matching("example.com") {
			runtime.KeepAlive(value)
		}
	})
}

func TestRepeatedHeadersAreCopiedOnce(t *testing.T) {
	const count, lineSize = 1000, len("H0" + "some-value,")
	router, requests := largeRequests(t, count)
	var scratch Scratch
	winner(router, requests["repeated-headers"], &scratch)
	if used := len(scratch.search.text); used > count*lineSize {
		t.Errorf("%d lines took %d bytes", count, used)
	}
}
