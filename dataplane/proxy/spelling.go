package proxy

import (
	"iter"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"sluice.dev/sluice/dataplane/access"
	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/message"
	"sluice.dev/sluice/matcher"
)

var ambiguousPath = message.Failure{Status: http.StatusBadRequest, Reason: "the path has more than one reading"}

// evasion reports whether a backend could take the request's path for one with access checks
// that its own rule lacks, and gives that reading if it is known. It follows the lookup of Proxy.query.
func (x *exchange) evasion() (reading string, found bool) {
	p := x.proxy
	readings, ok := p.scratch.Readings(x.request.Path)
	if !ok { // it could lead anywhere, and an authentication server that goes by the path cannot tell where
		return "", x.asksServer() || x.listener.Routes.AnyGuarded(p.query.Host, x.isStricterOrTighter)
	}
	if x.caution == 0 {
		return "", false
	}
	for reading, other := range x.lookalikes(readings) {
		if x.isStricter(other) {
			return reading, true
		}
		x.borrowLimits(other)
	}
	return "", false
}

// lookalikes yields the other rules that a backend might take the request to be for.
func (x *exchange) lookalikes(readings []string) iter.Seq2[string, *config.Rule] {
	return func(yield func(string, *config.Rule) bool) {
		p, first := x.proxy, x.proxy.query.Path
		offer := func(path string, rule *config.Rule, ok bool) bool { return !ok || rule == x.rule || yield(path, rule) }
		spelled := func(path string) bool {
			p.query.Path = path
			rule, ok := x.listener.Routes.Lookup(&p.query, &p.scratch)
			return offer(path, rule, ok)
		}
		folded := func(path string) bool {
			rule, ok := x.listener.Routes.LookupFolded(&p.query, path, &p.scratch)
			return offer(path, rule, ok)
		}
		// Some backends neither decode nor merge slashes.
		more := x.request.Path == first || spelled(x.request.Path)
		p.query.Path = first
		more = more && x.lenientReadings(first, folded)
		for i, path := range readings {
			more = more && (path == first || slices.Contains(readings[:i], path) || spelled(path) && x.lenientReadings(path, folded))
		}
		p.query.Path = first
	}
}

// lenientReadings tries a path as servers read it that ignore case, and a trailing slash too.
// It leaves out a reading that would take a rule's own requests from it.
func (x *exchange) lenientReadings(path string, try func(string) bool) bool {
	folded := x.proxy.scratch.Fold(path)
	if (folded != path || x.caution&matcher.MindCapitals != 0) && !slices.ContainsFunc(x.rule.Matches, isRegex) && !try(folded) {
		return false
	}
	trimmed, had := strings.CutSuffix(folded, "/")
	return !had || trimmed == "" || x.caution&matcher.MindSlash == 0 || slices.ContainsFunc(x.rule.Matches, mayNeedSlash) || try(trimmed)
}

func isRegex(m matcher.Match) bool { return m.PathKind == matcher.PathRegex }

func mayNeedSlash(m matcher.Match) bool {
	return isRegex(m) || m.PathKind == matcher.PathExact && strings.HasSuffix(m.Path, "/")
}

// isStricter counts an invalid rule, since what made it so may be its authentication.
func (x *exchange) isStricter(other *config.Rule) bool {
	guards, _ := x.checksLackedOf(other)
	return slices.ContainsFunc(guards, (*config.Guard).Restricts) || other.Invalid || x.lacksAuthFilterOf(other) || x.claimsTo(other.Policy)
}

func (x *exchange) lacksAuthFilterOf(other *config.Rule) bool {
	lacks := func(auth *config.ExternalAuth) bool {
		return auth != nil && !reflect.DeepEqual(auth, x.rule.Filters.ExternalAuth)
	}
	return lacks(other.Filters.ExternalAuth) ||
		slices.ContainsFunc(other.Backends, func(b config.Backend) bool { return lacks(b.Filters.ExternalAuth) })
}

// claimsTo reports that the request has one of a policy's identity headers. Without it, a
// reading might have fallen to a stricter rule.
func (x *exchange) claimsTo(policy *config.Policy) bool {
	return policy != nil && slices.ContainsFunc(x.request.Fields, func(f message.Field) bool { return access.Names(policy.IdentityHeaders, f.Name) })
}

func (x *exchange) isStricterOrTighter(other *config.Rule) bool {
	if other == x.rule {
		return false
	}
	guards, bodyBytes := x.checksLackedOf(other)
	return len(guards) > 0 || bodyBytes > 0 || other.Invalid || x.lacksAuthFilterOf(other)
}

// checksLackedOf returns another rule's guards that the request is not under, and its body limit if that is lower.
func (x *exchange) checksLackedOf(other *config.Rule) (guards []*config.Guard, bodyBytes int64) {
	for guard := range policiesOf(nil, other).guards() {
		if !x.policies().have(guard) {
			guards = append(guards, guard)
		}
	}
	own, theirs := x.policies().limits().BodyBytes, policiesOf(x.listener, other).limits().BodyBytes
	if theirs > 0 && (own <= 0 || theirs < own) {
		bodyBytes = theirs
	}
	return guards, bodyBytes
}

// borrowLimits puts the request under the rate and body limits of a rule that is no stricter
// otherwise. To refuse it would break such paths as /login;jsessionid=1.
func (x *exchange) borrowLimits(other *config.Rule) {
	guards, bodyBytes := x.checksLackedOf(other)
	if len(guards) == 0 && bodyBytes == 0 {
		return
	}
	var policy config.Policy
	if own := x.policies()[1]; own != nil {
		policy = *own
	}
	policy.Guards = slices.Concat(policy.Guards, guards)
	if bodyBytes > 0 {
		policy.Limits.BodyBytes = bodyBytes
	}
	x.borrowed = &policy
}
