apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: shop
spec:
  parentRefs:
    - name: demo
  rules:
    # Whatever no more specific rule matches.
    - name: default
      filters:
        - type: RequestHeaderModifier
          requestHeaderModifier:
            add:
              - name: X-Gateway
                value: sluice
      backendRefs:
        - name: stable
          port: 80

    # Either match is enough.
    - name: canary
      matches:
        - headers:
            - name: X-Canary
              value: "true"
        - queryParams:
            - name: canary
              value: "true"
      backendRefs:
        - name: canary
          port: 80

    - name: split
      matches:
        - path:
            value: /split
      backendRefs:
        - name: stable
          port: 80
          weight: 90
        - name: canary
          port: 80
          weight: 10

    - name: slow
      matches:
        - path:
            value: /slow
      timeouts:
        request: 1s
      backendRefs:
        - name: stable
          port: 80
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: orders
spec:
  parentRefs:
    - name: demo
  rules:
    - name: read
      matches:
        - method: GET
          path:
            value: /orders
        - method: HEAD
          path:
            value: /orders
      backendRefs:
        - name: reader
          port: 80

    # Every other method, since a match that names one ranks higher.
    - name: write
      matches:
        - path:
            value: /orders
      backendRefs:
        - name: writer
          port: 80
