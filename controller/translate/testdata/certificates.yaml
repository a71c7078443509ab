# A listener with a bad certificate keeps its hostname and refuses handshakes.
# The others go on, and so does a Gateway that has no other.
# send: *:443 GET good.test/
# send: *:443 GET granted.test/
# send: *:443 GET missing.test/
# send: *:443 GET partly.test/
# send: *:443 GET denied.test/
# send: *:443 GET kind.test/
# send: *:443 GET empty.test/
# send: *:443 GET garbled.test/
# send: *:443 GET mismatched.test/
# send: *:444 GET h/
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: sluice
  tls: {backend: {clientCertificateRef: {name: client}}}
  listeners:
  - {name: good, port: 443, protocol: HTTPS, hostname: good.test, tls: {certificateRefs: [{name: one}, {name: two}]}}
  - {name: granted, port: 443, protocol: HTTPS, hostname: granted.test, tls: {certificateRefs: [{name: site, namespace: open}]}}
  - {name: missing, port: 443, protocol: HTTPS, hostname: missing.test, tls: {certificateRefs: [{name: absent}]}}
  - {name: partly, port: 443, protocol: HTTPS, hostname: partly.test, tls: {certificateRefs: [{name: client}, {name: absent}]}}
  - {name: denied, port: 443, protocol: HTTPS, hostname: denied.test, tls: {certificateRefs: [{name: site, namespace: closed}]}}
  - {name: kind, port: 443, protocol: HTTPS, hostname: kind.test, tls: {certificateRefs: [{kind: ConfigMap, name: one}]}}
  - {name: empty, port: 443, protocol: HTTPS, hostname: empty.test, tls: {certificateRefs: [{name: empty}]}}
  - {name: garbled, port: 443, protocol: HTTPS, hostname: garbled.test, tls: {certificateRefs: [{name: garbled}]}}
  - {name: mismatched, port: 443, protocol: HTTPS, hostname: mismatched.test, tls: {certificateRefs: [{name: mismatched}]}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: waiting}
spec:
  gatewayClassName: sluice
  tls: {backend: {clientCertificateRef: {name: empty}}}
  listeners:
  - {name: https, port: 444, protocol: HTTPS, tls: {certificateRefs: [{name: absent}]}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: denied}
spec:
  gatewayClassName: sluice
  tls: {backend: {clientCertificateRef: {name: site, namespace: closed}}}
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: app}
spec:
  parentRefs: [{name: edge}]
---
apiVersion: v1
kind: Secret
metadata: {name: one}
data: {tls.crt: CERT(one), tls.key: KEY(one)}
---
apiVersion: v1
kind: Secret
metadata: {name: two}
data: {tls.crt: CERT(two), tls.key: KEY(two)}
---
apiVersion: v1
kind: Secret
metadata: {name: client}
data: {tls.crt: CERT(client), tls.key: KEY(client)}
---
apiVersion: v1
kind: Secret
metadata: {name: site, namespace: open}
data: {tls.crt: CERT(open), tls.key: KEY(open)}
---
apiVersion: v1
kind: Secret
metadata: {name: site, namespace: closed}
data: {tls.crt: CERT(closed), tls.key: KEY(closed)}
---
apiVersion: v1
kind: Secret
metadata: {name: empty}
---
apiVersion: v1
kind: Secret
metadata: {name: garbled}
data: {tls.crt: KEY(one), tls.key: KEY(one)}
---
apiVersion: v1
kind: Secret
metadata: {name: mismatched}
data: {tls.crt: CERT(one), tls.key: KEY(two)}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ReferenceGrant
metadata: {name: secrets, namespace: open}
spec:
  from: [{group: gateway.networking.k8s.io, kind: Gateway, namespace: default}]
  to: [{group: "", kind: Secret}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: ReferenceGrant
metadata: {name: sets-only, namespace: closed}
spec:
  from: [{group: gateway.networking.k8s.io, kind: ListenerSet, namespace: default}]
  to: [{group: "", kind: Secret}]
