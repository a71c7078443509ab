# Checks add up from the Gateway to the rule. Of settings, the narrowest wins, then the oldest.
# send: *:80 GET shop/
# send: *:80 GET shop/admin
# send: *:80 GET team/
# send: *:81 GET none/
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: sluice
  allowedListeners: {namespaces: {from: Same}}
  listeners:
  - {name: http, port: 80, protocol: HTTP}
  - {name: other, port: 81, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: team}
spec: {parentRef: {name: edge}, listeners: [{name: http, port: 80, protocol: HTTP, hostname: team}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: edge}]
  hostnames: [shop]
  rules:
  - {backendRefs: [{name: web, port: 80}]}
  - {name: admin, matches: [{path: {value: /admin}}], backendRefs: [{name: web, port: 80}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: team}
spec:
  parentRefs: [{kind: ListenerSet, name: team}]
  hostnames: [team]
  rules:
  - {backendRefs: [{name: web, port: 80}]}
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
apiVersion: sluice.dev/v1alpha1
kind: EdgePolicy
metadata: {name: old, creationTimestamp: "2020-01-01T00:00:00Z"}
spec:
  targetRefs: [{kind: Gateway, name: edge}]
  access: {deny: [192.0.2.7, 10.1.2.3/8]}
  limits: {requestBodySize: 1Mi, streams: 10}
---
apiVersion: sluice.dev/v1alpha1
kind: EdgePolicy
metadata: {name: new, creationTimestamp: "2021-01-01T00:00:00Z"}
spec:
  targetRefs: [{kind: Gateway, name: edge}]
  limits: {requestBodySize: 2Mi, connectTimeout: 2s, headSize: 8Ki}
---
apiVersion: sluice.dev/v1alpha1
kind: EdgePolicy
metadata: {name: listener, creationTimestamp: "2021-01-01T00:00:00Z"}
spec:
  targetRefs: [{kind: Gateway, name: edge, sectionName: http}]
  clients: {trustedProxies: [10.0.0.0/8], proxyProtocol: true}
  limits: {connectTimeout: 1s, streams: 20}
---
apiVersion: sluice.dev/v1alpha1
kind: EdgePolicy
metadata: {name: set}
spec:
  targetRefs: [{kind: ListenerSet, name: team}]
  access: {allow: []}
---
apiVersion: sluice.dev/v1alpha1
kind: EdgePolicy
metadata: {name: route}
spec:
  targetRefs: [{kind: HTTPRoute, name: shop}, {kind: HTTPRoute, name: shop, sectionName: admin}]
  rateLimits: [{requests: 10}, {requests: 600, per: 1m, burst: 20, by: Header, header: X-Key}]
---
apiVersion: sluice.dev/v1alpha1
kind: EdgePolicy
metadata: {name: rule}
spec:
  targetRefs: [{kind: HTTPRoute, name: shop, sectionName: admin}]
  basicAuth: {secretRef: {name: admins}, userHeader: x-user}
  limits: {requestBodySize: 0}
