package translate

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

const (
	edge   = `{kind: Gateway, metadata: {name: edge}, spec: {listeners: [{name: http, port: 80, protocol: HTTP}]}}`
	shop   = `{kind: HTTPRoute, metadata: {name: shop}, spec: {parentRefs: [{name: edge}], hostnames: [shop], rules: [{backendRefs: [{name: shop, port: 80}]}]}}`
	server = `{kind: Service, metadata: {name: shop}, spec: {ports: [{port: 80}]}}`
	slice  = `{kind: EndpointSlice, metadata: {name: shop, labels: {kubernetes.io/service-name: shop}}, ports: [{port: 80}], endpoints: [{addresses: [10.0.0.1]}]}`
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
	}
	for key, service := range snapshot.Services {
		all["service "+key.String()] = service
	}
	for id, listener := range translator.tables.listeners {
		for hostname, table := range listener.tables {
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
	for _, c := range []struct{ name, change, rebuilt, touched string }{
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
	} {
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
