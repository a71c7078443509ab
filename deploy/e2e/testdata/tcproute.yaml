apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: tcp}
spec:
  gatewayClassName: sluice
  listeners: [{name: tcp, protocol: TCP, port: 8004}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: TCPRoute
metadata: {name: tcp}
spec:
  parentRefs: [{name: tcp}]
  rules: [{backendRefs: [{name: web, port: 80}]}]
