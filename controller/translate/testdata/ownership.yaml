# In a cluster, other controllers' objects and missing parents get no status.
# options: {anyClass: false}
# send: *:80 GET h/
# send: *:81 GET h/
# send: *:82 GET h/
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: ours, generation: 2}
spec:
  controllerName: sluice.dev/gateway-controller
---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: theirs}
spec:
  controllerName: example.com/other
---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: tuned}
spec:
  controllerName: sluice.dev/gateway-controller
  parametersRef: {group: "", kind: ConfigMap, name: tuning}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: ours, generation: 3}
spec:
  gatewayClassName: ours
  listeners:
  - {name: http, port: 80, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: theirs}
spec:
  gatewayClassName: theirs
  listeners:
  - {name: http, port: 81, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: tuned}
spec:
  gatewayClassName: tuned
  listeners:
  - {name: http, port: 82, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: classless}
spec:
  gatewayClassName: missing
  listeners:
  - {name: http, port: 80, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: ours, generation: 4}
spec:
  parentRefs:
  - {name: theirs}
  - {name: ours, sectionName: http}
  - {name: missing}
  - {group: "", kind: Service, name: ours}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: theirs}
spec:
  parentRefs: [{name: theirs}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: parentless}
spec: {}
