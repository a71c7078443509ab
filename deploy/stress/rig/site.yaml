apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: stress}
spec:
  gatewayClassName: sluice
  listeners:
    - {name: http, protocol: HTTP, port: 8080}
    - {name: https, protocol: HTTPS, port: 8443, tls: {certificateRefs: [{name: stress}]}}
    - {name: tcp, protocol: TCP, port: 8090}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web}
spec:
  parentRefs: [{name: stress}]
  hostnames: [web.stress.test]
  rules: [{backendRefs: [{name: web, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: h2c}
spec:
  parentRefs: [{name: stress}]
  hostnames: [h2c.stress.test]
  rules: [{backendRefs: [{name: web, port: 81}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata: {name: grpc}
spec:
  parentRefs: [{name: stress}]
  hostnames: [grpc.stress.test]
  rules: [{backendRefs: [{name: web, port: 81}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: TCPRoute
metadata: {name: tcp}
spec:
  parentRefs: [{name: stress, sectionName: tcp}]
  rules: [{backendRefs: [{name: web, port: 82}]}]
