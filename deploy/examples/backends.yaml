# Where each backend runs. In a cluster, a Service's selector makes its
# EndpointSlices. `--backend stable=HOST:PORT` overrides what is written here.
---
apiVersion: v1
kind: Service
metadata:
  name: stable
spec:
  ports:
    - port: 80
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: stable
  labels:
    kubernetes.io/service-name: stable
addressType: IPv4
ports:
  - port: 9001
endpoints:
  - addresses: [127.0.0.1]
---
apiVersion: v1
kind: Service
metadata:
  name: canary
spec:
  ports:
    - port: 80
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: canary
  labels:
    kubernetes.io/service-name: canary
addressType: IPv4
ports:
  - port: 9002
endpoints:
  - addresses: [127.0.0.1]
---
apiVersion: v1
kind: Service
metadata:
  name: reader
spec:
  ports:
    - port: 80
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: reader
  labels:
    kubernetes.io/service-name: reader
addressType: IPv4
ports:
  - port: 9003
endpoints:
  - addresses: [127.0.0.1]
---
apiVersion: v1
kind: Service
metadata:
  name: writer
spec:
  ports:
    - port: 80
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: writer
  labels:
    kubernetes.io/service-name: writer
addressType: IPv4
ports:
  - port: 9004
endpoints:
  - addresses: [127.0.0.1]
