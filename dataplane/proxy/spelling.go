package proxy

import (
	"net/http"
	"slices"
	"strings"

	"sluice.dev/sluice/dataplane/access"
	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/message"
	"sluice.dev/sluice/matcher"
)

var (
	ambiguousHost = message.Failure{Status: http.StatusBadRequest, Reason: "the host has more than one reading"}
	ambiguousPath = message.Failure{Status: http.StatusBadRequest, Reason: "the path has more than one reading"}
)

// readsOneWay reports that no backend could take the request's path for one that has
// checks which its own rule lacks. It follows the lookup of Proxy.query.
func (x *exchange) readsOneWay() bool {
	first := x.proxy.query.Path
	if literal := x.request.Path; literal != first && x.isStricter(x.ruleAt(literal)) {
		return false // some backends neither decode nor merge slashes
	}
	readings, ok := x.proxy.scratch.Readings(x.request.Path)
	return ok && !x.evades(first) && !slices.ContainsFunc(readings, x.evades)
}

// evades tries a reading as it stands, and without regard to case or a trailing slash.
func (x *exchange) evades(path string) bool {
	if path != x.proxy.query.Path && x.isStricter(x.ruleAt(path)) {
		return true
	}
	lenient := x.proxy.scratch.Lenient(path)
	return lenient != path && isLenient(x.rule) && x.isStricter(x.ruleAt(lenient))
}

// isLenient reports that the rule matches the lenient reading of whatever it matches.
// Otherwise an open /Docs would be refused for falling to a protected /.
func isLenient(rule *config.Rule) bool {
	return !slices.ContainsFunc(rule.Matches, func(m matcher.Match) bool {
		return m.PathKind == matcher.PathRegex || m.PathKind == matcher.PathExact && strings.HasSuffix(m.Path, "/") ||
			strings.ContainsFunc(m.Path, func(c rune) bool { return 'A' <= c && c <= 'Z' })
	})
}

func (x *exchange) ruleAt(path string) *config.Rule {
	p := x.proxy
	first := p.query.Path
	p.query.Path = path
	rule, _ := x.listener.Routes.Lookup(&p.query, &p.scratch)
	p.query.Path = first
	return rule
}

// isStricter counts an invalid rule, since what made it so may be its authentication.
func (x *exchange) isStricter(other *config.Rule) bool {
	if other == nil || other == x.rule {
		return false
	}
	for guard := range policiesOf(nil, other).guards() {
		if guard.Restricts() && !hasGuard(x.rule.Policy, guard) && !hasGuard(x.listener.Policy, guard) {
			return true
		}
	}
	return other.Invalid || hasAuthFilter(other) || x.claimsTo(other.Policy)
}

// claimsTo reports that the request has one of a policy's identity headers. Without it, a
// reading might have fallen to a stricter rule.
func (x *exchange) claimsTo(policy *config.Policy) bool {
	return policy != nil && slices.ContainsFunc(x.request.Fields, func(f message.Field) bool { return access.Names(policy.IdentityHeaders, f.Name) })
}
