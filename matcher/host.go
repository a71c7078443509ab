package matcher

import (
	"iter"
	"strings"

	"sluice.dev/sluice/matcher/cow"
)

// Host returns the name that an authority is matched by: in lower case, and
// without its port or one trailing dot. An IPv6 literal keeps its brackets.
// The result shares the input's bytes unless it had capitals.
func (s *Scratch) Host(authority string) string {
	host := strings.TrimSuffix(withoutPort(authority), ".")
	for i := range len(host) {
		if host[i]-'A' < 26 {
			return s.text.lower(host)
		}
	}
	return host
}

func withoutPort(authority string) string {
	from := 0
	if strings.HasPrefix(authority, "[") {
		if from = strings.IndexByte(authority, ']'); from < 0 {
			return authority
		}
	}
	if colon := strings.IndexByte(authority[from:], ':'); colon >= 0 {
		return authority[:from+colon]
	}
	return authority
}

// Hosts is an immutable map from hostname patterns to values other than zero. A nil
// *Hosts is empty.
type Hosts[T comparable] struct {
	byName cow.Map[string, T] // with any host under ""
	// bySuffix has "*.example.com" under ".example.com".
	bySuffix cow.Map[string, T]
	// longestSuffix, of those there have been, bounds the work that a host of many labels can cause.
	longestSuffix int
	anyHost       T
}

// NewHosts indexes values by lower-case pattern: an exact name, "*.suffix" for
// one or more labels before the suffix, or "" for any host.
func NewHosts[T comparable](byPattern map[string]T) *Hosts[T] { return new(Hosts[T]).With(byPattern) }

// With returns a map in which some patterns have other values, or with zero none.
func (h Hosts[T]) With(changes map[string]T) *Hosts[T] {
	byName, bySuffix := map[string]T{}, map[string]T{}
	for pattern, value := range changes {
		if isWildcard(pattern) {
			bySuffix[pattern[1:]] = value
			h.longestSuffix = max(h.longestSuffix, len(pattern)-1)
		} else {
			byName[pattern] = value
		}
	}
	h.byName, h.bySuffix = h.byName.With(byName), h.bySuffix.With(bySuffix)
	h.anyHost = h.byName.Get("")
	return &h
}

func isWildcard(pattern string) bool { return strings.HasPrefix(pattern, "*.") }

// at returns the value of the very pattern.
func (h *Hosts[T]) at(pattern string) T {
	if isWildcard(pattern) {
		return h.bySuffix.Get(pattern[1:])
	}
	return h.byName.Get(pattern)
}

// Lookup returns the value of the most specific pattern that covers host,
// which comes from Scratch.Host.
func (h *Hosts[T]) Lookup(host string) (value T, ok bool) {
	for value := range h.Matching(host) {
		return value, true
	}
	return value, false
}

// Matching yields the value of each pattern that covers host, the most
// specific first. Ranging over it allocates nothing.
func (h *Hosts[T]) Matching(host string) iter.Seq[T] {
	return func(yield func(T) bool) { h.walk(host, yield) }
}

func (h *Hosts[T]) walk(host string, yield func(T) bool) {
	if h == nil {
		return
	}
	var none T
	if host != "" {
		if value := h.byName.Get(host); value != none && !yield(value) {
			return
		}
	}
	for i := max(1, len(host)-h.longestSuffix); i < len(host); i++ {
		if host[i] != '.' {
			continue
		}
		if value := h.bySuffix.Get(host[i:]); value != none && !yield(value) {
			return
		}
	}
	if h.anyHost != none {
		yield(h.anyHost)
	}
}

// All yields each pattern with its value, in no order.
func (h *Hosts[T]) All() iter.Seq2[string, T] {
	return func(yield func(string, T) bool) {
		if h == nil {
			return
		}
		for name, value := range h.byName.All() {
			if !yield(name, value) {
				return
			}
		}
		h.bySuffix.All()(func(suffix string, value T) bool { return yield("*"+suffix, value) })
	}
}
