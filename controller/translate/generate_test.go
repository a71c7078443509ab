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
	namespace, name, labels := d.namespace(), d.name(), ""
	switch kind {
	case "Namespace":
		namespace, name, labels = "", namespace, d.pick("team: shop", "")
	case "GatewayClass":
		namespace = ""
	case "HTTPRoute":
		name = d.pick("one", "two", "three")
	case "EndpointSlice":
		labels = "kubernetes.io/service-name: " + d.name()
	case "BackendTLSPolicy", "ListenerSet", "EdgePolicy":
		name = d.pick("one", "two")
	}
	return decode(d, fmt.Sprintf("{kind: %s, metadata: {namespace: %q, name: %s, generation: %s, creationTimestamp: %s, labels: {%s}}, %s}",
		kind, namespace, name, d.pick("1", "2"), d.pick("null", `"2020-01-01T00:00:00Z"`), labels, d.body(kind)))[0]
}

func (d drawer) body(kind string) string {
	switch kind {
	case "Namespace":
		return ""
	case "GatewayClass":
		return "spec: " + d.class()
	case "Gateway":
		return "spec: " + d.gateway()
	case "ListenerSet":
		return fmt.Sprintf("spec: {parentRef: {%s}, listeners: %s}", d.reference(), d.listeners())
	case "Service":
		return fmt.Sprintf("spec: {type: %s, ports: %s}", d.pick("ClusterIP", "ClusterIP", "ExternalName"), d.list(1, 3, d.servicePort))
	case "EndpointSlice":
		return fmt.Sprintf("ports: [{name: p%s, port: 8080, protocol: %s}], endpoints: %s", d.port(), d.transport(), d.list(0, 3, d.endpoint))
	case "Secret":
		return "data: " + d.pick("{tls.crt: CERT(x), tls.key: KEY(x)}", "{tls.crt: CERT(y), tls.key: KEY(y)}", "{auth: "+someUsers+"}", "{}")
	case "ConfigMap":
		return "data: " + d.pick("{ca.crt: CA(x)}", "{ca.crt: CA(y)}", "{}")
	case "ReferenceGrant":
		return fmt.Sprintf("spec: {from: %s, to: %s}", d.list(1, 3, d.grantee), d.list(1, 3, d.granted))
	case "BackendTLSPolicy":
		return "spec: " + d.policy()
	case "EdgePolicy":
		return "spec: " + d.edgePolicy()
	}
	return "spec: " + d.route(kind)
}

func (d drawer) reference() string { return "namespace: " + d.namespace() + ", name: " + d.name() }
func (d drawer) transport() string { return d.pick("TCP", "TCP", "UDP") }

func (d drawer) grantee() string {
	kind := d.pick("HTTPRoute", "Gateway", "ListenerSet", "TLSRoute")
	return fmt.Sprintf("{%s, namespace: %s}", d.pick("group: gateway.networking.k8s.io, kind: "+kind, "group: sluice.dev, kind: EdgePolicy"), d.namespace())
}

func (d drawer) granted() string {
	return fmt.Sprintf(`{group: "", kind: %s%s}`, d.pick("Service", "Secret", "ConfigMap"), d.pick("", ", name: one", ", name: two"))
}

func (d drawer) policy() string {
	target := func() string {
		return fmt.Sprintf(`{group: "", kind: Service, name: %s%s}`, d.name(), d.pick("", ", sectionName: p80"))
	}
	authority := func() string { return `{group: "", kind: ConfigMap, name: ` + d.name() + "}" }
	return fmt.Sprintf("{targetRefs: %s, validation: {hostname: %s, caCertificateRefs: %s}}", d.list(1, 2, target), d.name(), d.list(1, 2, authority))
}

func (d drawer) edgePolicy() string {
	kinds := strings.Fields(d.pick("HTTPRoute GRPCRoute TCPRoute", "Gateway ListenerSet"))
	target := func() string {
		return fmt.Sprintf("{kind: %s, name: %s%s}", d.pick(kinds...), d.name(), d.pick("", ", sectionName: l1", ", sectionName: l2"))
	}
	check := d.pick("access: {allow: [10.0.0.0/8]}", "externalAuth: "+d.externalAuth(), "basicAuth: {secretRef: {name: "+d.name()+"}}", "rateLimits: [{requests: 1}]")
	return fmt.Sprintf("{targetRefs: %s, %s, limits: {%s}}", d.list(1, 2, target), check, d.pick("", "requestBodySize: "+d.port(), "streams: "+d.port()))
}

