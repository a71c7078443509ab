# The older Gateway gets an address and port, then the first by name. A listener
# that is not served claims nothing.
# send: *:80 GET h/
# send: *:81 GET h/
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: z-old, creationTimestamp: "2020-01-01T00:00:00Z"}
spec:
  gatewayClassName: sluice
  listeners:
  - {name: http, port: 80, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: young, creationTimestamp: "2021-01-01T00:00:00Z"}
spec:
  gatewayClassName: sluice
  listeners:
  - {name: http, port: 80, protocol: HTTP}
  - {name: alt, port: 81, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: rejected, creationTimestamp: "2019-01-01T00:00:00Z"}
spec:
  gatewayClassName: sluice
  infrastructure: {parametersRef: {group: "", kind: ConfigMap, name: tuning}}
  listeners:
  - {name: http, port: 80, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: a}
spec:
  gatewayClassName: sluice
  addresses: [{value: "127.0.0.1"}]
  listeners:
  - {name: http, port: 80, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: b}
spec:
  gatewayClassName: sluice
  addresses: [{value: "127.0.0.2"}, {value: "127.0.0.1"}]
  listeners:
  - {name: http, port: 80, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: c}
spec:
  gatewayClassName: sluice
  addresses: [{value: "127.0.0.2"}]
  listeners:
  - {name: http, port: 80, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: app}
spec:
  parentRefs: [{name: young}]
