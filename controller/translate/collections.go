package translate

import "slices"

type set[K comparable] map[K]struct{}

func (s set[K]) add(key K) { s[key] = struct{}{} }

func (s set[K]) has(key K) bool {
	_, found := s[key]
	return found
}

// counts holds no zeros.
type counts[K comparable] map[K]int

// add reports whether the key appeared or went.
func (c counts[K]) add(key K, delta int) (crossedZero bool) {
	before := c[key]
	put(c, key, before+delta)
	return before == 0 || before+delta == 0
}

// put stores a value, or removes the key if the value is zero.
func put[K, V comparable](m map[K]V, key K, value V) {
	if value == *new(V) {
		delete(m, key)
	} else {
		m[key] = value
	}
}

func appendNew[E comparable](list []E, element E) []E {
	if slices.Contains(list, element) {
		return list
	}
	return append(list, element)
}

// putFirst stores a value unless the key has one.
func putFirst[K comparable, V any](m map[K]V, key K, value V) {
	if _, taken := m[key]; !taken {
		m[key] = value
	}
}

func mapped[From, To any](all []From, convert func(From) To) (converted []To) {
	for _, one := range all {
		converted = append(converted, convert(one))
	}
	return converted
}

// orZero reads an optional field whose default is its zero value.
func orZero[T any](field *T) (value T) {
	if field != nil {
		value = *field
	}
	return value
}

// orOneEmpty reads a list whose default is one element with nothing set.
func orOneEmpty[E any](list []E) []E {
	if len(list) == 0 {
		return make([]E, 1)
	}
	return list
}

// only returns a new slice of the elements that pass.
func only[E any](all []E, pass func(E) bool) []E {
	return slices.DeleteFunc(slices.Clone(all), func(e E) bool { return !pass(e) })
}
