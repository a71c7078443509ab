# As a user might have them: with an address and endpoints that the testbed lacks.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge, namespace: shop}
spec:
  gatewayClassName: sluice
  addresses: [{value: 192.0.2.1}]
  listeners: [{name: http, port: 8080, protocol: HTTP}]
---
apiVersion: v1
kind: List
items:
  - apiVersion: gateway.networking.k8s.io/v1
    kind: HTTPRoute
    metadata: {name: cart, namespace: shop}
    spec:
      parentRefs: [{name: edge}]
      hostnames: [own.example.com]
      rules:
        - matches: [{path: {value: /cart}, headers: [{name: X-Canary, value: "true"}]}]
          filters: [{type: RequestMirror, requestMirror: {backendRef: {name: audit, port: 80}}}]
          backendRefs: [{name: cart, port: 3000}]
  - apiVersion: discovery.k8s.io/v1
    kind: EndpointSlice
    metadata: {name: cart, namespace: shop, labels: {kubernetes.io/service-name: cart}}
    addressType: IPv4
    endpoints: [{addresses: [192.0.2.2]}]
---
