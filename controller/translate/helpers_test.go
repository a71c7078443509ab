package translate

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	"sigs.k8s.io/yaml"

	"sluice.dev/sluice/controller/objects"
	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/matcher"
)

var emptyObjects = map[string]objects.Object{
	"Namespace": &corev1.Namespace{}, "Service": &corev1.Service{}, "EndpointSlice": &discoveryv1.EndpointSlice{},
	"GatewayClass": &gatewayv1.GatewayClass{}, "Gateway": &gatewayv1.Gateway{},
	"HTTPRoute": &gatewayv1.HTTPRoute{}, "ReferenceGrant": &gatewayv1.ReferenceGrant{},
}

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// decode reads manifests without validation, and with no default but the namespace.
func decode(t failer, manifests string) (all []objects.Object) {
	t.Helper()
	for document := range strings.SplitSeq(manifests, "\n---\n") {
		var header metav1.TypeMeta
		if err := yaml.Unmarshal([]byte(document), &header); err != nil || emptyObjects[header.Kind] == nil {
			t.Fatalf("no known kind (%v) in:\n%s", err, document)
		}
		object := emptyObjects[header.Kind].DeepCopyObject().(objects.Object)
		if err := yaml.UnmarshalStrict([]byte(document), object); err != nil {
			t.Fatalf("%v in:\n%s", err, document)
		}
		if object.GetNamespace() == "" && header.Kind != "Namespace" && header.Kind != "GatewayClass" {
			object.SetNamespace("default")
		}
		all = append(all, object)
	}
	return all
}

func arrivals(all ...objects.Object) (changes []objects.Change) {
	for _, object := range all {
		changes = append(changes, objects.Change{Object: object})
	}
	return changes
}

func translated(options Options, all []objects.Object) *Translator {
	translator := New(options)
	translator.Apply(arrivals(all...))
	return translator
}

// headerLines are written "name:value".
type headerLines []string

func (h headerLines) Len() int { return len(h) }

func (h headerLines) At(i int) (name, value string) {
	name, value, _ = strings.Cut(h[i], ":")
	return name, value
}

// send finds the rule for "ADDRESS METHOD URL HEADER...", as the engine would.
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
	rule, ok := listener.Routes.Lookup(&matcher.Request{
		Host: target.Host, Method: words[1], Path: target.Path, Query: target.RawQuery, Headers: headerLines(words[3:]),
	}, &matcher.Scratch{})
	if !ok {
		return listener.Name + ": no rule"
	}
	return listener.Name + ": " + describeRule(rule)
}

func describeRule(rule *config.Rule) string {
	text := fmt.Sprintf("%s[%d]%s", rule.Route, rule.Index, rule.Name)
	if rule.Invalid {
		text += " INVALID"
	}
	if rule.Timeouts != (config.Timeouts{}) {
		text += fmt.Sprintf(" timeouts%+v", rule.Timeouts)
	}
	text += describeFilters(rule.Filters)
	for _, b := range rule.Backends {
		text += fmt.Sprintf(" -> %d*%q%s", b.Weight, b.Service, describeFilters(b.Filters))
	}
	return text
}

func describeFilters(f config.Filters) (text string) {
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
		lines = append(lines, fmt.Sprintf("port %s %s", port.Address, port.Gateway))
	}
	for key, service := range snapshot.Services {
		services = append(services, fmt.Sprintf("service %s %v", key, describeEndpoints(service.Endpoints)))
	}
	slices.Sort(services)
	lines = append(lines, services...)
	for _, request := range requests {
		lines = append(lines, request+" => "+send(t, snapshot, request))
	}
	return strings.Join(lines, "\n") + "\n"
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
	if status.Kind == kindHTTPRoute {
		return " parents=" + strconv.Itoa(len(orZero(status.Route).Parents))
	}
	for _, address := range orZero(status.Gateway).Addresses {
		text += " address=" + address.Value
	}
	for _, l := range orZero(status.Gateway).Listeners {
		var kinds []gatewayv1.Kind
		for _, kind := range l.SupportedKinds {
			kinds = append(kinds, kind.Kind)
		}
		text += fmt.Sprintf(" %s%v=%d", l.Name, kinds, l.AttachedRoutes)
	}
	return text
}
