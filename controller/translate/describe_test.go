package translate

import (
	"crypto/tls"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/matcher"
)

// headerLines are written "name:value".
type headerLines []string

func (h headerLines) Len() int { return len(h) }

func (h headerLines) At(i int) (name, value string) {
	name, value, _ = strings.Cut(h[i], ":")
	return name, value
}

// send finds the rule for "ADDRESS METHOD URL HEADER...", as the engine would.
// The URL's host is the server name too, and is all that a stream has.
func send(t failer, snapshot *config.Snapshot, request string) string {
	t.Helper()
	words := strings.Fields(request)
	target, err := url.Parse("//" + words[2])
	if err != nil {
		t.Fatalf("%v", err)
	}
	at := slices.IndexFunc(snapshot.Ports, func(p *config.Port) bool { return p.Address.String() == words[0] })
	if at < 0 {
		return "port closed"
	}
	listener, ok := snapshot.Ports[at].Listeners.Lookup(target.Host)
	if !ok {
		return "no listener"
	}
	rule, ok := listener.Streams.Lookup(target.Host)
	if listener.Routes != nil {
		rule, ok = listener.Routes.Lookup(&matcher.Request{
			Host: target.Host, Method: words[1], Path: target.Path, Query: target.RawQuery, Headers: headerLines(words[3:]),
		}, &matcher.Scratch{})
	}
	if !ok {
		return describeListener(listener) + ": no rule"
	}
	return describeListener(listener) + ": " + describeRule(rule)
}

func describeListener(l *config.Listener) string {
	text := l.Name + describePolicy(l.Policy)
	if l.Streams != nil {
		text += " streams"
	}
	if l.TLS == nil {
		return text
	}
	text += fmt.Sprint(" certificates", mapped(l.TLS.Certificates, func(c tls.Certificate) string { return c.Leaf.Subject.CommonName }))
	if l.TLS.ClientCAs != nil {
		text += fmt.Sprintf(" clients%v optional=%t", trusted(l.TLS.ClientCAs), l.TLS.ClientOptional)
	}
	return text
}

func describeRule(rule *config.Rule) string {
	text := fmt.Sprintf("%s[%d]%s", rule.Route, rule.Index, rule.Name) + describePolicy(rule.Policy)
	if rule.Invalid {
		text += " INVALID"
	}
	if rule.Timeouts != (config.Timeouts{}) {
		text += fmt.Sprintf(" timeouts%+v", rule.Timeouts)
	}
	if rule.GRPC {
		text += " gRPC"
	}
	text += describeIfSet("retry", rule.Retry) + describeIfSet("session", rule.Session) + describeFilters(rule.Filters)
	for _, b := range rule.Backends {
		text += fmt.Sprintf(" -> %d*%q%s", b.Weight, b.Service, describeFilters(b.Filters))
	}
	return text
}

func describeIfSet[T any](name string, value *T) string {
	if value == nil {
		return ""
	}
	return fmt.Sprintf(" %s%+v", name, *value)
}

func describeFilters(f config.Filters) string {
	text := describeIfSet("auth", f.ExternalAuth) + describeIfSet("cors", f.CORS)
	for _, m := range f.Mirrors {
		text += fmt.Sprintf(" mirror{%s %d/%d}", m.Service, m.Numerator, m.Denominator)
	}
	if f.RequestHeaders != nil {
		text += " request" + describeHeaderEdit(f.RequestHeaders)
	}
	if f.ResponseHeaders != nil {
		text += " response" + describeHeaderEdit(f.ResponseHeaders)
	}
	if r := f.Redirect; r != nil {
		text += fmt.Sprintf(" redirect{%d %q %q %d %+v}", r.Status, r.Scheme, r.Host, r.Port, r.Path)
	}
	if r := f.Rewrite; r != nil {
		text += fmt.Sprintf(" rewrite{%q %+v}", r.Host, r.Path)
	}
	return text
}

func describeHeaderEdit(edit *config.HeaderEdit) string {
	var steps []string
	for _, name := range edit.Remove {
		steps = append(steps, "-"+name)
	}
	for _, field := range edit.Set {
		steps = append(steps, field.Name+"="+field.Value)
	}
	for _, field := range edit.Add {
		steps = append(steps, field.Name+"+="+field.Value)
	}
	return "{" + strings.Join(steps, " ") + "}"
}

