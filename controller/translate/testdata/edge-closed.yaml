# What cannot be carried out closes its target, and a section that is missing unlocks nothing.
# send: *:80 GET renamed/
# send: *:80 GET regex/
# send: *:80 GET dropped/admin
# send: *:80 GET secretless/
# send: *:81 GET any/
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: sluice
  listeners:
  - {name: http, port: 80, protocol: HTTP}
  - {name: other, port: 81, protocol: HTTP}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{port: 80}]}
---
apiVersion: v1
kind: Secret
metadata: {name: plain}
data: {auth: YW5uOnBhc3N3b3Jk}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: renamed}
spec:
  parentRefs: [{name: edge}]
  hostnames: [renamed]
  rules:
  - {name: staff, backendRefs: [{name: web, port: 80}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: regex}
spec:
  parentRefs: [{name: edge}]
  hostnames: [regex]
  rules:
  - {backendRefs: [{name: web, port: 80}]}
  - {name: admin, matches: [{path: {type: RegularExpression, value: '/admin('}}], backendRefs: [{name: web, port: 80}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: dropped}
spec:
  parentRefs: [{name: edge}]
  hostnames: [dropped]
  rules:
  - {backendRefs: [{name: web, port: 80}]}
  - {name: admin, matches: [{path: {value: /admin}}], retry: {attempts: 101}, backendRefs: [{name: web, port: 80}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: secretless}
spec:
  parentRefs: [{name: edge}]
  hostnames: [secretless]
  rules:
  - {backendRefs: [{name: web, port: 80}]}
---
apiVersion: sluice.dev/v1alpha1
kind: EdgePolicy
metadata: {name: admin}
spec:
  targetRefs: [{kind: HTTPRoute, name: renamed, sectionName: admin}, {kind: HTTPRoute, name: regex, sectionName: admin}, {kind: HTTPRoute, name: dropped, sectionName: admin}]
  access: {allow: [192.0.2.0/24]}
  limits: {requestBodySize: 0}
---
apiVersion: sluice.dev/v1alpha1
kind: EdgePolicy
metadata: {name: rate}
spec:
  targetRefs: [{kind: HTTPRoute, name: renamed, sectionName: admin}]
  rateLimits: [{requests: 1}]
---
apiVersion: sluice.dev/v1alpha1
kind: EdgePolicy
metadata: {name: trust}
spec:
  targetRefs: [{kind: Gateway, name: edge, sectionName: gone}]
  clients: {trustedProxies: [0.0.0.0/0]}
---
apiVersion: sluice.dev/v1alpha1
kind: EdgePolicy
metadata: {name: nowhere}
spec:
  targetRefs: [{kind: HTTPRoute, name: typo}]
  access: {allow: []}
---
apiVersion: sluice.dev/v1alpha1
kind: EdgePolicy
metadata: {name: missing}
spec:
  targetRefs: [{kind: HTTPRoute, name: secretless}]
  basicAuth: {secretRef: {name: admins}, userHeader: x-user}
---
apiVersion: sluice.dev/v1alpha1
kind: EdgePolicy
metadata: {name: plain}
spec:
  targetRefs: [{kind: Gateway, name: edge, sectionName: other}]
  basicAuth: {secretRef: {name: plain}}
