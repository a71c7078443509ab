# Routes merge. The most specific match wins, then the oldest route, then the
# first "namespace/name", then the first rule.
# send: *:80 GET h/age
# send: *:80 GET h/name
# send: *:80 GET h/order
# send: *:80 GET h/age/deeper
# send: *:80 GET h/age?v=2
# send: *:80 GET h/age x-canary:yes
# send: *:80 POST h/age
# send: *:80 GET h/items/7
# send: *:80 GET h/items/new
# send: *:80 GET h/items/x?page=12 x-user:u1
# send: *:80 GET h/items/x?page=a x-user:u1
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: sluice
  listeners:
  - {name: http, port: 80, protocol: HTTP, allowedRoutes: {namespaces: {from: All}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {namespace: z, name: old, creationTimestamp: "2020-01-01T00:00:00Z"}
spec:
  parentRefs: [{name: edge, namespace: default}]
  rules:
  - matches: [{path: {value: /age}}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {namespace: a, name: app, creationTimestamp: "2021-01-01T00:00:00Z"}
spec:
  parentRefs: [{name: edge, namespace: default}]
  rules:
  - matches: [{path: {value: /age}}]
  - matches: [{path: {value: /name}}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {namespace: a-b, name: app, creationTimestamp: "2021-01-01T00:00:00Z"}
spec:
  parentRefs: [{name: edge, namespace: default}]
  rules:
  - matches: [{path: {value: /name}}]
  - name: first
    matches: [{path: {value: /order}}]
  - name: second
    matches: [{path: {value: /order}}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: young, creationTimestamp: "2022-01-01T00:00:00Z"}
spec:
  parentRefs: [{name: edge}]
  rules:
  - matches:
    - path: {value: /age/deeper}
    - {path: {value: /age}, method: POST}
    - {path: {value: /age}, headers: [{name: X-Canary, value: "yes"}]}
    - {path: {value: /age}, queryParams: [{name: v, value: "2"}]}
  - matches: [{path: {type: RegularExpression, value: "/items/([0-9]+|new)"}}]
  - matches: [{path: {type: Exact, value: /items/new}}]
  - matches:
    - headers: [{type: RegularExpression, name: x-user, value: "u[0-9]"}]
      queryParams: [{type: RegularExpression, name: page, value: "[0-9]+"}]
