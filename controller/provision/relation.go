package provision

import "k8s.io/apimachinery/pkg/util/sets"

// relation links subjects to items, many to many, and can be read from either side.
type relation[S, I comparable] struct {
	items    map[S]sets.Set[I]
	subjects map[I]sets.Set[S]
}

func newRelation[S, I comparable]() relation[S, I] {
	return relation[S, I]{map[S]sets.Set[I]{}, map[I]sets.Set[S]{}}
}

// set replaces a subject's items, and gives those that it gained or lost.
func (r relation[S, I]) set(subject S, items ...I) (changed []I) {
	before, now := r.items[subject], sets.New(items...)
	for item := range before.Difference(now) {
		remove(r.subjects, item, subject)
		changed = append(changed, item)
	}
	for item := range now.Difference(before) {
		insert(r.subjects, item, subject)
		changed = append(changed, item)
	}
	put(r.items, subject, now, len(now) > 0)
	return changed
}

func (r relation[S, I]) has(item I) bool { return len(r.subjects[item]) > 0 }

func insert[K, V comparable](groups map[K]sets.Set[V], key K, member V) {
	if groups[key] == nil {
		groups[key] = sets.New[V]()
	}
	groups[key].Insert(member)
}

func remove[K, V comparable](groups map[K]sets.Set[V], key K, member V) {
	if delete(groups[key], member); len(groups[key]) == 0 {
		delete(groups, key)
	}
}

func put[K comparable, V any](table map[K]V, key K, value V, present bool) {
	if present {
		table[key] = value
	} else {
		delete(table, key)
	}
}
