# TLSRoutes go by server name. Otherwise the oldest route takes everything,
# though all are accepted. appProtocol has no meaning here.
# options: {backends: {web: ["127.0.0.1:9000"]}}
# send: *:443 - a.pass.test
# send: *:443 - b.pass.test
# send: *:443 - end.test
# send: *:443 - other.test
# send: *:53 - any
# send: *:53/udp - any
# send: *:54/udp - any
# send: *:55 - any
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: sluice
  listeners:
  - {name: pass, port: 443, protocol: TLS, hostname: "*.pass.test", tls: {mode: Passthrough}}
  - {name: end, port: 443, protocol: TLS, hostname: end.test, tls: {mode: Terminate, certificateRefs: [{name: site}]}}
  - {name: tcp, port: 53, protocol: TCP}
  - {name: udp, port: 53, protocol: UDP}
  - {name: more, port: 54, protocol: UDP}
  - {name: idle, port: 55, protocol: TCP, allowedRoutes: {kinds: [{kind: UDPRoute}]}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: TLSRoute
metadata: {name: broad, creationTimestamp: "2020-01-01T00:00:00Z"}
spec:
  parentRefs: [{name: edge}]
  hostnames: ["*.test"]
  rules: [{backendRefs: [{name: web, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: TLSRoute
metadata: {name: exact, creationTimestamp: "2022-01-01T00:00:00Z"}
spec:
  parentRefs: [{name: edge}]
  hostnames: [a.pass.test]
  rules: [{backendRefs: [{name: dns, port: 53}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: TLSRoute
metadata: {name: elsewhere}
spec:
  parentRefs: [{name: edge}]
  hostnames: [other.test]
  rules: [{backendRefs: [{name: web, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: TCPRoute
metadata: {name: a-newer, creationTimestamp: "2022-01-01T00:00:00Z"}
spec:
  parentRefs: [{name: edge}]
  rules: [{backendRefs: [{name: web, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: TCPRoute
metadata: {name: b-older, creationTimestamp: "2020-01-01T00:00:00Z"}
spec:
  parentRefs: [{name: edge}]
  rules: [{backendRefs: [{name: dns, port: 53, weight: 3}, {name: absent, port: 1}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: TCPRoute
metadata: {name: on-udp}
spec:
  parentRefs: [{name: edge, sectionName: udp}]
  rules: [{backendRefs: [{name: web, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: UDPRoute
metadata: {name: dns}
spec:
  parentRefs: [{name: edge, port: 53}]
  rules: [{backendRefs: [{name: dns, port: 53}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: UDPRoute
metadata: {name: more}
spec:
  parentRefs: [{name: edge, port: 54}]
  rules: [{backendRefs: [{name: web, port: 80}, {name: dns, port: 853}, {name: dns, namespace: other, port: 53}]}]
---
apiVersion: v1
kind: Secret
metadata: {name: site}
data: {tls.crt: CERT(site), tls.key: KEY(site)}
---
apiVersion: v1
kind: Service
metadata: {name: dns}
spec:
  ports: [{name: tcp, port: 53, appProtocol: dns}, {name: udp, port: 53, protocol: UDP}, {name: dot, port: 853}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: dns, labels: {kubernetes.io/service-name: dns}}
addressType: IPv4
ports: [{name: tcp, port: 1053}, {name: udp, port: 2053, protocol: UDP}]
endpoints: [{addresses: [10.0.0.1]}]
