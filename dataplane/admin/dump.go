package admin

import (
	"crypto/tls"
	"encoding/json"
	"net/http"
	"reflect"
	"slices"

	"sluice.dev/sluice/dataplane"
	"sluice.dev/sluice/dataplane/config"
	"sluice.dev/sluice/dataplane/metrics"
	"sluice.dev/sluice/dataplane/upstream"
)

// object is a part of the dump. Each field is chosen by name, and no type of the
// snapshot that could hold a secret is marshalled, so a new field stays out until it is added.
type object map[string]any

// brief drops what is zero or empty.
func (o object) brief() object {
	for name, value := range o {
		v := reflect.ValueOf(value)
		if !v.IsValid() || v.IsZero() || (v.Kind() == reflect.Map || v.Kind() == reflect.Slice) && v.Len() == 0 {
			delete(o, name)
		}
	}
	return o
}

func each[T, U any](items []T, show func(T) U) (shown []U) {
	for _, item := range items {
		shown = append(shown, show(item))
	}
	return shown
}

func ifSet[T any](item *T, show func(*T) object) object {
	if item == nil {
		return nil
	}
	return show(item).brief()
}

func dump(w http.ResponseWriter, view dataplane.View) {
	services := object{}
	for key, service := range view.Services.All() {
		services[key.String()] = showService(service)
	}
	writeJSON(w, object{"ports": append([]object{}, each(view.Snapshot.Ports, showPort)...), "services": services})
}

func writeJSON(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // the reader has left
}

var (
	protocols  = [...]string{config.HTTP: "HTTP", config.TLS: "TLS", config.TCP: "TCP", config.UDP: "UDP"}
	versions   = [...]string{config.HTTP1: "HTTP/1.1", config.HTTP2: "HTTP/2"}
	localities = [...]string{config.ThisNode: "this node", config.OtherNode: "another node"}
)

func showPort(port *config.Port) object {
	listeners := object{}
	for hostname, listener := range port.Listeners.All() {
		listeners[showHostname(hostname)] = object{
			"name": listener.Name, "tls": ifSet(listener.TLS, showServerTLS), "policy": ifSet(listener.Policy, showPolicy), "hosts": showHosts(listener),
		}.brief()
	}
	return object{
		"address": port.Address.String(), "dialledPort": port.Number, "gateway": port.Gateway, "protocol": protocols[port.Protocol],
		"listeners": listeners, "backendCertificate": ifSet(port.BackendCertificate, showCertificate), "policy": ifSet(port.Policy, showPortPolicy),
	}.brief()
}

func showHostname(pattern string) string {
	if pattern == "" {
		return "*"
	}
	return pattern
}

// showHosts lists each hostname's rules in the order of their best matches. They are
// kept as text, which takes a fraction of the memory of their objects.
func showHosts(listener *config.Listener) map[string][]json.RawMessage {
	type placed struct {
		hostname string
		rule     *config.Rule
	}
	hosts, seen := map[string][]json.RawMessage{}, map[placed]bool{}
	for pattern, rule := range metrics.Rules(listener) {
		if key := (placed{showHostname(pattern), rule}); !seen[key] {
			text, _ := json.Marshal(showRule(rule)) // strings, numbers and lists cannot fail
			seen[key], hosts[key.hostname] = true, append(hosts[key.hostname], text)
		}
	}
	return hosts
}

func showServerTLS(server *config.ServerTLS) object {
	return object{
		"certificates":    each(server.Certificates, func(c tls.Certificate) object { return showCertificate(&c) }),
		"verifiesClients": server.ClientCAs != nil, "clientOptional": server.ClientOptional,
	}
}

func showCertificate(certificate *tls.Certificate) object {
	leaf := certificate.Leaf
	if leaf == nil {
		return nil
	}
	return object{"subject": leaf.Subject.String(), "issuer": leaf.Issuer.String(), "serial": leaf.SerialNumber.Text(16), "names": leaf.DNSNames, "notAfter": leaf.NotAfter}.brief()
}

func showService(service *upstream.Service) object {
	source := service.Config()
	endpoints := []object{}
	for i, endpoint := range service.Endpoints() {
		state := "healthy"
		if endpoint.Failing() {
			state = "failing"
		}
		endpoints = append(endpoints, object{"address": endpoint.Address().String(), "on": localities[source.Endpoints[i].Locality], "state": state}.brief())
	}
	shown := object{"version": versions[source.Version], "tls": ifSet(source.TLS, func(t *config.BackendTLS) object {
		return object{"serverName": t.ServerName, "names": slices.Concat(t.DNSNames, t.URIs), "systemRoots": t.Roots == nil}
	})}.brief()
	shown["endpoints"] = endpoints
	return shown
}
