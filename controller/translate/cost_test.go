package translate

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"sluice.dev/sluice/controller/objects"
)

const (
	edge   = `{kind: Gateway, metadata: {name: edge}, spec: {listeners: [{name: http, port: 80, protocol: HTTP}]}}`
	shop   = `{kind: HTTPRoute, metadata: {name: shop}, spec: {parentRefs: [{name: edge}], hostnames: [shop], rules: [{backendRefs: [{name: shop, port: 80}]}]}}`
	server = `{kind: Service, metadata: {name: shop}, spec: {ports: [{port: 80}]}}`
	slice  = `{kind: EndpointSlice, metadata: {name: shop, labels: {kubernetes.io/service-name: shop}}, ports: [{port: 80}], endpoints: [{addresses: [10.0.0.1]}]}`

	secret    = `{kind: Secret, metadata: {name: shop}, data: {tls.crt: CERT(x), tls.key: KEY(x)}}`
	authority = `{kind: ConfigMap, metadata: {name: shop}, data: {ca.crt: CA(x)}}`
	team      = `{kind: ListenerSet, metadata: {name: team}, spec: {parentRef: {name: edge},
		listeners: [{name: https, port: 443, protocol: HTTPS, hostname: team, tls: {certificateRefs: [{name: shop}]}}]}}`
	verify = `{kind: BackendTLSPolicy, metadata: {name: verify}, spec: {targetRefs: [{kind: Service, name: shop}],
		validation: {hostname: h, caCertificateRefs: [{kind: ConfigMap, name: shop}, {kind: ConfigMap, name: next}]}}}`
)

// edited replaces each old text with the new one that follows it.
func edited(manifest string, oldNew ...string) string {
	return strings.NewReplacer(oldNew...).Replace(manifest)
}

func withStatus(manifest, status string) string {
	return strings.TrimSuffix(edited(manifest, "metadata: {", `metadata: {resourceVersion: "2", `), "}") + ", status: " + status + "}"
}

// parts gives the pointer to each part of a snapshot that can be built again.
func parts(translator *Translator) map[string]any {
	snapshot := translator.Snapshot()
	all := map[string]any{"snapshot": snapshot}
	for _, port := range snapshot.Ports {
		all["port "+port.Address.String()] = port
		if port.BackendCertificate != nil {
			all["backend certificate"] = port.BackendCertificate
		}
		if port.Policy != nil {
			all["port policy"] = port.Policy
		}
		if listener, ok := port.Listeners.Lookup(""); ok && listener.Policy != nil {
			all["listener policy"] = listener.Policy
		}
		if listener, ok := port.Listeners.Lookup("team"); ok && listener.TLS != nil {
			all["server TLS"] = listener.TLS
		}
	}
	for key, service := range snapshot.Services.All() {
		all["service "+key.String()] = service
		if service.TLS != nil {
			all["backend TLS"] = service.TLS
		}
	}
	for id, listener := range translator.tables.listeners {
		for hostname, table := range listener.router.Tables() {
			all["table "+id.parent.Name+" "+hostname] = table
		}
	}
	return all
}

func TestChangeRebuildsOnlyWhatItTouches(t *testing.T) {
	site := strings.Join([]string{edge, shop, server, slice}, "\n---\n")
	existing := decode(t, strings.Join([]string{
		site, edited(site, "shop", "blog"), edited(site, "shop", "wiki", "edge", "inner", "port: 80, protocol", "port: 81, protocol"),
	}, "\n---\n"))
	checkCosts(t, existing, []cost{
		{"endpoint", edited(slice, "10.0.0.1", "10.0.0.2"), "service default/shop:80, snapshot", ""},
		{"endpoint that is not used", edited(slice, "]}]", "]}, {addresses: [10.0.0.2], conditions: {ready: false}}]"), "", ""},
		{"Service that is not used", edited(server, "shop", "other"), "", ""},
		{"Service's other port", edited(server, "{port: 80}", "{port: 80}, {name: b, port: 81}"), "", "edge shop"},
		{"rule", edited(shop, "rules: [{", "rules: [{name: all, "), "port *:80, snapshot, table edge shop", "edge shop"},
		{"route's new hostname", edited(shop, "[shop]", "[shop, store]"), "port *:80, snapshot, table edge store", "edge shop"},
		{"route's generation", edited(shop, "metadata: {", "metadata: {generation: 2, "), "", "edge shop"},
		{"Gateway's generation", edited(edge, "metadata: {", "metadata: {generation: 2, "), "", "edge"},
		{"Gateway's address", edited(edge, "spec: {", "spec: {addresses: [{value: 127.0.0.1}], "), "port 127.0.0.1:80, snapshot", "edge"},
		{"new Gateway", edited(edge, "edge", "new", "80", "82"), "port *:82, snapshot", "new"},
		{"route's status", withStatus(shop, "{parents: [{parentRef: {name: edge}}]}"), "", ""},
		{"Gateway's status", withStatus(edge, "{listeners: [{name: http, attachedRoutes: 2}]}"), "", ""},
		{"Service's status", withStatus(server, "{loadBalancer: {ingress: [{ip: 10.1.1.1}]}}"), "", ""},
	})
}

