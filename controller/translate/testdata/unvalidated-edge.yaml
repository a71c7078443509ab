# send: *:80 GET shop/
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: sluice
  listeners:
  - {name: http, port: 80, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: edge}]
  hostnames: [shop]
  rules:
  - {backendRefs: [{name: web, port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{port: 80}]}
---
apiVersion: sluice.dev/v1alpha1
kind: EdgePolicy
metadata: {name: values}
spec:
  targetRefs: [{kind: HTTPRoute, name: shop}]
  access: {allow: [example.com, "::ffff:10.0.0.1"]}
  rateLimits: [{requests: 0, per: 0s}, {requests: 1, by: Header}]
  limits: {requestBodySize: -1}
---
apiVersion: sluice.dev/v1alpha1
kind: EdgePolicy
metadata: {name: port}
spec:
  targetRefs: [{kind: HTTPRoute, name: shop}]
  clients: {trustedProxies: [0.0.0.0/0]}
---
apiVersion: sluice.dev/v1alpha1
kind: EdgePolicy
metadata: {name: auth}
spec:
  targetRefs: [{kind: HTTPRoute, name: shop}]
  externalAuth: {protocol: FTP, backendRef: {name: web, port: 80}, signIn: {url: "/a\nb"}}
---
apiVersion: sluice.dev/v1alpha1
kind: EdgePolicy
metadata: {name: mixed}
spec:
  targetRefs: [{kind: HTTPRoute, name: shop}, {kind: Gateway, name: edge}]
  rateLimits: [{requests: 1}]
