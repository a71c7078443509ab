# An echo backend on each node.
apiVersion: v1
kind: Pod
metadata: {name: blue, labels: {app: blue}}
spec:
  nodeName: node1
  containers:
    - name: echo
      image: registry.k8s.io/gateway-api/echo-basic:v1.5.1
      env: [{name: POD_NAME, value: blue}]
---
apiVersion: v1
kind: Pod
metadata: {name: green, labels: {app: green}}
spec:
  nodeName: node2
  containers:
    - name: echo
      image: registry.k8s.io/gateway-api/echo-basic:v1.5.1
      env: [{name: POD_NAME, value: green}]
---
apiVersion: v1
kind: Service
metadata: {name: blue}
spec:
  selector: {app: blue}
  ports: [{name: http, port: 80, targetPort: 3000}]
---
apiVersion: v1
kind: Service
metadata: {name: green}
spec:
  selector: {app: green}
  ports: [{name: http, port: 80, targetPort: 3000}]
