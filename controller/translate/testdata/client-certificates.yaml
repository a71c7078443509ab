# Validation holds for HTTPS alone, on ListenerSets too. With no valid CA, a
# port is not served, even if it would let in any client.
# send: *:1 GET h/
# send: *:2 GET h/
# send: *:3 GET h/
# send: *:4 GET h/
# send: *:5 GET h/
# send: *:6 GET h/
# send: *:7 GET h/
# send: *:8 GET set.test/
# send: *:8 GET tls.test/
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: sluice
  allowedListeners: {namespaces: {from: Same}}
  tls:
    frontend:
      default: {validation: {caCertificateRefs: [{group: "", kind: ConfigMap, name: staff}]}}
      perPort:
      - {port: 2, tls: {}}
      - {port: 3, tls: {validation: {caCertificateRefs: [{group: "", kind: ConfigMap, name: staff}, {group: "", kind: ConfigMap, name: absent}, {group: "", kind: ConfigMap, name: guests, namespace: open}]}}}
      - {port: 4, tls: {validation: {mode: AllowInsecureFallback, caCertificateRefs: [{group: "", kind: ConfigMap, name: staff}]}}}
      - {port: 5, tls: {validation: {mode: AllowInsecureFallback, caCertificateRefs: [{group: "", kind: ConfigMap, name: empty}]}}}
      - {port: 6, tls: {validation: {caCertificateRefs: [{group: "", kind: Secret, name: site}]}}}
      - {port: 7, tls: {validation: {caCertificateRefs: [{group: "", kind: ConfigMap, name: guests, namespace: closed}]}}}
  listeners:
  - {name: default, port: 1, protocol: HTTPS, tls: {certificateRefs: [{name: site}]}}
  - {name: exempt, port: 2, protocol: HTTPS, tls: {certificateRefs: [{name: site}]}}
  - {name: several, port: 3, protocol: HTTPS, tls: {certificateRefs: [{name: site}]}}
  - {name: optional, port: 4, protocol: HTTPS, tls: {certificateRefs: [{name: site}]}}
  - {name: empty, port: 5, protocol: HTTPS, tls: {certificateRefs: [{name: site}]}}
  - {name: kind, port: 6, protocol: HTTPS, tls: {certificateRefs: [{name: site}]}}
  - {name: denied, port: 7, protocol: HTTPS, tls: {certificateRefs: [{name: site}]}}
  - {name: tls, port: 8, protocol: TLS, hostname: tls.test, tls: {mode: Terminate, certificateRefs: [{name: other}]}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: more}
spec:
  parentRef: {name: edge}
  listeners:
  - {name: https, port: 8, protocol: HTTPS, hostname: set.test, tls: {certificateRefs: [{name: site}]}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: app}
spec:
  parentRefs: [{name: edge}]
---
apiVersion: v1
kind: Secret
metadata: {name: site}
data: {tls.crt: CERT(site), tls.key: KEY(site)}
---
apiVersion: v1
kind: Secret
metadata: {name: other}
data: {tls.crt: CERT(other), tls.key: KEY(other)}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: staff}
data: {ca.crt: CA(staff)}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: guests, namespace: open}
data: {ca.crt: CA(guests)}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: guests, namespace: closed}
data: {ca.crt: CA(guests)}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: empty}
data: {ca.crt: text}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ReferenceGrant
metadata: {name: cas, namespace: open}
spec:
  from: [{group: gateway.networking.k8s.io, kind: Gateway, namespace: default}]
  to: [{group: "", kind: ConfigMap}]
