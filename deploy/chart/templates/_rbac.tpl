{{/*
A component's ServiceAccount, and the bindings to it of the ClusterRole and the
Role that share its name. Takes what sluice.metadata does.
*/}}
{{- define "sluice.account" -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "sluice.metadata" . | nindent 2 }}
{{- range $kind := list "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- include "sluice.metadata" (merge (dict "clusterWide" (eq $kind "ClusterRole")) $) | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: sluice-{{ $.component }}}
subjects:
  - {kind: ServiceAccount, name: sluice-{{ $.component }}, namespace: {{ quote $.root.Release.Namespace }}}
{{- end }}
{{- end }}

{{/* These two begin a component's roles, up to their rules. */}}
{{- define "sluice.clusterRole" -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "sluice.metadata" (merge (dict "clusterWide" true) .) | nindent 2 }}
{{- end }}

{{- define "sluice.role" -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "sluice.metadata" . | nindent 2 }}
{{- end }}

{{/* The Gateway API resources that Sluice reads. All but referencegrants have a status. */}}
{{- define "sluice.gatewayResources" -}}
gatewayclasses gateways listenersets httproutes grpcroutes tlsroutes tcproutes udproutes backendtlspolicies referencegrants
{{- end }}
