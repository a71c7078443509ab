package explain

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"

	"sluice.dev/sluice/controller/translate"
	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/matcher"
)

// rivals come nearest first. Beside a winner, only those for the same host and path count.
func (c *contest) rivals() (shown []Rival, more int) {
	near := map[*config.Rule]*entrant{}
	for _, id := range c.site.ids {
		for e := range c.entrantsOf(id) {
			if e.rule != c.Rule && (c.winner == nil || !e.remote) {
				near[e.rule] = e
			}
		}
	}
	nearest, _ := bounded(slices.SortedFunc(maps.Values(near), byNearness), c.call.Rivals)
	for _, e := range nearest {
		if c.call.Thorough || c.winner != nil || e.distance < nearest[0].distance+unmet {
			shown = append(shown, Rival{c.name(e), e.reasons})
		}
	}
	return shown, len(near) - len(shown)
}

func byNearness(a, b *entrant) int {
	return cmp.Or(a.distance-b.distance, len(b.match.Path)-len(a.match.Path),
		cmp.Compare(a.rule.Route, b.rule.Route), cmp.Compare(a.rule.Kind, b.rule.Kind), a.rule.Index-b.rule.Index)
}

func (c *contest) entrantsOf(id translate.ID) iter.Seq[*entrant] {
	return func(yield func(*entrant) bool) {
		outline, _ := c.site.OutlineOf(id)
		if !c.couldCarry(id.Kind) {
			return
		}
		if len(outline.Rules) == 0 {
			outline.Rules = []*config.Rule{{Kind: id.Kind, Route: id.Namespace + "/" + id.Name}}
		}
		for _, rule := range outline.Rules {
			if e := c.judge(id, rule, outline.Hostnames); e != nil && !yield(e) {
				return
			}
		}
	}
}

func (c *contest) couldCarry(kind string) bool {
	switch kind {
	case "HTTPRoute", "GRPCRoute":
		return c.call.isHTTP() && (!c.stream || c.Listener == nil)
	case "TLSRoute":
		return c.stream && c.port.Protocol == config.TLS
	}
	return kind == "TCPRoute" && c.port.Protocol == config.TCP || kind == "UDPRoute" && c.port.Protocol == config.UDP
}

// judge returns nil for a rule that has nothing to do with the request.
func (c *contest) judge(id translate.ID, rule *config.Rule, hostnames []string) *entrant {
	e := c.enter(rule, hostnames)
	switch {
	case c.served[id] == nil && e.remote && e.hostname == "":
		return nil
	case c.served[id] == nil:
		e.add(c.detachment(id, e.hostname != ""))
	case e.reasons == nil && c.winner != nil && rule != c.Rule:
		e.add(&miss{Reason: Reason{Cause: "precedence", Message: "matches too, but the winner " + c.advantage(e)}, distance: outranked})
	case e.reasons == nil:
		return nil // the request was refused before any rule was tried
	case !e.remote && c.winner != nil && c.wouldLose(e):
		e.add(&miss{Reason: Reason{Cause: "precedence", Message: "and would lose anyway, as the winner " + c.advantage(e)}, distance: unmet})
	}
	return e
}

// wouldLose reports that mending a rule's conditions would not be enough.
func (c *contest) wouldLose(e *entrant) bool {
	if slices.ContainsFunc(e.reasons, func(r Reason) bool { return r.Cause == "hostname" || r.Cause == "path" }) {
		return false // the request that it is for may not be the winner's
	}
	if e.hostname != c.winner.hostname {
		best, _ := mostSpecific([]string{e.hostname, c.winner.hostname}, c.Seen.Host)
		return best == c.winner.hostname
	}
	order, _ := matcher.Compare(c.winner.match, e.match)
	return order < 0
}

// detachment says why the listener lacks a route. One that is at home elsewhere is
// remote, unless it names the host.
func (c *contest) detachment(id translate.ID, namesHost bool) *miss {
	m := &miss{Reason: Reason{Cause: "attachment"}}
	report, _ := c.site.ReportOf(id)
	accepted := slices.DeleteFunc(report.Conditions, func(c translate.ScopedCondition) bool { return c.Type != "Accepted" })
	refused := slices.IndexFunc(accepted, func(c translate.ScopedCondition) bool { return !c.OK() })
	switch other := c.elsewhere[id]; {
	case other != "" && c.Listener != nil:
		m.Message = fmt.Sprintf("is on listener %s, but this host belongs to listener %s alone", other, c.Listener.Name)
		return m
	case refused >= 0:
		m.Message = "is not accepted: " + accepted[refused].String()
		return m
	case len(accepted) == 0:
		m.Message = "is not attached: none of its parentRefs is a Gateway of Sluice's"
	default:
		m.Message = fmt.Sprintf("is not served by this listener: %s: %s", accepted[0].Scope, accepted[0].Message)
	}
	if !namesHost {
		m.distance, m.remote = faraway, true
	}
	return m
}

// advantage words the step of precedence by which the winner beats a rule that matches.
func (c *contest) advantage(loser *entrant) string {
	if loser.hostname != c.winner.hostname {
		return fmt.Sprintf("has a more specific hostname (%s over %s)", c.winner.hostname, cmp.Or(loser.hostname, "any"))
	}
	kinds := [...]string{matcher.PathPrefix: "prefix", matcher.PathExact: "exact", matcher.PathRegex: "regex"}
	won, lost := c.winner.match, loser.match
	switch _, step := matcher.Compare(won, lost); step {
	case matcher.ByPathRank:
		return "names its gRPC service and method more closely"
	case matcher.ByPathKind:
		return fmt.Sprintf("has a stronger kind of path (%s over %s)", kinds[won.PathKind], kinds[lost.PathKind])
	case matcher.ByPathLength:
		return fmt.Sprintf("has a longer path (%q over %q)", won.Path, cmp.Or(lost.Path, "/"))
	case matcher.ByMethod:
		return "names a method"
	case matcher.ByHeaders:
		return "tests more headers"
	case matcher.ByQuery:
		return "tests more query parameters"
	}
	return "ranks the same and " + c.site.TieBreak(c.winner.rule, loser.rule)
}
