# parentRefs select listeners by name, sectionName and port.
# send: *:80 GET h/all
# send: *:81 GET h/all
# send: *:80 GET h/section
# send: *:81 GET h/section
# send: *:80 GET h/port
# send: *:81 GET h/port
# send: *:80 GET h/refused
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: sluice
  listeners:
  - {name: http, port: 80, protocol: HTTP}
  - {name: alt, port: 81, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: all}
spec:
  parentRefs: [{name: edge}]
  rules:
  - matches: [{path: {value: /all}}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: section}
spec:
  parentRefs: [{name: edge, sectionName: alt}]
  rules:
  - matches: [{path: {value: /section}}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: port}
spec:
  parentRefs: [{name: edge, port: 80}]
  rules:
  - matches: [{path: {value: /port}}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: twice}
spec:
  parentRefs:
  - {name: edge}
  - {name: edge, namespace: default}
  rules:
  - matches: [{path: {value: /twice}}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: refused}
spec:
  parentRefs:
  - {name: edge, sectionName: alt, port: 80}
  - {name: edge, sectionName: other, port: 81}
  - {name: missing}
  - {kind: ListenerSet, name: edge}
  rules:
  - matches: [{path: {value: /refused}}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: parentless}
spec: {}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: defaulted}
spec: {useDefaultGateways: All}
