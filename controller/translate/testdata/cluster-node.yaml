# A node takes only ports that the operator allows and no pod of its own has as a
# hostPort. Of two Gateways the older wins, even before it is placed.
# options: {NodeName: here, Plan: {Mode: node, NodePorts: [{First: 80, Last: 89}]}}
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: a}
spec:
  listeners:
  - {name: http, port: 80, protocol: HTTP}
  - {name: host-port-here, port: 81, protocol: HTTP}
  - {name: host-port-there, port: 82, protocol: HTTP}
  - {name: unplaced, port: 83, protocol: HTTP}
  - {name: kubelet, port: 10250, protocol: TCP}
---
kind: Placement
spec: {gateway: {namespace: default, name: a}, ports: [
  {port: 80, protocol: TCP}, {port: 81, protocol: TCP, exceptNodes: [here]}, {port: 82, protocol: TCP, exceptNodes: [there]},
  {port: 10250, protocol: TCP}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: b}
spec:
  listeners: [{name: http, port: 83, protocol: HTTP}]
---
kind: Placement
spec: {gateway: {namespace: default, name: b}, ports: [{port: 83, protocol: TCP}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: c}
spec:
  addresses: [{value: 192.0.2.1}]
  listeners: [{name: http, port: 84, protocol: HTTP}]
---
kind: Placement
spec: {gateway: {namespace: default, name: c}, ports: [{port: 84, protocol: TCP}]}
