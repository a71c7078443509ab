package rig

import (
	_ "embed"
	"fmt"
	"net"
	"strings"

	"sluice.dev/sluice/deploy/stress/backend"
	"sluice.dev/sluice/deploy/stress/load"
)

// SiteManifests is a Gateway on every address, whose routes lead to the Service "web".
//
//go:embed site.yaml
var SiteManifests string

// A backend's ports, on an address of its own.
const (
	BackendHTTPPort = "7080"
	BackendTCPPort  = "7090"
)

// Site writes site.yaml, secret.yaml and web.yaml, with these addresses as the endpoints.
func (r *Rig) Site(endpoints ...string) load.Target {
	r.t.Helper()
	r.Write("site.yaml", SiteManifests)
	r.Write("secret.yaml", r.Authority.Secret("first"))
	r.SetEndpoints("web", endpoints...)
	return load.Target{
		HTTP: "127.0.0.1:8080", HTTPS: "127.0.0.1:8443", TCP: "127.0.0.1:8090", TLS: r.Authority.Client(),
		Host: "web.stress.test", H2CHost: "h2c.stress.test", GRPCHost: "grpc.stress.test",
	}
}

// SetEndpoints writes SERVICE.yaml. The Service's port 80 is HTTP/1.1, 81 is h2c and 82 is TCP.
func (r *Rig) SetEndpoints(service string, addresses ...string) {
	r.t.Helper()
	var endpoints []string
	for _, address := range addresses {
		endpoints = append(endpoints, "{addresses: ["+address+"]}")
	}
	r.Write(service+".yaml", fmt.Sprintf(`apiVersion: v1
kind: Service
metadata: {name: %[1]s}
spec:
  ports: [{name: http, port: 80}, {name: h2c, port: 81, appProtocol: kubernetes.io/h2c}, {name: tcp, port: 82}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: %[1]s, labels: {kubernetes.io/service-name: %[1]s}}
addressType: IPv4
ports: [{name: http, port: %[2]s}, {name: h2c, port: %[2]s}, {name: tcp, port: %[3]s}]
endpoints: [%[4]s]
`, service, BackendHTTPPort, BackendTCPPort, strings.Join(endpoints, ", ")))
}

// Backend serves on an address such as 127.0.1.1, which is also its name, until the test ends.
func (r *Rig) Backend(address string) *backend.Server {
	r.t.Helper()
	web, err := net.Listen("tcp", net.JoinHostPort(address, BackendHTTPPort))
	Must(r.t, err)
	tcp, err := net.Listen("tcp", net.JoinHostPort(address, BackendTCPPort))
	Must(r.t, err)
	server := backend.Start(address, r.Ledger, web, tcp)
	r.t.Cleanup(server.Close)
	return server
}
