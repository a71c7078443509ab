# Listeners choose routes by namespace and kind. In files, a Namespace that is
# not there still has its name as a label.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: sluice
  listeners:
  - {name: http, port: 80, protocol: HTTP}
  - name: all
    port: 81
    protocol: HTTP
    allowedRoutes:
      namespaces: {from: All}
  - name: labelled
    port: 82
    protocol: HTTP
    allowedRoutes:
      namespaces: {from: Selector, selector: {matchLabels: {team: shop}}}
  - name: named
    port: 83
    protocol: HTTP
    allowedRoutes:
      namespaces: {from: Selector, selector: {matchLabels: {kubernetes.io/metadata.name: blog}}}
  - name: grpc
    port: 84
    protocol: HTTP
    allowedRoutes:
      kinds: [{kind: GRPCRoute}, {group: example.com, kind: HTTPRoute}]
  - name: both
    port: 85
    protocol: HTTP
    allowedRoutes:
      kinds: [{kind: TCPRoute}, {kind: HTTPRoute}]
---
apiVersion: v1
kind: Namespace
metadata: {name: shop, labels: {team: shop}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: local}
spec:
  parentRefs: [{name: edge}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {namespace: shop, name: any}
spec:
  parentRefs: [{name: edge, namespace: default}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {namespace: blog, name: any}
spec:
  parentRefs: [{name: edge, namespace: default}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {namespace: blog, name: refused}
spec:
  parentRefs:
  - {name: edge, namespace: default, sectionName: http}
  - {name: edge, namespace: default, sectionName: labelled}
  - {name: edge, namespace: default, sectionName: grpc}
