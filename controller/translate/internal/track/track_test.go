package track

import (
	"slices"
	"testing"
)

func expectRuns(t *testing.T, stage *Stage[string], compute func(string, *Reader) bool, want ...string) {
	t.Helper()
	var ran []string
	stage.Run(func(key string, r *Reader) bool {
		ran = append(ran, key)
		return compute(key, r)
	})
	if !slices.Equal(ran, want) {
		t.Errorf("ran %q, want %q", ran, want)
	}
}

func TestOnlyTheLatestReadsCount(t *testing.T) {
	var stage Stage[string]
	var table Table[string, []string]
	follow := func(key string, r *Reader) bool {
		targets, exists := table.Get(r, key)
		for _, target := range targets {
			table.Get(r, target)
		}
		return exists
	}
	table.Put("a", []string{"x", "x"}, true)
	table.Put("b", []string{"y"}, true)
	stage.Schedule("a")
	stage.Schedule("b")
	stage.Schedule("a")
	expectRuns(t, &stage, follow, "a", "b")

	table.Put("a", []string{"x", "x"}, true) // equal
	table.Put("x", nil, false)               // still absent
	expectRuns(t, &stage, follow)

	table.Put("x", nil, true)
	expectRuns(t, &stage, follow, "a")

	table.Put("a", []string{"y"}, true)
	table.Put("b", nil, false)
	expectRuns(t, &stage, follow, "a", "b")

	table.Put("x", nil, false) // no longer read
	table.Put("b", nil, true)  // by a computation that has ended
	expectRuns(t, &stage, follow)
}

func TestIndexMovesMembersBetweenKeys(t *testing.T) {
	var stage Stage[string]
	var index Index[string, int]
	seen := map[string][]Member[int]{}
	look := func(key string, r *Reader) bool {
		seen[key] = slices.Clone(index.Get(r, key))
		return true
	}
	stage.Schedule("left")
	stage.Schedule("right")
	index.Put("b", 2, []string{"left", "right", "left"})
	index.Put("a", 1, []string{"left"})
	expectRuns(t, &stage, look, "left", "right")
	earlier := seen["left"]

	index.Put("b", 2, []string{"right"})
	expectRuns(t, &stage, look, "left")
	if !slices.Equal(seen["left"], []Member[int]{{"a", 1}}) || !slices.Equal(earlier, []Member[int]{{"a", 1}, {"b", 2}}) {
		t.Errorf("left was %v and is %v", earlier, seen["left"])
	}
}
