# Endpoints come from the slices' TCP port with the Service port's name.
# options: {nodeName: n1}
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
  - backendRefs: [{name: web, port: 80}, {name: web, port: 81}, {name: draining, port: 80}, {name: empty, port: 80}]
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{name: http, port: 80}, {name: admin, port: 81}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: web-1, labels: {kubernetes.io/service-name: web}}
addressType: IPv4
ports: [{name: admin, port: 9090}, {name: http, port: 8080}]
endpoints:
- {addresses: ["10.0.0.2"], nodeName: n2, targetRef: {name: b, uid: uid-b}}
- {addresses: ["10.0.0.1"], nodeName: n1, targetRef: {name: a, uid: uid-a}}
- {addresses: ["10.0.0.3"], conditions: {ready: false}}
- {addresses: ["10.0.0.4"], conditions: {ready: false, serving: true, terminating: true}}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: web-2, labels: {kubernetes.io/service-name: web}}
addressType: IPv4
ports: [{name: http, port: 8080}, {name: admin, port: 9090, protocol: UDP}]
endpoints:
- {addresses: ["10.0.0.1"], nodeName: n1, targetRef: {name: a, uid: uid-a}}
- {addresses: [10.0.0.5, 10.0.0.6]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {namespace: other, name: web-1, labels: {kubernetes.io/service-name: web}}
addressType: IPv4
ports: [{name: http, port: 8080}]
endpoints:
- {addresses: ["10.9.9.9"]}
---
apiVersion: v1
kind: Service
metadata: {name: draining}
spec: {ports: [{port: 80}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: draining, labels: {kubernetes.io/service-name: draining}}
addressType: IPv4
ports: [{port: 8080}]
endpoints:
- {addresses: ["10.0.1.1"], conditions: {ready: false, serving: true, terminating: true}}
- {addresses: ["10.0.1.2"], conditions: {ready: false, serving: false, terminating: true}}
- {addresses: ["10.0.1.3"], conditions: {ready: false}}
---
apiVersion: v1
kind: Service
metadata: {name: empty}
spec: {ports: [{port: 80}]}
