# appProtocol gives the HTTP version, even with --backend. One that means TLS needs a policy.
# options: {backends: {web: ["127.0.0.1:9000"]}}
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: sluice
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: app}
spec:
  parentRefs: [{name: edge}]
  rules:
  - backendRefs:
    - {name: web, port: 1}
    - {name: web, port: 2}
    - {name: web, port: 3}
    - {name: web, port: 4}
    - {name: web, port: 5}
    - {name: web, port: 6}
    - {name: web, port: 7}
    - {name: web, port: 8}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  ports:
  - {name: p1, port: 1, appProtocol: kubernetes.io/h2c}
  - {name: p2, port: 2, appProtocol: grpc}
  - {name: p3, port: 3, appProtocol: HTTP2}
  - {name: p4, port: 4, appProtocol: kubernetes.io/ws}
  - {name: p5, port: 5, appProtocol: grpc-web}
  - {name: p6, port: 6, appProtocol: https}
  - {name: p7, port: 7, appProtocol: kubernetes.io/wss}
  - {name: p8, port: 8, appProtocol: grpcs}
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: sockets}
spec:
  targetRefs: [{group: "", kind: Service, name: web, sectionName: p7}]
  validation: {hostname: web.test, wellKnownCACertificates: System}
