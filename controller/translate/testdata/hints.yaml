# This node's endpoints, else this zone's, else all; and all if some have no hint.
# options: {nodeName: n1, zone: z1}
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: sluice
  listeners:
  - {name: http, port: 80, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: app}
spec:
  parentRefs: [{name: edge}]
  rules:
  - backendRefs: [{name: node, port: 80}, {name: zone, port: 80}, {name: far, port: 80}, {name: partial, port: 80}]
---
apiVersion: v1
kind: Service
metadata: {name: node}
spec: {trafficDistribution: PreferSameNode, ports: [{port: 80}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: node, labels: {kubernetes.io/service-name: node}}
addressType: IPv4
ports: [{port: 8080}]
endpoints:
- {addresses: ["10.0.0.1"], hints: {forZones: [{name: z1}], forNodes: [{name: n1}]}}
- {addresses: ["10.0.0.2"], hints: {forZones: [{name: z1}], forNodes: [{name: n2}]}}
---
apiVersion: v1
kind: Service
metadata: {name: zone}
spec: {trafficDistribution: PreferSameNode, ports: [{port: 80}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: zone, labels: {kubernetes.io/service-name: zone}}
addressType: IPv4
ports: [{port: 8080}]
endpoints:
- {addresses: ["10.0.0.1"], hints: {forZones: [{name: z1}], forNodes: [{name: n1}]}, conditions: {ready: false, serving: true, terminating: true}}
- {addresses: ["10.0.0.2"], hints: {forZones: [{name: z1}], forNodes: [{name: n2}]}}
- {addresses: ["10.0.0.3"], hints: {forZones: [{name: z2}], forNodes: [{name: n3}]}}
---
apiVersion: v1
kind: Service
metadata: {name: far}
spec: {trafficDistribution: PreferSameZone, ports: [{port: 80}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: far, labels: {kubernetes.io/service-name: far}}
addressType: IPv4
ports: [{port: 8080}]
endpoints:
- {addresses: ["10.0.0.3"], hints: {forZones: [{name: z2}]}}
- {addresses: ["10.0.0.4"], hints: {forZones: [{name: z3}]}}
---
apiVersion: v1
kind: Service
metadata: {name: partial}
spec: {trafficDistribution: PreferSameZone, ports: [{port: 80}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: partial, labels: {kubernetes.io/service-name: partial}}
addressType: IPv4
ports: [{port: 8080}]
endpoints:
- {addresses: ["10.0.0.1"], hints: {forZones: [{name: z1}]}}
- {addresses: ["10.0.0.2"]}
