# CORS, mirrors, retries and sessions, with their defaults.
# options: {backends: {web: ["127.0.0.1:9000"]}}
# send: *:80 GET h/cors
# send: *:80 GET h/mirrors
# send: *:80 GET h/retry
# send: *:80 GET h/tuned
# send: *:80 GET h/cookie
# send: *:80 GET h/named
# send: *:80 GET h/permanent
# send: *:80 GET h/header
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: sluice
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: app}
spec:
  parentRefs: [{name: edge}]
  rules:
  - matches: [{path: {value: /cors}}]
    filters:
    - type: CORS
      cors: {allowOrigins: ["https://*.test:8443"], allowMethods: ["*"], allowHeaders: [a], exposeHeaders: [b], allowCredentials: true}
  - matches: [{path: {value: /mirrors}}]
    filters:
    - {type: RequestMirror, requestMirror: {backendRef: {name: web, port: 1}}}
    - {type: RequestMirror, requestMirror: {backendRef: {name: absent, port: 1}}}
    - {type: RequestMirror, requestMirror: {backendRef: {name: web, namespace: other, port: 1}}}
    - {type: RequestMirror, requestMirror: {backendRef: {name: web, port: 2}, percent: 20}}
    - {type: RequestMirror, requestMirror: {backendRef: {name: web, port: 2}, percent: 0}}
    - {type: RequestMirror, requestMirror: {backendRef: {name: web, port: 3}, fraction: {numerator: 7}}}
    backendRefs:
    - name: web
      port: 80
      filters:
      - {type: RequestMirror, requestMirror: {backendRef: {name: web, port: 4}, fraction: {numerator: 1, denominator: 3}}}
  - matches: [{path: {value: /retry}}]
    retry: {}
  - matches: [{path: {value: /tuned}}]
    retry: {codes: [503, 429], attempts: 3, backoff: 0s}
  - matches: [{path: {value: /cookie}}]
    sessionPersistence: {}
  - matches: [{path: {value: /named}}]
    name: basket
    sessionPersistence: {absoluteTimeout: 1h}
  - matches: [{path: {value: /permanent}}]
    sessionPersistence: {sessionName: id, absoluteTimeout: 24h, cookieConfig: {lifetimeType: Permanent}}
  - matches: [{path: {value: /header}}]
    sessionPersistence: {type: Header}
