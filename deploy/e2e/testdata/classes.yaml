# A watch keeps order, and of each kind ours comes last. So once port 8002
# answers, the node has seen all that would make it serve port 8001.
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: theirs}
spec: {controllerName: example.com/gateway-controller}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: ours}
spec: {controllerName: sluice.dev/gateway-controller}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: theirs}
spec:
  gatewayClassName: theirs
  listeners: [{name: http, protocol: HTTP, port: 8001}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: ours}
spec:
  gatewayClassName: ours
  listeners: [{name: http, protocol: HTTP, port: 8002}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: both}
spec:
  parentRefs: [{name: theirs}, {name: ours}]
  rules: [{backendRefs: [{name: web, port: 80}]}]
