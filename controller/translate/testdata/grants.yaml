# A ReferenceGrant must be in the Service's namespace and match on every field.
# A Service given as an option needs one too.
# options: {backends: {web: ["127.0.0.1:9000"]}}
# send: *:80 GET h/granted
# send: *:80 GET h/refused
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: sluice
  listeners:
  - {name: http, port: 80, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ReferenceGrant
metadata: {namespace: all, name: grant}
spec:
  from:
  - {group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: other}
  - {group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: default}
  to:
  - {group: "", kind: Service}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ReferenceGrant
metadata: {namespace: named, name: grant}
spec:
  from:
  - {group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: default}
  to:
  - {group: "", kind: Service, name: web}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ReferenceGrant
metadata: {namespace: wrong, name: from}
spec:
  from:
  - {group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: other}
  - {group: gateway.networking.k8s.io, kind: GRPCRoute, namespace: default}
  - {group: example.com, kind: HTTPRoute, namespace: default}
  to:
  - {group: "", kind: Service}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ReferenceGrant
metadata: {namespace: wrong, name: to}
spec:
  from:
  - {group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: default}
  to:
  - {group: "", kind: Secret}
  - {group: example.com, kind: Service}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ReferenceGrant
metadata: {name: own-side}
spec:
  from:
  - {group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: default}
  to:
  - {group: "", kind: Service}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: granted}
spec:
  parentRefs: [{name: edge}]
  rules:
  - matches: [{path: {value: /granted}}]
    backendRefs: [{namespace: all, name: web, port: 80}, {namespace: named, name: web, port: 80}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: refused}
spec:
  parentRefs: [{name: edge}]
  rules:
  - matches: [{path: {value: /refused}}]
    backendRefs: [{namespace: wrong, name: web, port: 80}, {namespace: named, name: absent, port: 80}]
