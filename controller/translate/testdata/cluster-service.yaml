# Gateways share a port number through target ports. A port waits for its own.
# options: {Plan: {Mode: service, StaticPools: [192.0.2.16/28]}}
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: one}
spec:
  listeners:
  - {name: http, port: 80, protocol: HTTP}
  - {name: tcp, port: 53, protocol: TCP}
  - {name: udp, port: 53, protocol: UDP}
  - {name: unplaced, port: 81, protocol: HTTP}
---
kind: Placement
spec: {gateway: {namespace: default, name: one}, ports: [
  {port: 80, protocol: TCP, targetPort: 10001}, {port: 53, protocol: TCP, targetPort: 10002}, {port: 53, protocol: UDP, targetPort: 10003}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: two}
spec:
  addresses: [{value: 192.0.2.17}, {value: 192.0.2.18}]
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
kind: Placement
spec: {gateway: {namespace: default, name: two}, ports: [{port: 80, protocol: TCP, targetPort: 10004}]}
