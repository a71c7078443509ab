# This replaces the rig's Gateway, and adds to its routes.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: stress}
spec:
  gatewayClassName: sluice
  addresses: [ADDRESSES]
  listeners:
    - {name: http, protocol: HTTP, port: 8080}
    - {name: https, protocol: HTTPS, port: 8443, tls: {certificateRefs: [{name: stress}]}}
    - {name: tcp, protocol: TCP, port: 8090}
    - {name: udp, protocol: UDP, port: 8053}
    - {name: tls, protocol: TLS, port: 8453, tls: {mode: Terminate, certificateRefs: [{name: stress}]}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: UDPRoute
metadata: {name: udp}
spec:
  parentRefs: [{name: stress, sectionName: udp}]
  rules: [{backendRefs: [{name: web, port: 83}]}]
