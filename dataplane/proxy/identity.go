package proxy

import (
	"slices"

	"sluice.dev/sluice/dataplane/access"
	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/message"
)

// dropClaims removes what the client says of itself in fields that only authentication
// may set, and reports whether there were any.
func (x *exchange) dropClaims() bool {
	before := len(x.request.Fields)
	x.request.Fields = slices.DeleteFunc(x.request.Fields, x.isClaim)
	return len(x.request.Fields) < before
}

// withoutClaims filters trailers, which some servers merge into the head. So after
// authentication they cannot repeat any of its fields either.
func (x *exchange) withoutClaims(trailers []message.Field) []message.Field {
	if !x.policed() {
		return trailers
	}
	return slices.DeleteFunc(trailers, func(f message.Field) bool {
		return x.isClaim(f) || x.checksBegun > 0 && (f.Is("authorization") || message.HasSpelling(x.request.Fields, f.Name))
	})
}

func (x *exchange) isClaim(field message.Field) bool {
	for _, policy := range x.policies() {
		if policy != nil && access.Names(policy.IdentityHeaders, field.Name) {
			return true
		}
	}
	for guard := range x.policies().guards() {
		if access.Vouches(guard.External, field.Name) || guard.Basic != nil && message.SameSpelling(guard.Basic.UserHeader, field.Name) {
			return true
		}
	}
	return x.rule != nil && (access.Vouches(x.rule.Filters.ExternalAuth, field.Name) ||
		slices.ContainsFunc(x.rule.Backends, func(b config.Backend) bool { return access.Vouches(b.Filters.ExternalAuth, field.Name) }))
}

// mayHaveClaims spares the fields of a request that has only address lists or limits.
func (x *exchange) mayHaveClaims() bool {
	for _, policy := range x.policies() {
		if policy != nil && len(policy.IdentityHeaders) > 0 {
			return true
		}
	}
	return x.policies().authenticate() || x.rule != nil && x.rule.HasAuthFilter()
}

func (both policies) authenticate() bool {
	for guard := range both.guards() {
		if guard.Basic != nil || guard.External != nil {
			return true
		}
	}
	return false
}

func (x *exchange) asksServer() bool {
	for guard := range x.policies().guards() {
		if guard.External != nil {
			return true
		}
	}
	return x.rule.HasAuthFilter()
}
