# What else a node serves: UDP on every address, and a hostPort.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: udp-daemon}
spec:
  selector: {matchLabels: {app: udp-daemon}}
  template:
    metadata: {labels: {app: udp-daemon}}
    spec:
      hostNetwork: true
      containers:
        - name: echo
          image: registry.k8s.io/gateway-api/echo-basic:v1.5.1
          env: [{name: UDP_ECHO_SERVER, value: "1"}, {name: UDP_PORT, value: "7000"}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: host-port}
spec:
  selector: {matchLabels: {app: host-port}}
  template:
    metadata: {labels: {app: host-port}}
    spec:
      containers:
        - name: echo
          image: registry.k8s.io/gateway-api/echo-basic:v1.5.1
          env: [{name: POD_NAME, value: host-port}]
          ports: [{containerPort: 3000, hostPort: 8080}]
