# DNS over both TCP and UDP, on one port number.
#
#   sluice serve -f deploy/examples/tcp-udp --backend dns=127.0.0.1:53
#   dig -p 5300 @127.0.0.1 example.com
#   dig -p 5300 @127.0.0.1 example.com +tcp
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: dns
spec:
  gatewayClassName: sluice
  addresses:
    - value: 127.0.0.1
  listeners:
    - name: tcp
      protocol: TCP
      port: 5300
    - name: udp
      protocol: UDP
      port: 5300
---
apiVersion: gateway.networking.k8s.io/v1
kind: TCPRoute
metadata:
  name: dns
spec:
  parentRefs:
    - name: dns
      sectionName: tcp
  rules:
    - backendRefs:
        - name: dns
          port: 53
---
apiVersion: gateway.networking.k8s.io/v1
kind: UDPRoute
metadata:
  name: dns
spec:
  parentRefs:
    - name: dns
      sectionName: udp
  rules:
    - backendRefs:
        - name: dns
          port: 53
