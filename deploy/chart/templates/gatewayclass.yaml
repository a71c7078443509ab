{{- if .Values.gatewayClass.create -}}
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata:
  name: sluice
  labels:
    app.kubernetes.io/name: sluice
spec:
  controllerName: sluice.dev/gateway-controller
{{- end }}
