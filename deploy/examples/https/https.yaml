# HTTPS, as HTTP/2 or HTTP/1.1, with plain HTTP redirected to it. Make a
# certificate and its Secret, outside the checkout; this kubectl needs no cluster:
#
#   keys=$(mktemp -d)
#   openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 30 \
#     -subj /CN=localhost -addext subjectAltName=DNS:localhost -keyout $keys/tls.key -out $keys/tls.crt
#   kubectl create secret tls web --cert $keys/tls.crt --key $keys/tls.key --dry-run=client -o yaml >$keys/secret.yaml
#
#   sluice serve -f deploy/examples/https -f $keys/secret.yaml --backend web=127.0.0.1:3000
#   curl --cacert $keys/tls.crt -L http://localhost:8080/
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: https
spec:
  gatewayClassName: sluice
  addresses:
    - value: 127.0.0.1
  listeners:
    - name: https
      protocol: HTTPS
      port: 8443
      hostname: localhost
      tls:
        certificateRefs:
          - name: web
    - name: http
      protocol: HTTP
      port: 8080
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: web
spec:
  parentRefs:
    - name: https
      sectionName: https
  rules:
    - backendRefs:
        - name: web
          port: 80
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: to-https
spec:
  parentRefs:
    - name: https
      sectionName: http
  rules:
    - filters:
        - type: RequestRedirect
          requestRedirect:
            scheme: https
            port: 8443
