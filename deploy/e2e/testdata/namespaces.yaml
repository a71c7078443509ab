# The route attaches once its namespace has the label, and reaches its backend
# once grant.yaml is applied.
apiVersion: v1
kind: Namespace
metadata: {name: team}
---
apiVersion: v1
kind: Namespace
metadata: {name: store}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: shared}
spec:
  gatewayClassName: sluice
  listeners:
    - name: http
      protocol: HTTP
      port: 8003
      allowedRoutes:
        namespaces: {from: Selector, selector: {matchLabels: {gateway: shared}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {namespace: team, name: store}
spec:
  parentRefs: [{namespace: default, name: shared}]
  rules: [{backendRefs: [{namespace: store, name: web, port: 80}]}]
---
apiVersion: v1
kind: Service
metadata: {namespace: store, name: web}
spec:
  ports: [{name: http, port: 80}]
