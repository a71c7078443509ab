# gRPC in cleartext: one method goes to a canary, and every other call to the
# stable server. A GRPCRoute attaches to an HTTPS listener in the same way.
#
#   sluice serve -f deploy/examples/grpc --backend stable=127.0.0.1:50051 --backend canary=127.0.0.1:50052
#   grpcurl -plaintext 127.0.0.1:8080 helloworld.Greeter/SayHello
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: grpc
spec:
  gatewayClassName: sluice
  addresses:
    - value: 127.0.0.1
  listeners:
    - name: http
      protocol: HTTP
      port: 8080
---
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata:
  name: greeter
spec:
  parentRefs:
    - name: grpc
  rules:
    - matches:
        - method:
            service: helloworld.Greeter
            method: SayHello
      backendRefs:
        - name: canary
          port: 50051
    - backendRefs:
        - name: stable
          port: 50051
