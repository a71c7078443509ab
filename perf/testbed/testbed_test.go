package testbed

import (
	"fmt"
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

func TestPickCPUs(t *testing.T) {
	pairedThreads := func(cpu int) string { return fmt.Sprint(cpu / 2) }
	for _, test := range []struct {
		allowed []int
		want    CPUs
	}{
		{[]int{0, 1, 2, 3}, CPUs{Gateway: 3, Load: 1}},
		{[]int{2, 5}, CPUs{Gateway: 5, Load: 2}},
		{[]int{0, 1}, CPUs{Gateway: 1, Load: 0, SameCore: true}},
	} {
		if got, err := pickCPUs(test.allowed, pairedThreads); err != nil || got != test.want {
			t.Errorf("pickCPUs(%v) = %+v, %v; want %+v", test.allowed, got, err, test.want)
		}
	}
	if _, err := pickCPUs([]int{0}, pairedThreads); err == nil {
		t.Error("one CPU was accepted")
	}
}
