# Routes rank by their own hostnames, even where the listener's is narrower.
# A request falls back to broader routes, but never to a broader listener.
# send: *:80 GET a.example.com/x/y/z
# send: *:80 GET a.example.com/w/y
# send: *:80 GET a.example.com/v
# send: *:80 GET b.example.com/x/y/z
# send: *:80 GET b.c.example.com/w/y
# send: *:80 GET example.com/w
# send: *:80 GET example.com/other
# send: *:80 GET a.example.com/other
# send: *:80 GET example.net/net
# send: *:81 GET example.com/
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: sluice
  listeners:
  - {name: exact, port: 80, protocol: HTTP, hostname: a.example.com}
  - {name: wildcard, port: 80, protocol: HTTP, hostname: "*.example.com"}
  - {name: any, port: 80, protocol: HTTP}
  - {name: alt, port: 81, protocol: HTTP, hostname: "*.example.com"}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: exact}
spec:
  parentRefs: [{name: edge}]
  hostnames: [a.example.com]
  rules:
  - matches: [{path: {value: /x}}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: wildcard}
spec:
  parentRefs: [{name: edge}]
  hostnames: ["*.example.com"]
  rules:
  - matches: [{path: {value: /x/y}}]
  - matches: [{path: {value: /w}}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: wider}
spec:
  parentRefs: [{name: edge}]
  hostnames: ["*.com"]
  rules:
  - matches: [{path: {value: /w/y}}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: hostless}
spec:
  parentRefs: [{name: edge}]
  rules:
  - matches: [{path: {value: /x/y/z}}]
  - matches: [{path: {value: /v}}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: other}
spec:
  parentRefs: [{name: edge, sectionName: any}]
  rules:
  - matches: [{path: {value: /other}}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: disjoint}
spec:
  parentRefs:
  - {name: edge, sectionName: exact}
  - {name: edge, sectionName: wildcard}
  hostnames: [example.com, example.net, badexample.com]
  rules:
  - matches: [{path: {value: /net}}]
