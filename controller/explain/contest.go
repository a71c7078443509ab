package explain

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"sluice.dev/sluice/controller/translate"
	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/matcher"
)

// contest holds every rule of every route against a request.
type contest struct {
	*visit
	winner *entrant // nil if there is none
	// served has the hostnames under which the chosen listener has each route.
	served map[translate.ID][]string
	// elsewhere names another listener of the port that covers the host and has the route.
	elsewhere map[translate.ID]string
	verdicts  map[matcher.Requirement]*miss // as many routes ask for the same
}

// entrant is a rule with the match of its that comes nearest.
type entrant struct {
	rule     *config.Rule
	match    matcher.Match
	hostname string // the route's most specific one that covers the host
	reasons  []Reason
	distance int
	remote   bool // it is for another host or path altogether
}

func newContest(v *visit) *contest {
	c := &contest{visit: v, served: map[translate.ID][]string{}, elsewhere: map[translate.ID]string{}, verdicts: map[matcher.Requirement]*miss{}}
	for listener := range v.port.Listeners.Matching(v.Seen.Host) {
		for hostname, rule := range rulesOf(listener) {
			if id := translate.RouteID(rule); listener != v.Listener {
				c.elsewhere[id] = listener.Name
			} else if !slices.Contains(c.served[id], hostname) {
				c.served[id] = append(c.served[id], hostname)
			}
		}
	}
	if v.Rule != nil {
		c.winner = c.enter(v.Rule, c.served[translate.RouteID(v.Rule)])
	}
	return c
}

func rulesOf(listener *config.Listener) iter.Seq2[string, *config.Rule] {
	if listener.Routes != nil {
		return listener.Routes.All()
	}
	return listener.Streams.All()
}

func (c *contest) winningRule() *Rule {
	if c.winner == nil {
		return nil
	}
	return new(c.name(c.winner))
}

func (c *contest) name(e *entrant) Rule {
	var parts []string
	if e.hostname != "" {
		parts = append(parts, "host "+e.hostname)
	}
	if !c.stream {
		parts = append(parts, e.match.String())
	}
	return ruleOf(e.rule, strings.Join(parts, ", "))
}

func (c *contest) enter(rule *config.Rule, hostnames []string) *entrant {
	var best *entrant
	for _, match := range rule.Matches {
		if c.stream {
			break // a connection has only its server name
		}
		e := &entrant{rule: rule, match: match}
		for _, requirement := range match.Requirements() {
			e.add(c.test(requirement))
		}
		if order, _ := matcher.Compare(match, cmp.Or(best, e).match); best == nil || cmp.Or(e.distance-best.distance, order) < 0 {
			best = e
		}
	}
	best = cmp.Or(best, &entrant{rule: rule})
	var covered bool
	if best.hostname, covered = mostSpecific(hostnames, c.Seen.Host); !covered {
		best.add(hostMiss(hostnames, c.Seen.Host))
	}
	return best
}

func mostSpecific(hostnames []string, host string) (string, bool) {
	patterns := map[string]*string{}
	for _, hostname := range hostnames {
		patterns[hostname] = &hostname
	}
	if hostname, ok := matcher.NewHosts(patterns).Lookup(host); ok {
		return *hostname, true
	}
	return "", false
}

func (c *contest) test(r matcher.Requirement) *miss {
	verdict, known := c.verdicts[r]
	if !known {
		verdict = missOf(r, c.Seen)
		c.verdicts[r] = verdict
	}
	return verdict
}

func (e *entrant) add(m *miss) {
	if m != nil {
		e.reasons, e.distance, e.remote = append(e.reasons, m.Reason), e.distance+m.distance, e.remote || m.remote
	}
}