func (d drawer) externalAuth() string {
	return fmt.Sprintf("{protocol: HTTP, backendRef: {%s, port: %s}}", d.reference(), d.port())
}

func (d drawer) class() string {
	return fmt.Sprintf("{controllerName: %s%s}", d.pick(ControllerName, ControllerName, ControllerName, "example.com/other"),
		d.pick("", "", "", ", parametersRef: {group: g, kind: K, name: p}"))
}

func (d drawer) namespaces() string {
	return "{namespaces: {from: " + d.pick("All", "All", "Selector", "Same") + ", selector: {matchLabels: {team: shop}}}}"
}

func (d drawer) listeners() string {
	count := 0
	return d.list(1, 3, func() string {
		count++
		return fmt.Sprintf("{name: l%d, %s, hostname: %s, allowedRoutes: %s, tls: {certificateRefs: [{%s}]%s}}", count,
			d.pick("port: 80, protocol: HTTP", "port: 81, protocol: HTTPS", "port: 81, protocol: TLS", "port: 80, protocol: UDP", "port: 81, protocol: TCP"),
			d.pick("null", d.hostname()), d.namespaces(), d.reference(), d.pick("", "", ", mode: Passthrough"))
	})
}

func (d drawer) gateway() string {
	address := func() string { return "{value: " + d.pick("0.0.0.0", "127.0.0.1", "127.0.0.1", "224.0.0.1") + "}" }
	authority := func() string { return `{group: "", kind: ConfigMap, ` + d.reference() + "}" }
	tls := d.pick("", "backend: {clientCertificateRef: {"+d.reference()+"}}", "frontend: {default: {validation: {caCertificateRefs: "+d.list(1, 2, authority)+"}}}")
	return fmt.Sprintf("{gatewayClassName: %s, listeners: %s, addresses: %s, allowedListeners: %s, tls: {%s}}",
		d.name(), d.listeners(), d.list(0, 2, address), d.namespaces(), tls)
}

func (d drawer) route(kind string) string {
	parent := func() string {
		return fmt.Sprintf("{%s%s}", d.reference(), d.pick("", ", kind: ListenerSet", "", ", sectionName: l1", ", port: 81"))
	}
	hostnames := ""
	if kind != "TCPRoute" && kind != "UDPRoute" {
		hostnames = ", hostnames: " + d.list(0, 2, d.hostname)
	}
	return fmt.Sprintf("{parentRefs: %s, rules: %s%s}", d.list(1, 3, parent), d.list(1, 2, func() string { return d.rule(kind) }), hostnames)
}

func (d drawer) rule(kind string) string {
	backend := func() string { return fmt.Sprintf("{%s, port: %s}", d.reference(), d.port()) }
	rule := "{backendRefs: " + d.list(1, 2, backend) + d.pick("", "", ", name: l1")
	switch kind {
	case "HTTPRoute":
		rule += fmt.Sprintf(", matches: [{path: {value: %s}}]", d.pick("/", "/p", "/q"))
		rule += d.pick("", "", ", filters: [{type: RequestMirror, requestMirror: {backendRef: "+backend()+"}}]", ", retry: {attempts: 0}",
			", filters: [{type: ExternalAuth, externalAuth: "+d.externalAuth()+"}]")
	case "GRPCRoute":
		rule += fmt.Sprintf(", matches: [{method: {%s}}]", d.pick("", "service: p", "method: m"))
	}
	return rule + "}"
}

func (d drawer) servicePort() string {
	return fmt.Sprintf("{name: p%s, port: %s, protocol: %s, appProtocol: %s}", d.port(), d.port(), d.transport(), d.pick("http", "grpc", "https"))
}

func (d drawer) endpoint() string {
	return fmt.Sprintf(`{addresses: ["%s"], targetRef: {uid: %s}, nodeName: %s, conditions: {%s}}`,
		d.pick("10.0.0.1", "10.0.0.2", "fd00::1"), d.name(), d.name(), d.pick("", "", "ready: false, terminating: true"))
}

// everyRequest tells apart the rules that a drawer makes.
func everyRequest() (requests []string) {
	for _, address := range []string{"*:80", "*:81", "127.0.0.1:80", "127.0.0.1:81", "*:80/udp", "127.0.0.1:80/udp"} {
		for _, host := range []string{"x.example", "y.example", "z.example", "other"} {
			for _, path := range []string{"/", "/p/m", "/q/m"} {
				requests = append(requests, address+" GET "+host+path)
			}
		}
	}
	return requests
}
