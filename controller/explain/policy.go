package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go4.org/netipx"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/proxy"
)

const authenticates = "authenticates"

// policies come in the order that a request meets them.
func (v *visit) policies() (all []Policy) {
	for _, verdict := range v.Verdicts {
		all = append(all, v.policy(verdict))
	}
	filter := func(name string, filters *config.Filters) {
		if filters.ExternalAuth != nil {
			all = append(all, Policy{name, authenticates, []string{describeExternal(filters.ExternalAuth)}})
		}
	}
	if v.Rule != nil {
		filter("the rule's ExternalAuth filter", &v.Rule.Filters)
		for i, b := range v.Rule.Backends {
			filter("the ExternalAuth filter of "+b.Service.String(), &v.Rule.Backends[i].Filters)
		}
	}
	return all
}

func (v *visit) policy(verdict proxy.Verdict) Policy {
	p := Policy{Name: verdict.Name, Verdict: "passes", Checks: v.checks(verdict.Guard)}
	switch {
	case verdict.Invalid:
		p.Verdict, p.Checks = "invalid", v.faultsOfPolicy(verdict.Name)
	case verdict.Refused:
		p.Verdict = "denies"
	case verdict.Basic != nil || verdict.External != nil:
		p.Verdict = authenticates
	}
	return p
}

// faultsOfPolicy leaves out a message that another quotes.
func (v *visit) faultsOfPolicy(policy string) (messages []string) {
	messages = []string{}
	for _, c := range v.site.faults(idNamed(kindEdgePolicy, policy)) {
		if !slices.ContainsFunc(messages, func(m string) bool { return strings.Contains(m, c.Message) }) {
			messages = append(messages, c.Message)
		}
	}
	messages, _ = bounded(messages, maxNotes)
	return messages
}

func (v *visit) checks(guard *config.Guard) []string {
	checks := []string{}
	if guard.Deny != nil {
		checks = append(checks, v.describeList("deny", guard.Deny))
	}
	if guard.Allow != nil {
		checks = append(checks, v.describeList("allow", guard.Allow))
	}
	for _, limit := range guard.RateLimits {
		by := [...]string{config.ByClient: "each client", config.ByHeader: "each " + limit.Header, config.Together: "all clients together"}
		checks = append(checks, fmt.Sprintf("limits %s to %d per %v (burst %d) on each node", by[limit.Key], limit.Requests, limit.Per, limit.Burst))
	}
	if basic := guard.Basic; basic != nil {
		checks = append(checks, fmt.Sprintf("asks for a password (Basic, realm %q), or answers 401", basic.Realm))
		if basic.UserHeader != "" {
			checks = append(checks, "gives the backend the user's name in "+basic.UserHeader)
		}
	}
	if guard.External != nil {
		checks = append(checks, describeExternal(guard.External))
	}
	return checks
}

func (v *visit) describeList(name string, set *netipx.IPSet) string {
	var prefixes []string
	for _, prefix := range set.Prefixes() {
		if prefix.Contains(v.Caller) {
			return fmt.Sprintf("client %s is on the %s list (%s)", v.Caller, name, prefix)
		}
		prefixes = append(prefixes, prefix.String())
	}
	return fmt.Sprintf("client %s is not on the %s list (%s)", v.Caller, name, list(prefixes))
}

func describeExternal(auth *config.ExternalAuth) string {
	text := "asks " + cmp.Or(auth.Service.String(), "an invalid reference")
	if auth.GRPC {
		text += " by gRPC"
	} else if auth.Path != "" {
		text += " at " + auth.Path
	}
	if len(auth.ResponseHeaders) > 0 {
		text += ", which may set " + list(auth.ResponseHeaders)
	}
	if auth.SignIn != "" {
		text += "; a 401 sends a browser to " + auth.SignIn
	}
	return text
}
