# Which ListenerSets attach, whose grants count, and whose namespace is Same.
# send: *:443 GET team.test/
# send: *:443 GET denied.test/
# send: *:80 GET outside.test/
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: sluice
  allowedListeners: {namespaces: {from: Selector, selector: {matchLabels: {edge: "yes"}}}}
  listeners:
  - {name: http, port: 80, protocol: HTTP, hostname: own.test}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: private}
spec:
  gatewayClassName: sluice
  listeners:
  - {name: http, port: 81, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: refused}
spec:
  gatewayClassName: sluice
  allowedListeners: {namespaces: {from: All}}
  listeners: [{name: custom, port: 82, protocol: example.com/custom}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: nowhere}
spec:
  gatewayClassName: sluice
  allowedListeners: {namespaces: {from: All}}
  addresses: [{value: 224.0.0.1}]
  listeners:
  - {name: http, port: 83, protocol: HTTP}
---
apiVersion: v1
kind: Namespace
metadata: {name: team, labels: {edge: "yes"}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: site, namespace: team}
spec:
  parentRef: {name: edge, namespace: default}
  listeners:
  - {name: https, port: 443, protocol: HTTPS, hostname: team.test, tls: {certificateRefs: [{name: site}, {name: site, namespace: open}]}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: denied, namespace: team}
spec:
  parentRef: {name: edge, namespace: default}
  listeners:
  - {name: https, port: 443, protocol: HTTPS, hostname: denied.test, tls: {certificateRefs: [{name: site, namespace: closed}]}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: outside}
spec:
  parentRef: {name: edge}
  listeners:
  - {name: http, port: 80, protocol: HTTP, hostname: outside.test}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: unwanted}
spec:
  parentRef: {name: private}
  listeners:
  - {name: http, port: 90, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: on-refused}
spec:
  parentRef: {name: refused}
  listeners:
  - {name: http, port: 91, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: on-nowhere}
spec:
  parentRef: {name: nowhere}
  listeners:
  - {name: http, port: 92, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: stray}
spec:
  parentRef: {name: absent}
  listeners:
  - {name: http, port: 80, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: nested}
spec:
  parentRef: {kind: ListenerSet, name: edge}
  listeners:
  - {name: http, port: 80, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: app, namespace: team}
spec:
  parentRefs:
  - {kind: ListenerSet, name: site}
  - {kind: ListenerSet, name: denied}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: app}
spec:
  parentRefs:
  - {kind: ListenerSet, name: site, namespace: team}
  - {kind: ListenerSet, name: outside}
  - {kind: ListenerSet, name: stray}
---
apiVersion: v1
kind: Secret
metadata: {name: site, namespace: team}
data: {tls.crt: CERT(team), tls.key: KEY(team)}
---
apiVersion: v1
kind: Secret
metadata: {name: site, namespace: open}
data: {tls.crt: CERT(open), tls.key: KEY(open)}
---
apiVersion: v1
kind: Secret
metadata: {name: site, namespace: closed}
data: {tls.crt: CERT(closed), tls.key: KEY(closed)}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ReferenceGrant
metadata: {name: sets, namespace: open}
spec:
  from: [{group: gateway.networking.k8s.io, kind: ListenerSet, namespace: team}]
  to: [{group: "", kind: Secret}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: ReferenceGrant
metadata: {name: gateways, namespace: closed}
spec:
  from: [{group: gateway.networking.k8s.io, kind: Gateway, namespace: default}]
  to: [{group: "", kind: Secret}]
