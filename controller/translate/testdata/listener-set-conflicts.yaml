# The Gateway's listeners come first, then those of the oldest ListenerSet. A
# set does not displace another Gateway's own listener either.
# send: *:80 GET own.test/
# send: *:80 GET shared.test/
# send: *:80 GET new.test/
# send: *:81 GET h/
# send: *:82 GET h/
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge, creationTimestamp: "2020-01-01T00:00:00Z"}
spec:
  gatewayClassName: sluice
  allowedListeners: {namespaces: {from: Same}}
  listeners:
  - {name: http, port: 80, protocol: HTTP, hostname: own.test}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: later, creationTimestamp: "2024-01-01T00:00:00Z"}
spec:
  gatewayClassName: sluice
  listeners:
  - {name: http, port: 81, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: b-older, creationTimestamp: "2021-01-01T00:00:00Z"}
spec:
  parentRef: {name: edge}
  listeners:
  - {name: http, port: 80, protocol: HTTP, hostname: shared.test}
  - {name: own, port: 80, protocol: HTTP, hostname: own.test}
  - {name: tcp, port: 80, protocol: TCP}
  - {name: taken, port: 81, protocol: HTTP}
  - {name: torn, port: 82, protocol: HTTP}
  - {name: torn-tcp, port: 82, protocol: TCP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: a-newer, creationTimestamp: "2022-01-01T00:00:00Z"}
spec:
  parentRef: {name: edge}
  listeners:
  - {name: http, port: 80, protocol: HTTP, hostname: new.test}
  - {name: shared, port: 80, protocol: HTTP, hostname: shared.test}
  - {name: free, port: 82, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: loser, creationTimestamp: "2023-01-01T00:00:00Z"}
spec:
  parentRef: {name: edge}
  listeners:
  - {name: http, port: 80, protocol: HTTP, hostname: new.test}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: direct}
spec:
  parentRefs: [{name: edge}, {name: edge, namespace: default, sectionName: shared}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: older}
spec:
  parentRefs:
  - {kind: ListenerSet, name: b-older}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: newer}
spec:
  parentRefs:
  - {kind: ListenerSet, name: a-newer}
  - {kind: ListenerSet, name: loser}
