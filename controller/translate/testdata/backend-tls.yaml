# A policy for a port wins over one for the Service, and then the oldest, even
# if it is invalid. Nothing falls back to cleartext.
# options: {backends: {web: ["127.0.0.1:9000"]}}
# send: *:80 GET h/valid
# send: *:80 GET h/invalid
# send: *:443 - pass.test
# send: *:443 - end.test
# send: *:90 - any
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: sluice
  listeners:
  - {name: http, port: 80, protocol: HTTP}
  - {name: pass, port: 443, protocol: TLS, hostname: pass.test, tls: {mode: Passthrough}}
  - {name: end, port: 443, protocol: TLS, hostname: end.test, tls: {mode: Terminate, certificateRefs: [{name: site}]}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: raw}
spec:
  gatewayClassName: sluice
  listeners: [{name: tcp, port: 90, protocol: TCP}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: inner}
spec:
  gatewayClassName: sluice
  listeners: [{name: http, port: 91, protocol: HTTP}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: valid}
spec:
  parentRefs: [{name: edge}, {name: inner}]
  rules:
  - matches: [{path: {value: /valid}}]
    backendRefs: [{name: api, port: 1}, {name: api, port: 2}, {name: web, port: 443}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: invalid}
spec:
  parentRefs: [{name: edge}]
  rules:
  - matches: [{path: {value: /invalid}}]
    filters: [{type: RequestMirror, requestMirror: {backendRef: {name: broken, port: 443}}}]
    backendRefs: [{name: broken, port: 443}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: TLSRoute
metadata: {name: pass}
spec:
  parentRefs: [{name: edge}]
  hostnames: [pass.test]
  rules: [{backendRefs: [{name: broken, port: 443}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: TLSRoute
metadata: {name: end}
spec:
  parentRefs: [{name: edge}]
  hostnames: [end.test]
  rules: [{backendRefs: [{name: broken, port: 443}, {name: api, port: 1}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: TCPRoute
metadata: {name: raw}
spec:
  parentRefs: [{name: raw}]
  rules: [{backendRefs: [{name: broken, port: 443}]}]
---
apiVersion: v1
kind: Service
metadata: {name: api}
spec:
  ports: [{name: one, port: 1, appProtocol: HTTPS}, {name: two, port: 2}]
---
apiVersion: v1
kind: Service
metadata: {name: broken}
spec:
  ports: [{port: 443}]
---
apiVersion: v1
kind: Secret
metadata: {name: site}
data: {tls.crt: CERT(site), tls.key: KEY(site)}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: inside}
data: {ca.crt: CA(inside)}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: next}
data: {ca.crt: CA(next)}
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: whole, creationTimestamp: "2020-01-01T00:00:00Z"}
spec:
  targetRefs: [{group: "", kind: Service, name: api}]
  validation: {hostname: api.test, wellKnownCACertificates: System}
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: port, creationTimestamp: "2021-01-01T00:00:00Z"}
spec:
  targetRefs: [{group: "", kind: Service, name: api, sectionName: two}]
  validation: {hostname: two.test, caCertificateRefs: [{group: "", kind: ConfigMap, name: inside}, {group: "", kind: ConfigMap, name: absent}, {group: "", kind: ConfigMap, name: next}], subjectAltNames: [{type: Hostname, hostname: san.test}, {type: URI, uri: "spiffe://test/api"}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: late, creationTimestamp: "2022-01-01T00:00:00Z"}
spec:
  targetRefs: [{group: "", kind: Service, name: api, sectionName: two}]
  validation: {hostname: late.test, caCertificateRefs: [{group: "", kind: ConfigMap, name: inside}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: misspelt}
spec:
  targetRefs: [{group: "", kind: Service, name: api, sectionName: three}]
  validation: {hostname: api.test, caCertificateRefs: [{group: "", kind: ConfigMap, name: inside}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: broken, creationTimestamp: "2020-01-01T00:00:00Z"}
spec:
  targetRefs: [{group: "", kind: Service, name: broken}]
  validation: {hostname: api.test, caCertificateRefs: [{group: "", kind: Secret, name: site}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: mended, creationTimestamp: "2021-01-01T00:00:00Z"}
spec:
  targetRefs: [{group: "", kind: Service, name: broken}]
  validation: {hostname: api.test, caCertificateRefs: [{group: "", kind: ConfigMap, name: inside}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: option}
spec:
  targetRefs: [{group: "", kind: Service, name: web, sectionName: https}]
  validation: {hostname: web.test, caCertificateRefs: [{group: "", kind: ConfigMap, name: inside}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: unused}
spec:
  targetRefs: [{group: "", kind: Service, name: nowhere}]
  validation: {hostname: api.test, wellKnownCACertificates: example.com/mine}
