package proxy

import (
	"iter"
	"net/http"
	"net/netip"
	"slices"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/message"
)

var (
	invalidPolicy  = message.Failure{Status: http.StatusInternalServerError, Reason: "the route's policy is invalid"}
	addressRefused = message.Failure{Status: http.StatusForbidden, Reason: "the client's address is not allowed"}
)

// policies are a listener's and a rule's. Either may be nil.
type policies [2]*config.Policy

func policiesOf(listener *config.Listener, rule *config.Rule) (both policies) {
	if listener != nil {
		both[0] = listener.Policy
	}
	if rule != nil {
		both[1] = rule.Policy
	}
	return both
}

func (x *exchange) policies() policies {
	both := policiesOf(x.listener, x.rule)
	if x.borrowed != nil {
		both[1] = x.borrowed
	}
	return both
}

func (both policies) none() bool { return both == policies{} }

// guards yields the broadest first. One that targets both the listener and the rule comes once.
func (both policies) guards() iter.Seq[*config.Guard] {
	return func(yield func(*config.Guard) bool) {
		for i, policy := range both {
			if policy == nil {
				continue
			}
			for _, guard := range policy.Guards {
				if (i == 0 || !hasGuard(both[0], guard)) && !yield(guard) {
					return
				}
			}
		}
	}
}

func (both policies) have(guard *config.Guard) bool {
	return hasGuard(both[0], guard) || hasGuard(both[1], guard)
}

func hasGuard(policy *config.Policy, guard *config.Guard) bool {
	return policy != nil && slices.ContainsFunc(policy.Guards, func(other *config.Guard) bool {
		return other == guard || other.Name == guard.Name && guard.Name != ""
	})
}

// refusal is what the address lists, and any guard that is invalid, say to a client.
func (both policies) refusal(client netip.Addr) *message.Failure {
	for guard := range both.guards() {
		if failure := guardRefusal(guard, client); failure != nil {
			return failure
		}
	}
	return nil
}

func guardRefusal(guard *config.Guard, client netip.Addr) *message.Failure {
	switch client = client.Unmap().WithZone(""); {
	case guard.Invalid:
		return &invalidPolicy
	case guard.Deny != nil && guard.Deny.Contains(client), guard.Allow != nil && !guard.Allow.Contains(client):
		return &addressRefused
	}
	return nil
}

// policed reports whether a matched request has more than filters ahead of it.
func (x *exchange) policed() bool {
	return x.listener != nil && (x.caution != 0 || !x.policies().none() || x.rule != nil && x.rule.Filters.ExternalAuth != nil)
}

// police takes a request through the access checks, the cheapest first. unmatched is
// the answer that it gets if it has no usable rule, once it has passed those that apply.
func (x *exchange) police(unmatched *message.Failure) {
	x.origin = x.request.Value("origin") // so that a script may read a refusal
	x.limits = x.policies().limits()
	if failure := x.policies().refusal(x.caller.Addr); failure != nil {
		x.fail(*failure)
	} else if unmatched == nil && x.limits.BodyBytes > 0 && x.request.Length > x.limits.BodyBytes {
		x.fail(bodyTooLarge)
	} else if wait := x.proxy.throttle(x.policies(), x.caller.Addr, x.request); wait > 0 {
		x.answerThrottled(wait)
	} else if unmatched != nil {
		x.fail(*unmatched)
	} else {
		x.authenticate()
	}
}
