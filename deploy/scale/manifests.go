package main

import (
	"fmt"
	"net/netip"
)

const (
	gatewayAPI = "/apis/gateway.networking.k8s.io/v1"
	gateways   = gatewayAPI + "/namespaces/default/gateways"
	routes     = gatewayAPI + "/namespaces/default/httproutes"
	services   = "/api/v1/namespaces/default/services"
	endpoints  = "/apis/discovery.k8s.io/v1/namespaces/default/endpointslices"

	nodeName    = "node1"
	backendPort = 8000
)

// backendRange is local to the sandbox, so one server answers for every endpoint.
var backendRange = netip.MustParsePrefix("10.208.0.0/12")

// podAddress gives each app two addresses of its own.
func podAddress(app, pod int) string {
	n, first := 2*app+pod+1, backendRange.Addr().As4()
	return netip.AddrFrom4([4]byte{first[0], first[1] + byte(n>>16), byte(n >> 8), byte(n)}).String()
}

func appName(app int) string { return fmt.Sprint("app-", app) }

// A layout is a hostname for the Gateway's listener. Every route names a host of its
// own and one that all share, so the listener alone decides which of them counts.
type layout struct{ name, listener string }

var (
	manyHosts = layout{"hosts", "*.many.test"}
	oneHost   = layout{"one host", "one.test"}
)

func (l layout) host(route string) string {
	if l == oneHost {
		return l.listener
	}
	return route + l.listener[1:]
}

func gatewayManifest(name string, port int, l layout) string {
	return fmt.Sprintf(`---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: %s
spec:
  gatewayClassName: sluice
  listeners:
    - {name: http, port: %d, protocol: HTTP, hostname: %q}
`, name, port, l.listener)
}

func routeManifest(name string, app int) string {
	return fmt.Sprintf(`---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: %[1]s
spec:
  parentRefs:
    - name: edge
  hostnames: [%[3]s, %[4]s]
  rules:
    - matches:
        - path: {type: PathPrefix, value: /%[1]s}
      backendRefs:
        - {name: %[2]s, port: 80}
`, name, appName(app), manyHosts.host(name), oneHost.host(name))
}

// serviceManifest is headless, which keeps kube-proxy from taking the CPUs.
func serviceManifest(app int) string {
	return fmt.Sprintf(`---
apiVersion: v1
kind: Service
metadata:
  name: %s
spec:
  clusterIP: None
  ports:
    - {name: http, port: 80, targetPort: %d}
`, appName(app), backendPort)
}

func sliceManifest(app int) string {
	text := fmt.Sprintf(`---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: %[1]s
  labels: {kubernetes.io/service-name: %[1]s, service.kubernetes.io/headless: ""}
addressType: IPv4
ports:
  - {name: http, port: %[2]d}
endpoints:
`, appName(app), backendPort)
	for pod := range 2 {
		text += fmt.Sprintf(`  - addresses: [%[1]s]
    conditions: {ready: true, serving: true, terminating: false}
    nodeName: node2
    targetRef: {kind: Pod, namespace: default, name: %[2]s-%[3]d, uid: 00000000-0000-4000-8000-00000000000%[3]d}
`, podAddress(app, pod), appName(app), pod)
	}
	return text
}

const namespaceManifest = `{apiVersion: v1, kind: Namespace, metadata: {name: sluice-system}}`

const classManifest = `---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: sluice}
spec: {controllerName: sluice.dev/gateway-controller}
`

// planFlags leave a port for each of the further Gateways.
var planFlags = []string{"--address-mode=node", "--node-ports=80,10000-10999"}

// standInManifest runs a pod that only sleeps. The measured node reports in its name,
// and explain reads the address mode from its arguments.
var standInManifest = fmt.Sprintf(`---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: sluice-node
  labels: &labels {app.kubernetes.io/name: sluice, app.kubernetes.io/component: node}
spec:
  selector: {matchLabels: *labels}
  template:
    metadata: {labels: *labels}
    spec:
      nodeSelector: {kubernetes.io/hostname: %s}
      containers:
        - {name: node, image: "registry.k8s.io/pause:3.10", args: [node, %q, %q]}
`, nodeName, planFlags[0], planFlags[1])
