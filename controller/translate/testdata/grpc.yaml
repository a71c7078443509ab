# The service counts before the method, and both before headers and order.
# options: {backends: {web: ["127.0.0.1:9000"]}}
# send: *:80 POST h/shop.Cart/Add
# send: *:80 POST h/shop.Cart/Add v:2
# send: *:80 POST h/shop.Cart/CheckTheWholeBasketOnceMore
# send: *:80 POST h/shop.Cart/List
# send: *:80 POST h/shop.Cart/Drop v:2
# send: *:80 POST h/shop.Carts/Drop
# send: *:80 POST h/shopXCart/Drop
# send: *:80 POST h/a.B/CheckTheWholeBasketOnceMore v:2
# send: *:80 POST h/a.B/List v:2
# send: *:80 POST plain/shop.Cart/Drop v:2
# send: *:80 POST plain/a.B/Drop v:2
# send: *:80 POST plain/a.B/Bad
# send: *:80 POST plain/abc/Drop v:2
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: sluice
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata: {name: ranks}
spec:
  parentRefs: [{name: edge}]
  hostnames: [h]
  rules:
  - {name: any}
  - {name: header, matches: [{headers: [{name: v, value: "2"}]}]}
  - {name: method, matches: [{method: {method: CheckTheWholeBasketOnceMore}}]}
  - {name: service, matches: [{method: {service: .shop.Cart}}]}
  - {name: regex, matches: [{method: {type: RegularExpression, service: '^shop\.Cart$', method: Li.*|Add}}]}
  - {name: both, matches: [{method: {service: shop.Cart, method: Add}}]}
  - name: all
    matches: [{method: {service: shop.Cart, method: Add}, headers: [{type: RegularExpression, name: v, value: "[0-9]"}]}]
    filters:
    - {type: RequestHeaderModifier, requestHeaderModifier: {set: [{name: a, value: b}]}}
    - {type: RequestMirror, requestMirror: {backendRef: {name: web, port: 81}}}
    sessionPersistence: {type: Header, sessionName: pod}
    backendRefs:
    - {name: web, port: 80, filters: [{type: ResponseHeaderModifier, responseHeaderModifier: {remove: [c]}}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata: {name: plain}
spec:
  parentRefs: [{name: edge}]
  hostnames: [plain]
  rules:
  - {name: header, matches: [{headers: [{name: v, value: "2"}]}]}
  - {name: service, matches: [{method: {service: shop.Cart}}]}
  - {name: escape, matches: [{method: {type: RegularExpression, service: "a)|(.*"}}]}
  - {name: letters, matches: [{method: {type: RegularExpression, service: '\pL\pL\pL'}}]}
  - name: guarded
    matches: [{method: {service: a.B, method: Bad}}]
    filters: [{type: ExtensionRef, extensionRef: {group: example.com, kind: Guard, name: admins}}]
