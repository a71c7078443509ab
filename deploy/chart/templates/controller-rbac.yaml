{{- $controller := dict "root" . "component" "controller" -}}
{{- $gatewayResources := include "sluice.gatewayResources" . | splitList " " -}}
{{ include "sluice.account" $controller }}
---
{{ include "sluice.clusterRole" $controller }}
rules:
  - apiGroups: [""]
    resources: [namespaces, configmaps, secrets, nodes]
    verbs: [list, watch]
  {{- if eq .Values.addresses.mode "Node" }}
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  {{- end }}
  - apiGroups: [""]
    resources: [services]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
  - apiGroups: [gateway.networking.k8s.io]
    resources:
      {{- toYaml $gatewayResources | nindent 6 }}
    verbs: [list, watch]
  - apiGroups: [gateway.networking.k8s.io]
    resources:
      {{- range without $gatewayResources "referencegrants" }}
      - {{ . }}/status
      {{- end }}
    verbs: [patch]
  - apiGroups: [sluice.dev]
    resources: [edgepolicies]
    verbs: [list, watch]
  - apiGroups: [sluice.dev]
    resources: [edgepolicies/status]
    verbs: [patch]
---
{{ include "sluice.role" $controller }}
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, create, patch, delete]
  - apiGroups: [sluice.dev]
    resources: [placements]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [sluice.dev]
    resources: [nodereports]
    verbs: [list, watch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [sluice-controller]
    verbs: [get, update]
