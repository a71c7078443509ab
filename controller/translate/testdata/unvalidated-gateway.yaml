# Indistinct listeners are all refused, and useless endpoints are passed over.
# send: *:80 GET a.example.com/
# send: *:80 GET h/
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: sluice
  listeners:
  - {name: http, port: 80, protocol: HTTP}
  - {name: one, port: 80, protocol: HTTP, hostname: a.example.com}
  - {name: two, port: 80, protocol: HTTP, hostname: a.example.com}
  - {name: high, port: 65617, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: addresses}
spec:
  gatewayClassName: sluice
  addresses: [{value: "localhost"}, {value: "fe80::1%eth0"}]
  listeners:
  - {name: http, port: 90, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: app}
spec:
  parentRefs: [{name: edge}]
  rules:
  - backendRefs: [{name: web, port: 80}]
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{port: 80}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: web, labels: {kubernetes.io/service-name: web}}
addressType: IPv4
ports: [{port: 8080}]
endpoints:
- {addresses: []}
- {addresses: ["host"]}
- {addresses: ["0.0.0.0"]}
- {addresses: ["::ffff:10.0.0.1"]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: portless, labels: {kubernetes.io/service-name: web}}
addressType: IPv4
ports: [{}]
endpoints:
- {addresses: ["10.0.0.2"]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: named, labels: {kubernetes.io/service-name: web}}
addressType: FQDN
ports: [{port: 8080}]
endpoints:
- {addresses: ["127.0.0.1"]}
