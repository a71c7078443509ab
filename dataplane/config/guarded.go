package config

import "slices"

// Guarded implements matcher.Guarded. It reports whether the rule has checks of its own.
func (r *Rule) Guarded() bool {
	return r.Policy != nil && (len(r.Policy.Guards) > 0 || r.Policy.Limits.BodyBytes > 0) || r.HasAuthFilter()
}

// HasAuthFilter reports whether the rule or one of its backends has an ExternalAuth filter.
func (r *Rule) HasAuthFilter() bool {
	return r.Filters.ExternalAuth != nil ||
		slices.ContainsFunc(r.Backends, func(b Backend) bool { return b.Filters.ExternalAuth != nil })
}
