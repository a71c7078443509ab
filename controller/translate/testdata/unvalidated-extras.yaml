# Text that is not fit for a header, numbers out of range, and TLS settings
# that contradict each other. All fail closed.
# options: {backends: {web: ["127.0.0.1:9000"]}}
# send: *:443 GET h/
# send: *:444 GET h/
# send: *:53 - any
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: sluice
  tls: {frontend: {default: {}, perPort: [{port: 444, tls: {validation: {caCertificateRefs: []}}}]}}
  listeners:
  - {name: http, port: 80, protocol: HTTP}
  - {name: pass, port: 443, protocol: HTTPS, tls: {mode: Passthrough}}
  - {name: no-ca, port: 444, protocol: HTTPS, tls: {certificateRefs: [{name: site}]}}
  - {name: tcp, port: 53, protocol: TCP, hostname: ignored.test}
  - {name: one, port: 54, protocol: UDP}
  - {name: two, port: 54, protocol: UDP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: app}
spec:
  parentRefs: [{name: edge, port: 80}]
  rules:
  - filters: [{type: CORS, cors: {allowOrigins: ["https://a\r\nb", a.test], allowMethods: ["GET, PUT"], allowHeaders: [""], exposeHeaders: ["a:"], maxAge: -1}}]
  - filters:
    - {type: RequestMirror}
    - {type: RequestMirror, requestMirror: {backendRef: {name: web, port: 80}, percent: 101}}
    - {type: RequestMirror, requestMirror: {backendRef: {name: web, port: 80}, fraction: {numerator: 0, denominator: 0}}}
    - {type: RequestMirror, requestMirror: {backendRef: {name: web, port: 80}, percent: 1, fraction: {numerator: 1}}}
  - retry: {codes: [200], attempts: 0, backoff: soon}
  - sessionPersistence: {type: Header, sessionName: Content-Length}
  - sessionPersistence: {cookieConfig: {lifetimeType: Permanent}}
  - sessionPersistence: {type: Query, cookieConfig: {lifetimeType: Long}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata: {name: calls}
spec:
  parentRefs: [{name: edge, port: 443}]
  rules: [{matches: [{method: {service: a/b}}, {method: {type: Glob, service: a}}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: TCPRoute
metadata: {name: two-rules}
spec:
  parentRefs: [{name: edge}]
  rules: [{backendRefs: [{name: web, port: 1}]}, {backendRefs: [{name: web, port: 2}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: no-roots}
spec:
  targetRefs: [{group: "", kind: Service, name: web}]
  validation: {subjectAltNames: [{type: URI}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: kind}
spec:
  targetRefs: [{group: "", kind: Pod, name: web}]
  validation: {hostname: a, wellKnownCACertificates: System}
---
apiVersion: v1
kind: Secret
metadata: {name: site}
data: {tls.crt: CERT(site), tls.key: KEY(site)}