// describeSnapshot shows match tables, which are opaque, through requests.
func describeSnapshot(t failer, snapshot *config.Snapshot, requests []string) string {
	t.Helper()
	var lines, services []string
	for _, port := range snapshot.Ports {
		lines = append(lines, describePort(port))
	}
	for key, service := range snapshot.Services.All() {
		services = append(services, fmt.Sprintf("service %s %v%s", key, describeEndpoints(service.Endpoints), describeProtocol(service)))
	}
	slices.Sort(services)
	lines = append(lines, services...)
	for _, request := range requests {
		lines = append(lines, request+" => "+send(t, snapshot, request))
	}
	return strings.Join(lines, "\n") + "\n"
}

func describePort(port *config.Port) string {
	protocols := map[config.Protocol]string{config.TLS: " TLS", config.TCP: " TCP", config.UDP: " UDP"}
	text := fmt.Sprintf("port %s %s%s", port.Address, port.Gateway, protocols[port.Protocol])
	text += describePortPolicy(port)
	if port.Number != port.Address.Port {
		text += fmt.Sprintf(" for port %d", port.Number)
	}
	if port.BackendCertificate != nil {
		text += " shows " + port.BackendCertificate.Leaf.Subject.CommonName
	}
	return text
}

func describeProtocol(service *config.Service) string {
	text := map[config.Version]string{config.HTTP1: " HTTP1", config.HTTP2: " HTTP2"}[service.Version]
	if c := service.TLS; c != nil {
		roots := "system"
		if c.Roots != nil {
			roots = fmt.Sprint(trusted(c.Roots))
		}
		text += fmt.Sprintf(" tls{%s names%v uris%v roots=%s}", c.ServerName, c.DNSNames, c.URIs, roots)
	}
	return text
}

func describeEndpoints(endpoints []config.Endpoint) (all []string) {
	localities := map[config.Locality]string{config.ThisNode: ",here", config.OtherNode: ",elsewhere"}
	for _, e := range endpoints {
		all = append(all, strings.TrimSuffix(e.Address.String()+localities[e.Locality]+","+e.UID, ","))
	}
	return all
}

// describeStatuses shortens a condition that has its usual reason to its type.
func describeStatuses(translator *Translator) string {
	var out strings.Builder
	for _, report := range translator.Report() {
		id := ID{report.Kind, report.Namespace, report.Name}
		fmt.Fprintf(&out, "%s %s ok=%t", id.Kind, strings.TrimPrefix(id.name().String(), "/"), report.OK())
		status, _ := translator.StatusOf(id)
		out.WriteString(describeCounts(status))
		for i, c := range report.Conditions {
			switch previous := report.Conditions[max(0, i-1)]; {
			case c.Reason != c.Type:
				out.WriteString("\n  " + c.String())
			case i == 0 || previous.Scope != c.Scope || previous.Reason != previous.Type:
				out.WriteString("\n  " + strings.TrimPrefix(c.Scope+": ", ": ") + c.Type)
			default:
				out.WriteString(" " + c.Type)
			}
		}
		out.WriteString("\n")
	}
	return out.String()
}

func describeCounts(status Status) (text string) {
	if strings.HasSuffix(status.Kind, "Route") {
		return " parents=" + strconv.Itoa(len(orZero(status.Route).Parents))
	}
	for _, address := range orZero(status.Gateway).Addresses {
		text += " address=" + address.Value
	}
	for _, ancestor := range orZero(status.Policy).Ancestors {
		text += " ancestor=" + string(ancestor.AncestorRef.Name)
	}
	if sets := orZero(orZero(status.Gateway).AttachedListenerSets); sets > 0 {
		text += fmt.Sprint(" sets=", sets)
	}
	entries := mapped(orZero(status.ListenerSet).Listeners, func(l gatewayv1.ListenerEntryStatus) gatewayv1.ListenerStatus { return gatewayv1.ListenerStatus(l) })
	for _, l := range append(entries, orZero(status.Gateway).Listeners...) {
		var kinds []string
		for _, kind := range l.SupportedKinds {
			kinds = append(kinds, strings.TrimSuffix(string(kind.Kind), "Route"))
		}
		text += fmt.Sprintf(" %s%v=%d", l.Name, kinds, l.AttachedRoutes)
	}
	return text
}
