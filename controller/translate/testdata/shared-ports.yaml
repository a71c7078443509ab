# Which listeners can share a port, and which are warned of an overlap.
# send: *:443 GET a.one.test/
# send: *:443 GET b.one.test/
# send: *:443 GET same.test/
# send: *:53 GET h/
# send: *:53/udp GET h/
# send: *:80 GET h/
# send: *:81 GET h/
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: sluice
  listeners:
  - {name: exact, port: 443, protocol: HTTPS, hostname: a.one.test, tls: {certificateRefs: [{name: site}]}}
  - {name: wildcard, port: 443, protocol: TLS, hostname: "*.one.test", tls: {mode: Passthrough}}
  - {name: apart, port: 443, protocol: TLS, hostname: one.test, tls: {mode: Passthrough}}
  - {name: same-https, port: 443, protocol: HTTPS, hostname: same.test, tls: {certificateRefs: [{name: site}]}}
  - {name: same-tls, port: 443, protocol: TLS, hostname: same.test, tls: {mode: Passthrough}}
  - {name: broad, port: 444, protocol: HTTPS, hostname: a.two.test, tls: {certificateRefs: [{name: broad}]}}
  - {name: narrow, port: 444, protocol: HTTPS, hostname: b.two.test, tls: {certificateRefs: [{name: narrow}]}}
  - {name: dns-tcp, port: 53, protocol: TCP}
  - {name: dns-udp, port: 53, protocol: UDP}
  - {name: http, port: 80, protocol: HTTP}
  - {name: tcp, port: 80, protocol: TCP}
  - {name: clear, port: 81, protocol: HTTP, hostname: a.test}
  - {name: secure, port: 81, protocol: TLS, hostname: b.test, tls: {mode: Passthrough}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: late}
spec:
  gatewayClassName: sluice
  listeners: [{name: udp, port: 443, protocol: UDP}, {name: dns, port: 53, protocol: UDP}]
---
apiVersion: v1
kind: Secret
metadata: {name: site}
data: {tls.crt: CERT(site), tls.key: KEY(site)}
---
apiVersion: v1
kind: Secret
metadata: {name: broad}
data: {tls.crt: CERT(*.two.test), tls.key: KEY(*.two.test)}
---
apiVersion: v1
kind: Secret
metadata: {name: narrow}
data: {tls.crt: CERT(b.two.test), tls.key: KEY(b.two.test)}
