# A reference that does not resolve keeps its weight, and fails only its share.
# send: *:80 GET h/split
# send: *:80 GET h/none
# send: *:80 GET h/missing
# send: *:80 GET h/kind
# send: *:80 GET h/external
# send: *:80 GET h/protocols
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: sluice
  listeners:
  - {name: http, port: 80, protocol: HTTP}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{name: udp, port: 80, protocol: UDP}, {name: tcp, port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: unused}
spec: {ports: [{port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: external}
spec: {type: ExternalName, externalName: example.com, ports: [{port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: protocols}
spec:
  ports:
  - {name: ws, port: 1, appProtocol: kubernetes.io/ws}
  - {name: http, port: 2, appProtocol: HTTP}
  - {name: redis, port: 3, appProtocol: redis}
  - {name: udp, port: 4, protocol: UDP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: valid}
spec:
  parentRefs: [{name: edge}]
  rules:
  - matches: [{path: {value: /split}}]
    backendRefs: [{name: web, port: 80, weight: 90}, {name: web, port: 80, weight: 0}]
  - matches: [{path: {value: /none}}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: missing}
spec:
  parentRefs: [{name: edge}]
  rules:
  - name: read
    matches: [{path: {value: /missing}}]
    backendRefs: [{name: web, port: 80}, {name: absent, port: 80}, {name: web, port: 81}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: kind}
spec:
  parentRefs: [{name: edge}]
  rules:
  - matches: [{path: {value: /kind}}]
    backendRefs: [{group: example.com, kind: Bucket, name: web}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: external}
spec:
  parentRefs: [{name: edge}]
  rules:
  - matches: [{path: {value: /external}}]
    backendRefs: [{name: external, port: 80}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: protocols}
spec:
  parentRefs: [{name: edge}]
  rules:
  - matches: [{path: {value: /protocols}}]
    backendRefs:
    - {name: protocols, port: 1}
    - {name: protocols, port: 2}
    - {name: protocols, port: 3}
    - {name: protocols, port: 4}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: unattached}
spec:
  parentRefs: [{name: edge, port: 1}]
  rules:
  - backendRefs: [{name: unused, port: 80}]
