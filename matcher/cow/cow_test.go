package cow

import (
	"maps"
	"math/rand/v2"
	"testing"
)

// The ranges of keys make a root that is scanned, one that is hashed, and one and two levels of branches.
func TestMapAgreesWithBuiltIn(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, keys := range []int{6, 100, 300, 6000} {
		m, want := Map[int, int]{}, map[int]int{}
		for range 60 {
			before, wantBefore, changes := m, maps.Clone(want), map[int]int{}
			for range random.IntN(1 + keys>>random.IntN(8)) {
				changes[random.IntN(keys)] = random.IntN(3)
			}
			m = m.With(changes)
			maps.Copy(want, changes)
			maps.DeleteFunc(want, func(_, value int) bool { return value == 0 })
			checkContent(t, m, want, keys)
			checkContent(t, before, wantBefore, keys)
			maps.DeleteFunc(changes, func(key, value int) bool { return wantBefore[key] == value })
			if !maps.Equal(m.Since(before), changes) || !maps.Equal(From(want).Since(before), changes) {
				t.Fatalf("the changes are %v, not %v", changes, m.Since(before))
			}
		}
		checkContent(t, m.With(Map[int, int]{}.Since(m)), nil, keys)
	}
}

func checkContent(t *testing.T, m Map[int, int], want map[int]int, keys int) {
	t.Helper()
	if got := maps.Collect(m.All()); !maps.Equal(got, want) || m.Empty() != (len(want) == 0) {
		t.Fatalf("got %v, empty %t; want %v", got, m.Empty(), want)
	}
	for key := range keys {
		if m.Get(key) != want[key] {
			t.Fatalf("key %d has %d, not %d", key, m.Get(key), want[key])
		}
	}
}
