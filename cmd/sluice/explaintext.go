package main

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"sluice.dev/sluice/controller/explain"
)

// page prints rows under labels, each of which is shown once.
type page struct {
	line  printLine
	label string
}

func (p *page) row(label, format string, args ...any) {
	shown := label
	if label == p.label {
		shown = ""
	}
	p.label = label
	p.line("%-9s %s", shown, fmt.Sprintf(format, args...))
}

func printExplanation(line printLine, e explain.Explanation) {
	line("%s", strings.TrimSpace(e.Method+" "+e.URL))
	if len(e.Gateways) == 0 {
		line("=> refused: no Gateway listens there")
		line("")
		(&page{line: line}).notes(e.Notes)
	}
	for _, v := range e.Gateways {
		if len(e.Gateways) > 1 {
			line("")
			line("=> at %s: %s", v.Gateway, v.Summary)
		} else {
			line("=> %s", v.Summary)
		}
		line("")
		(&page{line: line}).visit(v)
	}
	if len(e.Gateways)+e.MoreGateways > 1 {
		line("")
		line("%d Gateways have this port: choose with --gateway or --address.", len(e.Gateways)+e.MoreGateways)
	}
}

func (p *page) visit(v explain.Visit) {
	p.row("Gateway", "%s%s%s", v.Gateway, after(" at ", strings.Join(v.Addresses, ", ")), after(", listener ", v.Listener))
	if v.Rule != nil {
		p.row("Rule", "%s", v.Rule)
		if v.Rule.Match != "" {
			p.row("Rule", "  %s", v.Rule.Match)
		}
	}
	p.policies(v.Policies)
	if v.Answer != nil {
		p.answer("Answer", v.Answer)
	}
	p.backends(v.Backends)
	p.mirrors(v.Mirrors)
	for _, s := range v.Settings {
		p.row("Settings", "%s: %s", s.Name, s.Value)
	}
	p.rivals(v)
	p.notes(v.Notes)
}

func after(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}

func (p *page) policies(policies []explain.Policy) {
	for _, policy := range policies {
		p.row("Policies", "%s: %s", policy.Name, policy.Verdict)
		for _, check := range policy.Checks {
			p.row("Policies", "  %s", check)
		}
	}
}

// answer leaves out what the summary has said.
func (p *page) answer(label string, a *explain.Answer) {
	for _, h := range a.Headers {
		if h.Name != "Content-Type" {
			p.row(label, "< %s: %s", h.Name, h.Value)
		}
	}
}

func (p *page) backends(backends []explain.Backend) {
	for i, b := range backends {
		p.row("Backends", "%.4g%% %s%s%s", b.Percent, cmp.Or(b.Service, "an invalid reference"), after(" at ", endpointsOf(b)), after(", by ", b.Protocol))
		if b.Answer != nil {
			p.row("Backends", "  %s", b.Answer)
		}
		// Backends that would see the same are listed together, above the one request.
		if next := backends[min(i+1, len(backends)-1)]; i+1 == len(backends) || !sameTraffic(b, next) {
			p.traffic(b)
		}
	}
}

func endpointsOf(b explain.Backend) string {
	if b.MoreEndpoints > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(b.Endpoints, ", "), b.MoreEndpoints)
	}
	return strings.Join(b.Endpoints, ", ")
}

func sameTraffic(a, b explain.Backend) bool {
	return reflect.DeepEqual(a.Request, b.Request) && slices.Equal(a.ResponseHeaders, b.ResponseHeaders) && slices.Equal(a.Mirrors, b.Mirrors)
}

func (p *page) traffic(b explain.Backend) {
	if r := b.Request; r != nil {
		p.row("Backends", "  > %s %s", r.Method, r.Target)
		for _, h := range append([]explain.Header{{Name: "Host", Value: r.Host}}, r.Headers...) {
			p.row("Backends", "  > %s: %s", h.Name, h.Value)
		}
	}
	for _, h := range b.ResponseHeaders {
		p.row("Backends", "  < %s: %s", h.Name, h.Value)
	}
	for _, m := range b.Mirrors {
		p.row("Backends", "  %.4g%% mirrored to %s", m.Percent, m.Service)
	}
}

func (p *page) mirrors(mirrors []explain.Mirror) {
	for _, m := range mirrors {
		p.row("Mirrors", "%.4g%% to %s", m.Percent, m.Service)
	}
}

func (p *page) rivals(v explain.Visit) {
	label := "Rivals"
	if v.Rule == nil {
		label = "Nearest"
	}
	for _, rival := range v.Rivals {
		p.row(label, "%s", rival.Rule)
		for _, reason := range rival.Reasons {
			p.row(label, "  %s%s", reason.Message, after(" - ", reason.Hint))
		}
	}
	if v.MoreRivals > 0 {
		p.row(label, "and %d more (see --rivals)", v.MoreRivals)
	}
}

func (p *page) notes(notes []string) {
	for _, note := range notes {
		p.row("Notes", "%s", note)
	}
}
