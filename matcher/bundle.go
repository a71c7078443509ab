package matcher

import (
	"cmp"
	"time"
)

// Bundle holds entries that enter and leave tables together, as a route's do. Tables
// know it by its address, and it must not change while one has it.
type Bundle[T any] struct {
	Seniority
	Entries []Entry[T] // in tie-break order
}

// Seniority breaks ties between bundles.
type Seniority struct {
	Created  time.Time
	FullName string
}

// Compare puts the winner first: the oldest, then the first in alphabetical order.
func (s Seniority) Compare(other Seniority) int {
	if order := s.Created.Compare(other.Created); order != 0 {
		return order
	}
	return cmp.Compare(s.FullName, other.FullName)
}

// source names an entry.
type source[T any] struct {
	bundle   *Bundle[T]
	position int
}

func (s source[T]) entry() *Entry[T] { return &s.bundle.Entries[s.position] }

func (s source[T]) compare(other source[T]) int {
	if s.bundle != other.bundle {
		return s.bundle.Compare(other.bundle.Seniority)
	}
	return s.position - other.position
}

func sourcesOf[T any](bundles []*Bundle[T]) (sources []source[T]) {
	for _, bundle := range bundles {
		for i := range bundle.Entries {
			sources = append(sources, source[T]{bundle, i})
		}
	}
	return sources
}
