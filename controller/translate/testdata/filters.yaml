# Filters and timeouts, on rules and on backends.
# options: {backends: {web: ["127.0.0.1:9000"]}}
# send: *:80 GET h/headers
# send: *:80 GET h/moved
# send: *:80 GET h/redirect/old
# send: *:80 GET h/rewrite/old
# send: *:80 GET h/backend
# send: *:80 GET h/timeouts
# send: *:80 GET h/unlimited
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
metadata: {name: app}
spec:
  parentRefs: [{name: edge}]
  rules:
  - matches: [{path: {value: /headers}}]
    filters:
    - type: RequestHeaderModifier
      requestHeaderModifier: {set: [{name: A, value: one}], add: [{name: B, value: two}], remove: [C]}
    - type: ResponseHeaderModifier
      responseHeaderModifier: {add: [{name: D, value: three}]}
    backendRefs: [{name: web, port: 80}]
  - matches: [{path: {value: /moved}}]
    filters:
    - type: RequestRedirect
      requestRedirect: {}
  - matches: [{path: {value: /redirect/old}}]
    filters:
    - type: RequestRedirect
      requestRedirect: {statusCode: 308, scheme: https, hostname: example.com, port: 8443, path: {type: ReplaceFullPath, replaceFullPath: /new}}
  - matches: [{path: {value: /rewrite/old/}}]
    filters:
    - type: URLRewrite
      urlRewrite: {hostname: internal, path: {type: ReplacePrefixMatch, replacePrefixMatch: /new/}}
    backendRefs: [{name: web, port: 80}]
  - matches: [{path: {value: /backend}}]
    filters:
    - type: URLRewrite
      urlRewrite: {hostname: internal}
    backendRefs:
    - name: web
      port: 80
      filters:
      - type: URLRewrite
        urlRewrite: {path: {type: ReplacePrefixMatch, replacePrefixMatch: /new/}}
      - type: RequestHeaderModifier
        requestHeaderModifier: {remove: [E]}
  - matches: [{path: {value: /timeouts}}]
    timeouts: {request: 1m30s, backendRequest: 500ms}
    backendRefs: [{name: web, port: 80}]
  - matches: [{path: {value: /unlimited}}]
    timeouts: {request: 0s}
    backendRefs: [{name: web, port: 80}]
