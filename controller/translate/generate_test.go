package translate

import (
	"fmt"
	"strings"

	"pgregory.net/rapid"

	"sluice.dev/sluice/controller/objects"
)

// drawer makes objects from a few names, so that they often refer to each
// other. The first choice of each list, which rapid favours, is the one that
// is most likely to be served.
type drawer struct{ *rapid.T }

func (d drawer) pick(choices ...string) string {
	return rapid.SampledFrom(choices).Draw(d.T, "choice")
}

func (d drawer) list(least, most int, item func() string) string {
	items := make([]string, rapid.IntRange(least, most).Draw(d.T, "length"))
	for i := range items {
		items[i] = item()
	}
	return "[" + strings.Join(items, ", ") + "]"
}

func (d drawer) namespace() string { return d.pick("a", "a", "b") }
func (d drawer) name() string      { return d.pick("one", "one", "two") }
func (d drawer) port() string      { return d.pick("80", "80", "81") }
func (d drawer) hostname() string  { return d.pick("x.example", `"*.example"`, "y.example") }

func (d drawer) object(kind string) objects.Object {
	namespace, name, labels, body := d.namespace(), d.name(), "", ""
	switch kind {
	case "Namespace":
		namespace, name, labels = "", namespace, d.pick("team: shop", "")
	case "GatewayClass":
		namespace, body = "", "spec: "+d.class()
	case "Gateway":
		body = "spec: " + d.gateway()
	case "HTTPRoute":
		name, body = d.pick("r1", "r2", "r3"), "spec: "+d.route()
	case "Service":
		body = fmt.Sprintf("spec: {type: %s, ports: %s}", d.pick("ClusterIP", "ClusterIP", "ExternalName"), d.list(1, 2, d.servicePort))
	case "EndpointSlice":
		labels = "kubernetes.io/service-name: " + d.name()
		body = fmt.Sprintf("ports: [{name: p%s, port: 8080}], endpoints: %s", d.port(), d.list(0, 3, d.endpoint))
	case "ReferenceGrant":
		body = fmt.Sprintf(`spec: {from: [{group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: %s}], to: [{group: "", kind: Service%s}]}`,
			d.namespace(), d.pick("", ", name: one", ", name: two"))
	}
	return decode(d, fmt.Sprintf("{kind: %s, metadata: {namespace: %q, name: %s, generation: %s, creationTimestamp: %s, labels: {%s}}, %s}",
		kind, namespace, name, d.pick("1", "2"), d.pick("null", `"2020-01-01T00:00:00Z"`), labels, body))[0]
}

func (d drawer) class() string {
	return fmt.Sprintf("{controllerName: %s%s}", d.pick(ControllerName, ControllerName, ControllerName, "example.com/other"),
		d.pick("", "", "", ", parametersRef: {group: g, kind: K, name: p}"))
}

func (d drawer) gateway() string {
	count := 0
	listener := func() string {
		count++
		return fmt.Sprintf("{name: l%d, port: %s, protocol: %s, hostname: %s, allowedRoutes: {namespaces: {from: %s, selector: {matchLabels: {team: shop}}}}}",
			count, d.port(), d.pick("HTTP", "HTTP", "HTTP", "HTTPS"), d.pick("null", d.hostname()), d.pick("All", "Selector", "Same"))
	}
	address := func() string { return "{value: " + d.pick("0.0.0.0", "127.0.0.1", "127.0.0.1", "224.0.0.1") + "}" }
	return fmt.Sprintf("{gatewayClassName: %s, listeners: %s, addresses: %s}", d.name(), d.list(1, 3, listener), d.list(0, 2, address))
}

func (d drawer) route() string {
	parent := func() string {
		return fmt.Sprintf("{namespace: %s, name: %s%s}", d.namespace(), d.name(), d.pick("", "", ", sectionName: l1", ", port: 81"))
	}
	backend := func() string {
		return fmt.Sprintf("{namespace: %s, name: %s, port: %s}", d.namespace(), d.name(), d.port())
	}
	rule := func() string {
		return fmt.Sprintf("{matches: [{path: {value: %s}}], backendRefs: %s%s}",
			d.pick("/", "/p", "/q"), d.list(1, 2, backend), d.pick("", "", "", ", retry: {attempts: 0}"))
	}
	return fmt.Sprintf("{parentRefs: %s, hostnames: %s, rules: %s}", d.list(1, 3, parent), d.list(0, 2, d.hostname), d.list(1, 2, rule))
}

func (d drawer) servicePort() string {
	return fmt.Sprintf("{name: p%s, port: %s}", d.port(), d.port())
}

func (d drawer) endpoint() string {
	return fmt.Sprintf(`{addresses: ["%s"], targetRef: {uid: %s}, nodeName: %s, conditions: {%s}}`,
		d.pick("10.0.0.1", "10.0.0.2", "fd00::1"), d.name(), d.name(), d.pick("", "", "ready: false, terminating: true"))
}

// everyRequest tells apart the rules that a drawer makes.
func everyRequest() (requests []string) {
	for _, address := range []string{"*:80", "*:81", "127.0.0.1:80", "127.0.0.1:81"} {
		for _, host := range []string{"x.example", "y.example", "z.example", "other"} {
			for _, path := range []string{"/", "/p", "/q"} {
				requests = append(requests, address+" GET "+host+path)
			}
		}
	}
	return requests
}
