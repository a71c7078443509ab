# options: {Backends: {local: ['127.0.0.1:4180']}}
# send: *:80 GET filter/
# send: *:80 GET filter/rule
# send: *:80 GET filter/backend
# send: *:80 GET filter/foreign
# send: *:80 GET filter/dropped
# send: *:80 GET granted/
# send: *:80 GET refused/
# send: *:81 GET any/
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: sluice
  listeners:
  - {name: http, port: 80, protocol: HTTP}
  - {name: other, port: 81, protocol: HTTP}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: auth, namespace: sso}
spec: {ports: [{port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: private, namespace: sso}
spec: {ports: [{port: 80}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: auth, namespace: sso}
spec:
  targetRefs: [{group: "", kind: Service, name: auth}]
  validation: {hostname: auth, wellKnownCACertificates: System}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ReferenceGrant
metadata: {name: auth, namespace: sso}
spec:
  from: [{group: sluice.dev, kind: EdgePolicy, namespace: default}]
  to: [{group: "", kind: Service, name: auth}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: filter}
spec:
  parentRefs: [{name: edge}]
  hostnames: [filter]
  rules:
  - {backendRefs: [{name: web, port: 80}]}
  - {matches: [{path: {value: /rule}}], filters: [{type: ExternalAuth, externalAuth: {protocol: HTTP, backendRef: {name: local, port: 80}, http: {path: check/, allowedResponseHeaders: [x-user, Authorization]}}}]}
  - {matches: [{path: {value: /backend}}], backendRefs: [{name: web, port: 80, filters: [{type: ExternalAuth, externalAuth: {protocol: GRPC, backendRef: {name: local, port: 81}, grpc: {}, forwardBody: {maxSize: 9}}}]}]}
  - {matches: [{path: {value: /foreign}}], filters: [{type: ExternalAuth, externalAuth: {protocol: HTTP, http: {}, backendRef: {namespace: sso, name: auth, port: 80}}}]}
  - {matches: [{path: {value: /dropped}}], filters: [{type: ExternalAuth, externalAuth: {protocol: HTTP, backendRef: {name: local, port: 80}, http: {allowedResponseHeaders: [Content-Length]}}}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: granted}
spec:
  parentRefs: [{name: edge}]
  hostnames: [granted]
  rules:
  - {backendRefs: [{name: web, port: 80}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: refused}
spec:
  parentRefs: [{name: edge}]
  hostnames: [refused]
  rules:
  - {backendRefs: [{name: web, port: 80}]}
---
apiVersion: sluice.dev/v1alpha1
kind: EdgePolicy
metadata: {name: granted}
spec:
  targetRefs: [{kind: HTTPRoute, name: granted}]
  externalAuth:
    protocol: HTTP
    backendRef: {namespace: sso, name: auth, port: 80}
    http: {fixedPath: /oauth2/auth, allowedHeaders: [Cookie]}
    signIn: {url: /oauth2/start}
    identityHeaders: [X-Tenant]
---
apiVersion: sluice.dev/v1alpha1
kind: EdgePolicy
metadata: {name: refused}
spec:
  targetRefs: [{kind: HTTPRoute, name: refused}]
  externalAuth: {protocol: GRPC, backendRef: {namespace: sso, name: private, port: 80}}
---
apiVersion: sluice.dev/v1alpha1
kind: EdgePolicy
metadata: {name: listener}
spec:
  targetRefs: [{kind: Gateway, name: edge, sectionName: other}]
  externalAuth: {protocol: GRPC, backendRef: {name: local, port: 82}, timeout: 1s}
