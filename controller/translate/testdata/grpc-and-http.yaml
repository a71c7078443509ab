# Of an HTTPRoute and a GRPCRoute whose hostnames intersect on a listener, the
# older is attached. One that has lost keeps no other out.
# send: *:80 POST a.test/
# send: *:80 POST b.test/
# send: *:80 POST x.c.test/
# send: *:80 POST d.test/
# send: *:80 POST e.test/
# send: *:81 POST a.test/
# send: *:81 POST other/
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: sluice
  listeners: [{name: http, port: 80, protocol: HTTP}, {name: alt, port: 81, protocol: HTTP}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: first, creationTimestamp: "2020-01-01T00:00:00Z"}
spec:
  parentRefs: [{name: edge, port: 80}]
  hostnames: [a.test]
---
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata: {name: second, creationTimestamp: "2021-01-01T00:00:00Z"}
spec:
  parentRefs: [{name: edge}]
  hostnames: [a.test, b.test]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: third, creationTimestamp: "2022-01-01T00:00:00Z"}
spec:
  parentRefs: [{name: edge, port: 80}]
  hostnames: [b.test]
---
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata: {name: wildcard, creationTimestamp: "2020-01-01T00:00:00Z"}
spec:
  parentRefs: [{name: edge, port: 80}]
  hostnames: ["*.c.test"]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: narrower, creationTimestamp: "2021-01-01T00:00:00Z"}
spec:
  parentRefs: [{name: edge, port: 80}]
  hostnames: [x.c.test, d.test]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: broader, creationTimestamp: "2022-01-01T00:00:00Z"}
spec:
  parentRefs: [{name: edge, port: 81}]
  hostnames: []
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: twin, creationTimestamp: "2020-01-01T00:00:00Z"}
spec:
  parentRefs: [{name: edge, port: 80}]
  hostnames: [e.test]
---
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata: {name: twin, creationTimestamp: "2020-01-01T00:00:00Z"}
spec:
  parentRefs: [{name: edge, port: 80}]
  hostnames: [e.test]
