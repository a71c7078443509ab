# What newer or missing validation could let through.
# options: {backends: {web: ["127.0.0.1:9000"]}}
# send: *:80 GET h/same-name
# send: *:80 GET h/negative
# send: *:80 GET h/both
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
metadata: {name: matches}
spec:
  parentRefs: [{name: edge}]
  rules:
  - matches:
    - path: {type: Glob, value: /*}
    - path: {value: relative}
    - headers: [{type: Present, name: a, value: b}]
    - queryParams: [{type: Present, name: a, value: b}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: names}
spec:
  parentRefs: [{name: edge}]
  rules:
  - name: read
    matches: [{path: {value: /first}}]
  - name: read
    matches: [{path: {value: /same-name}}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: combined}
spec:
  parentRefs: [{name: edge}]
  rules:
  - matches: [{path: {value: /both}}]
    filters:
    - {type: RequestRedirect, requestRedirect: {}}
    - {type: URLRewrite, urlRewrite: {}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: repeated}
spec:
  parentRefs: [{name: edge}]
  rules:
  - matches: [{path: {value: /repeated}}]
    filters:
    - {type: URLRewrite, urlRewrite: {}}
    - {type: URLRewrite, urlRewrite: {}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: filters}
spec:
  parentRefs: [{name: edge}]
  rules:
  - matches: [{path: {value: /filters}}]
    filters:
    - {type: Teleport}
    - {type: RequestHeaderModifier}
    - type: ResponseHeaderModifier
      responseHeaderModifier: {set: [{name: a, value: "b\r\nc: d"}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: redirect}
spec:
  parentRefs: [{name: edge}]
  rules:
  - matches: [{path: {value: /redirect}}]
    filters:
    - type: RequestRedirect
      requestRedirect: {statusCode: 200, scheme: ftp, hostname: a b, port: 65536, path: {type: Append}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: prefix}
spec:
  parentRefs: [{name: edge}]
  rules:
  - matches: [{path: {type: Exact, value: /exact}}]
    filters:
    - type: URLRewrite
      urlRewrite: {path: {type: ReplacePrefixMatch, replacePrefixMatch: /new/}}
  - matches: [{path: {value: /a}}, {path: {value: /b}}]
    filters:
    - type: URLRewrite
      urlRewrite: {path: {type: ReplacePrefixMatch, replacePrefixMatch: /new/}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: timeouts}
spec:
  parentRefs: [{name: edge}]
  rules:
  - matches: [{path: {value: /timeouts}}]
    timeouts: {request: soon, backendRequest: -1s}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: backends}
spec:
  parentRefs: [{name: edge}]
  rules:
  - matches: [{path: {value: /negative}}]
    backendRefs: [{name: web, port: 80, weight: -1}, {name: web}, {name: web, port: 65616}]
