# A Gateway is served on the addresses of its Placement, if they are in the pools.
# options: {Plan: {Mode: pool, Pools: [192.0.2.0/28, "2001:db8::/64"], StaticPools: [192.0.2.16/28]}}
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: both-families}
spec:
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
kind: Placement
spec: {gateway: {namespace: default, name: both-families}, addresses: [192.0.2.1, "2001:db8::1"]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: partly-outside}
spec:
  addresses: [{value: 192.0.2.17}, {value: 198.51.100.1}]
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
kind: Placement
spec: {gateway: {namespace: default, name: partly-outside}, addresses: [192.0.2.17]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: outside}
spec:
  addresses: [{value: 198.51.100.1}]
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
kind: Placement
spec: {gateway: {namespace: default, name: outside}, addresses: [198.51.100.1]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: unplaced}
spec:
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
kind: Placement
metadata: {name: misnamed}
spec: {gateway: {namespace: default, name: unplaced}, addresses: [192.0.2.2]}
