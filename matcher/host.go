package matcher

import (
	"iter"
	"maps"
	"strings"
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

// Hosts is an immutable map from hostname patterns to values. A nil *Hosts is
// empty.
type Hosts[T any] struct {
	byPattern map[string]T
	// bySuffix has "*.example.com" under ".example.com".
	bySuffix map[string]T
	// longestSuffix bounds the work that a host of many labels can cause.
	longestSuffix int
	anyHost       T
	hasAnyHost    bool
}

// NewHosts indexes values by lower-case pattern: an exact name, "*.suffix" for
// one or more labels before the suffix, or "" for any host. It keeps the map,
// which must not change afterwards.
func NewHosts[T any](byPattern map[string]T) *Hosts[T] {
	h := &Hosts[T]{byPattern: byPattern, bySuffix: map[string]T{}}
	h.anyHost, h.hasAnyHost = byPattern[""]
	for pattern, value := range byPattern {
		if isWildcard(pattern) {
			h.bySuffix[pattern[1:]] = value
			h.longestSuffix = max(h.longestSuffix, len(pattern)-1)
		}
	}
	return h
}

func isWildcard(pattern string) bool { return strings.HasPrefix(pattern, "*.") }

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
	if host != "" && !isWildcard(host) {
		if value, ok := h.byPattern[host]; ok && !yield(value) {
			return
		}
	}
	for i := max(1, len(host)-h.longestSuffix); i < len(host); i++ {
		if host[i] != '.' {
			continue
		}
		if value, ok := h.bySuffix[host[i:]]; ok && !yield(value) {
			return
		}
	}
	if h.hasAnyHost {
		yield(h.anyHost)
	}
}

// All yields each pattern with its value, in no order.
func (h *Hosts[T]) All() iter.Seq2[string, T] {
	if h == nil {
		return maps.All(map[string]T{})
	}
	return maps.All(h.byPattern)
}
