# In a cluster, a selector admits no namespace whose labels are not yet known.
# options: {anyClass: false}
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: sluice}
spec:
  controllerName: sluice.dev/gateway-controller
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: sluice
  listeners:
  - name: http
    port: 80
    protocol: HTTP
    allowedRoutes:
      namespaces:
        from: Selector
        selector: {matchExpressions: [{key: untrusted, operator: DoesNotExist}]}
---
apiVersion: v1
kind: Namespace
metadata: {name: known}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {namespace: known, name: app}
spec:
  parentRefs: [{name: edge, namespace: default}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {namespace: unknown, name: app}
spec:
  parentRefs: [{name: edge, namespace: default}]