// The engine drops connections and sessions when a TLS setting's address changes.
func TestTLSSettingsKeepTheirAddresses(t *testing.T) {
	gateway := edited(edge, "spec: {", `spec: {allowedListeners: {namespaces: {from: Same}}, tls: {backend: {clientCertificateRef: {name: client}},
		frontend: {default: {validation: {caCertificateRefs: [{kind: ConfigMap, name: clients}, {kind: ConfigMap, name: next}]}}}}, `)
	existing := decode(t, strings.Join([]string{
		gateway, team, shop, edited(shop, "{name: shop}", "{name: inner}", "{name: edge}", "{kind: ListenerSet, name: team}", "[shop]", "[team]"),
		server, slice, verify, secret, edited(secret, "shop", "client"), authority, edited(authority, "shop", "clients"), edited(authority, "shop", "next", "(x)", "(y)"),
	}, "\n---\n"))
	const ports = "port *:443, port *:80, "
	checkCosts(t, existing, []cost{
		{"endpoint", edited(slice, "10.0.0.1", "10.0.0.2"), "service default/shop:80, snapshot", ""},
		{"Secret's other key", edited(secret, "data: {tls", "data: {ca.crt: CERT(y), tls"), "", ""},
		{"ConfigMap's other key", edited(authority, "data: {ca", "data: {a: b, ca"), "", ""},
		{"Secret that is not used", edited(secret, "shop", "other"), "", ""},
		{"Gateway's generation", edited(gateway, "metadata: {", "metadata: {generation: 2, "), "", "edge"},
		{"policy's generation", edited(verify, "metadata: {", "metadata: {generation: 2, "), "", "edge team inner shop verify"},
		{"another ListenerSet", edited(team, "team", "other", "443", "444"), "port *:443, port *:444, port *:80, snapshot", "edge other"},
		{"renewed certificate", edited(secret, "(x)", "(y)"), ports + "server TLS, snapshot", "edge team"},
		{"clients' CA", edited(authority, "shop", "clients", "(x)", "(y)"), ports + "server TLS, snapshot", "edge team"},
		{"renewed backend certificate", edited(secret, "shop", "client", "(x)", "(y)"), "backend certificate, " + ports + "snapshot", "edge"},
		{"backends' CA", edited(authority, "(x)", "(y)"), "backend TLS, service default/shop:80, snapshot", "edge team inner shop verify"},
	})
}

type cost struct{ name, change, rebuilt, touched string }

func checkCosts(t *testing.T, existing []objects.Object, costs []cost) {
	for _, c := range costs {
		t.Run(c.name, func(t *testing.T) {
			translator := translated(Options{AnyClass: true}, existing)
			before := parts(translator)
			var touched []string
			for _, id := range translator.Apply(arrivals(decode(t, c.change)...)) {
				touched = append(touched, id.Name)
			}
			rebuilt := parts(translator)
			maps.DeleteFunc(rebuilt, func(name string, part any) bool { return before[name] == part })
			sameText(t, "rebuilt", strings.Join(slices.Sorted(maps.Keys(rebuilt)), ", "), c.rebuilt)
			sameText(t, "touched", strings.Join(touched, " "), c.touched)
		})
	}
}
