# A pod counts once, in its Service's first family if it has an address there.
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
  - backendRefs: [{name: four, port: 80}, {name: six, port: 80}]
---
apiVersion: v1
kind: Service
metadata: {name: four}
spec: {ports: [{port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: six}
spec: {ipFamilies: [IPv6, IPv4], ipFamilyPolicy: PreferDualStack, ports: [{port: 80}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: four-4, labels: {kubernetes.io/service-name: four}}
addressType: IPv4
ports: [{port: 8080}]
endpoints:
- {addresses: ["10.0.0.1"], targetRef: {name: a, uid: uid-a}}
- {addresses: ["10.0.0.3"]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: four-6, labels: {kubernetes.io/service-name: four}}
addressType: IPv6
ports: [{port: 8080}]
endpoints:
- {addresses: ["fd00::1"], targetRef: {name: a, uid: uid-a}}
- {addresses: ["fd00::2"], targetRef: {name: b, uid: uid-b}}
- {addresses: ["fd00::3"]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: six-4, labels: {kubernetes.io/service-name: six}}
addressType: IPv4
ports: [{port: 8080}]
endpoints:
- {addresses: ["10.0.0.1"], targetRef: {name: a, uid: uid-a}}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: six-6, labels: {kubernetes.io/service-name: six}}
addressType: IPv6
ports: [{port: 8080}]
endpoints:
- {addresses: ["fd00::1"], targetRef: {name: a, uid: uid-a}}
