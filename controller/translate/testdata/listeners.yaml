# Listeners that cannot be served leave the others alone. A refused listener
# keeps its hostname from broader ones.
# send: *:80 GET h/
# send: *:80 GET private.example.com/
# send: *:443 GET h/
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: sluice
  listeners:
  - {name: http, port: 80, protocol: HTTP}
  - name: https
    port: 443
    protocol: HTTPS
    tls: {certificateRefs: [{name: site}]}
  - {name: tcp, port: 82, protocol: TCP}
  - name: private
    port: 80
    protocol: HTTP
    hostname: private.example.com
    allowedRoutes: {namespaces: {from: Selector}}
  - name: selector
    port: 81
    protocol: HTTP
    allowedRoutes:
      namespaces: {from: Selector, selector: {matchExpressions: [{key: team, operator: Near}]}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: custom}
spec:
  gatewayClassName: sluice
  listeners:
  - {name: custom, port: 90, protocol: example.com/custom}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: app}
spec:
  parentRefs: [{name: edge}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: on-tcp}
spec:
  parentRefs: [{name: edge, sectionName: tcp}]
