apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: any
  addresses: [{value: 192.0.2.1}]
  listeners:
    - {name: http, protocol: HTTP, port: 80}
    - {name: api, protocol: HTTP, port: 80, hostname: api.example.com}
    - {name: https, protocol: HTTPS, port: 443, hostname: shop.example.com, tls: {certificateRefs: [{name: missing}]}}
    - {name: sni, protocol: TLS, port: 443, hostname: "*.db.example.com", tls: {mode: Passthrough}}
    - {name: tcp, protocol: TCP, port: 5432}
    - {name: udp, protocol: UDP, port: 53}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: inner}
spec:
  gatewayClassName: any
  addresses: [{value: 192.0.2.2}]
  listeners: [{name: http, protocol: HTTP, port: 80, hostname: "*.internal"}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: edge, sectionName: http}]
  hostnames: [shop.example.com, api.example.com, open.example.com]
  rules:
    - name: cart
      matches: [{path: {type: Exact, value: /cart}}]
      backendRefs: [{name: web, port: 80, weight: 3}, {name: gone, port: 80}]
    - name: admin
      matches: [{path: {value: /admin}}]
      backendRefs: [{name: web, port: 80}]
    - name: api
      matches: [{path: {value: /api}}]
      timeouts: {request: 2s}
      retry: {attempts: 2, codes: [503]}
      filters:
        - {type: URLRewrite, urlRewrite: {path: {type: ReplacePrefixMatch, replacePrefixMatch: /v2}}}
        - {type: RequestMirror, requestMirror: {backendRef: {name: web, port: 81}, percent: 5}}
        - {type: CORS, cors: {allowOrigins: ["https://app.example.com"], allowMethods: [PUT]}}
      backendRefs: [{name: web, port: 80}]
    - name: beta
      matches: [{path: {value: /api}, headers: [{name: X-Beta, value: "yes"}]}]
      backendRefs: [{name: idle, port: 80}]
    - name: old
      matches: [{path: {value: /old}}]
      filters: [{type: RequestRedirect, requestRedirect: {scheme: https, statusCode: 301}}]
    - name: public
      matches: [{path: {value: /public}}]
      sessionPersistence: {sessionName: visit}
      backendRefs: [{name: web, port: 80}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: open}
spec:
  parentRefs: [{name: edge, sectionName: http}]
  hostnames: [open.example.com]
  rules: [{backendRefs: [{name: web, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: blog}
spec:
  parentRefs: [{name: edge, sectionName: htpp}]
  hostnames: [blog.example.com]
  rules: [{backendRefs: [{name: web, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: TLSRoute
metadata: {name: db}
spec:
  parentRefs: [{name: edge, sectionName: sni}]
  hostnames: [one.db.example.com]
  rules: [{backendRefs: [{name: web, port: 443}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: TCPRoute
metadata: {name: postgres}
spec:
  parentRefs: [{name: edge, sectionName: tcp}]
  rules: [{backendRefs: [{name: web, port: 5432}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: UDPRoute
metadata: {name: dns}
spec:
  parentRefs: [{name: edge, sectionName: udp}]
  rules: [{backendRefs: [{name: web, port: 53}]}]
---
apiVersion: v1
kind: Service
metadata: {name: idle}
spec: {ports: [{port: 80}]}
---
apiVersion: v1
kind: Secret
metadata: {name: admins}
stringData: {auth: "ann:{SHA}AAAAAAAAAAAAAAAAAAAAAAAAAAA="}
---
apiVersion: sluice.dev/v1alpha1
kind: EdgePolicy
metadata: {name: office}
spec:
  targetRefs:
    - {group: gateway.networking.k8s.io, kind: HTTPRoute, name: shop, sectionName: admin}
  access: {allow: [198.51.100.0/24]}
  rateLimits: [{requests: 1, per: 1h, by: Client}]
  basicAuth: {secretRef: {name: admins}, realm: Admin}
---
apiVersion: sluice.dev/v1alpha1
kind: EdgePolicy
metadata: {name: banned}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: TCPRoute, name: postgres}]
  access: {deny: [198.51.100.9]}
