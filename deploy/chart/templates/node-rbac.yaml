{{- $node := dict "root" . "component" "node" -}}
{{ include "sluice.account" $node }}
---
{{ include "sluice.clusterRole" $node }}
rules:
  - apiGroups: [""]
    resources: [namespaces, services, configmaps]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch]
  - apiGroups: [gateway.networking.k8s.io]
    resources:
      {{- include "sluice.gatewayResources" . | splitList " " | toYaml | nindent 6 }}
    verbs: [list, watch]
  - apiGroups: [sluice.dev]
    resources: [edgepolicies]
    verbs: [list, watch]
---
{{ include "sluice.role" $node }}
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [list, watch]
  - apiGroups: [sluice.dev]
    resources: [placements]
    verbs: [list, watch]
  - apiGroups: [sluice.dev]
    resources: [nodereports]
    verbs: [get, create, update]
  {{- if eq .Values.addresses.mode "Pool" }}
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list, watch, create, update, delete]
  {{- end }}
