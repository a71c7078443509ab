# A rule that cannot be carried out in full answers 500, so that the catch-all
# does not get its requests. Only a match that cannot be evaluated is left out.
# options: {backends: {web: ["127.0.0.1:9000"]}}
# send: *:80 GET h/fine
# send: *:80 GET h/retry
# send: *:80 GET h/sticky
# send: *:80 GET h/framing
# send: *:80 GET h/regex
# send: *:80 GET h/regex-sibling
# send: *:80 GET h/auth
# send: *:80 GET h/extension
# send: *:80 GET h/cors
# send: *:80 GET h/redirect
# send: *:80 GET h/rewrite
# send: *:80 GET h/unattached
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
metadata: {name: catch-all}
spec:
  parentRefs: [{name: edge}]
  rules:
  - backendRefs: [{name: web, port: 80}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: partial}
spec:
  parentRefs: [{name: edge}]
  rules:
  - matches: [{path: {value: /fine}}]
    backendRefs: [{name: web, port: 80}]
  - name: retried
    matches: [{path: {value: /retry}}]
    retry: {attempts: 101}
    backendRefs: [{name: web, port: 81}]
  - matches: [{path: {value: /sticky}}]
    sessionPersistence: {sessionName: "a;b"}
  - matches: [{path: {value: /framing}}]
    filters:
    - type: RequestHeaderModifier
      requestHeaderModifier: {set: [{name: Content-Length, value: "0"}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: regex}
spec:
  parentRefs: [{name: edge}]
  rules:
  - matches:
    - {path: {value: /regex}, queryParams: [{type: RegularExpression, name: q, value: "(\n"}]}
    - {path: {value: /regex-sibling}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: auth}
spec:
  parentRefs: [{name: edge}]
  rules:
  - matches: [{path: {value: /auth}}]
    filters:
    - type: ExternalAuth
      externalAuth: {protocol: HTTP, http: {allowedHeaders: [a b]}, backendRef: {name: web, port: 80}}
    backendRefs: [{name: web, port: 80}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: extension}
spec:
  parentRefs: [{name: edge}]
  rules:
  - matches: [{path: {value: /extension}}]
    filters:
    - type: ExtensionRef
      extensionRef: {group: example.com, kind: Guard, name: admins}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: incompatible}
spec:
  parentRefs: [{name: edge}]
  rules:
  - matches: [{path: {value: /redirect}}]
    filters:
    - type: URLRewrite
      urlRewrite: {hostname: internal}
    backendRefs:
    - name: web
      port: 80
      filters:
      - type: RequestRedirect
        requestRedirect: {}
  - matches: [{path: {value: /rewrite}}]
    filters:
    - type: URLRewrite
      urlRewrite: {path: {type: ReplacePrefixMatch, replacePrefixMatch: /new/}}
    backendRefs:
    - name: web
      port: 80
      filters:
      - type: URLRewrite
        urlRewrite: {path: {type: ReplaceFullPath, replaceFullPath: /new}}
  - matches: [{path: {value: /cors}}]
    filters: [{type: CORS, cors: {}}]
    backendRefs: [{name: web, port: 80, filters: [{type: CORS, cors: {}}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: unattached}
spec:
  parentRefs: [{name: edge, port: 1}]
  rules:
  - matches: [{path: {value: /unattached}}]
    retry: {attempts: 101}
