package testbed

import (
	"fmt"
	"reflect"
	"testing"
	"time"
)

func TestParseCPUStat(t *testing.T) {
	got, err := parseCPUStat("usage_usec 216767178\nuser_usec 164200801\nsystem_usec 52566376\n")
	if err != nil || got != 216767178*time.Microsecond {
		t.Errorf("got %v, %v", got, err)
	}
	for _, bad := range []string{"", "user_usec 5\n", "usage_usec many\n"} {
		if got, err := parseCPUStat(bad); err == nil {
			t.Errorf("parseCPUStat(%q) = %v, want an error", bad, got)
		}
	}
}

func TestMemoryLeavesOutMappedFiles(t *testing.T) {
	const rollup = "Rss:  9000 kB\nPss:  8000 kB\nPss_Anon:  300 kB\nPss_File:  7680 kB\nPss_Shmem:  20 kB\n"
	if got := parseRollup(rollup); got != 320<<10 {
		t.Errorf("got %d", got)
	}
}

func TestPickCPUs(t *testing.T) {
	pairedThreads := func(cpu int) string { return fmt.Sprint(cpu / 2) }
	for _, test := range []struct {
		allowed []int
		want    CPUs
	}{
		{[]int{0, 1, 2, 3, 4, 5}, CPUs{Gateway: 5, Gateways: []int{5}, Load: 3, Backend: 1}},
		{[]int{0, 1, 2, 3}, CPUs{Gateway: 3, Gateways: []int{3}, Load: 1, Backend: 0}},
		{[]int{2, 5}, CPUs{Gateway: 5, Gateways: []int{5}, Load: 2, Backend: 2}},
		{[]int{0, 1}, CPUs{Gateway: 1, Gateways: []int{1}, Load: 0, Backend: 0, SameCore: true}},
		{[]int{0, 2, 4, 6}, CPUs{Gateway: 6, Gateways: []int{6, 4}, Load: 2, Backend: 0}},
		{[]int{0, 2, 4}, CPUs{Gateway: 4, Gateways: []int{4, 2}, Load: 0, Backend: 0}},
		{[]int{0, 2}, CPUs{Gateway: 2, Gateways: []int{2, 0}, Load: 0, Backend: 2, Shared: true}},
	} {
		if got, err := pickCPUs(test.allowed, len(test.want.Gateways), pairedThreads); err != nil || !reflect.DeepEqual(got, test.want) {
			t.Errorf("pickCPUs(%v) = %+v, %v; want %+v", test.allowed, got, err, test.want)
		}
	}
	for cores, allowed := range map[int][]int{1: {0}, 3: {0, 1}} {
		if _, err := pickCPUs(allowed, cores, pairedThreads); err == nil {
			t.Errorf("%d cores were found among %v", cores, allowed)
		}
	}
}
