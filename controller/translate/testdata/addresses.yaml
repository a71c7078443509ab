# Where a Gateway listens. A bad address never widens that.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: listed}
spec:
  gatewayClassName: sluice
  addresses: [{value: "127.0.0.1"}, {value: "::ffff:127.0.0.1"}, {value: "::ffff:127.0.0.2"}, {value: "::1"}]
  listeners:
  - {name: http, port: 80, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: unspecified}
spec:
  gatewayClassName: sluice
  addresses: [{value: "0.0.0.0"}, {value: "::"}]
  listeners:
  - {name: http, port: 81, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: valueless}
spec:
  gatewayClassName: sluice
  addresses: [{type: IPAddress}]
  listeners:
  - {name: http, port: 82, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: hostname}
spec:
  gatewayClassName: sluice
  addresses: [{value: "127.0.0.1"}, {type: Hostname, value: example.com}]
  listeners:
  - {name: http, port: 83, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: one-unusable}
spec:
  gatewayClassName: sluice
  addresses: [{value: "224.0.0.1"}, {value: "127.0.0.1"}]
  listeners:
  - {name: http, port: 84, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: all-unusable}
spec:
  gatewayClassName: sluice
  addresses: [{value: "255.255.255.255"}]
  listeners:
  - {name: http, port: 85, protocol: HTTP}
