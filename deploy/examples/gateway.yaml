apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: demo
spec:
  gatewayClassName: sluice
  # Without addresses, a Gateway listens on all of the host's.
  addresses:
    - value: 127.0.0.1
  listeners:
    - name: http
      protocol: HTTP
      port: 8080
