# Authentication from a whole Gateway passes streams by, and closes one that it singles out.
# send: *:80 GET any/
# send: *:90 - any
# send: *:91 - any
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: sluice
  listeners:
  - {name: http, port: 80, protocol: HTTP}
  - {name: tcp, port: 90, protocol: TCP}
  - {name: named, port: 91, protocol: TCP}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{port: 80}]}
---
apiVersion: v1
kind: Secret
metadata: {name: admins}
data: {auth: YW5uOntTSEF9VzZwaDVNbTVQejhHZ2lVTGJQZ3pHMzdtajlnPQ==}
---
apiVersion: gateway.networking.k8s.io/v1
kind: TCPRoute
metadata: {name: db}
spec:
  parentRefs: [{name: edge, sectionName: tcp}]
  rules:
  - {backendRefs: [{name: web, port: 80}]}
---
apiVersion: sluice.dev/v1alpha1
kind: EdgePolicy
metadata: {name: all}
spec:
  targetRefs: [{kind: Gateway, name: edge}]
  basicAuth: {secretRef: {name: admins}, userHeader: x-user}
  access: {allow: ["2001:db8::/32"]}
---
apiVersion: sluice.dev/v1alpha1
kind: EdgePolicy
metadata: {name: listener}
spec:
  targetRefs: [{kind: Gateway, name: edge, sectionName: named}]
  basicAuth: {secretRef: {name: admins}, userHeader: x-user}
---
apiVersion: sluice.dev/v1alpha1
kind: EdgePolicy
metadata: {name: route}
spec:
  targetRefs: [{kind: TCPRoute, name: db}]
  basicAuth: {secretRef: {name: admins}, userHeader: x-user}
