{{- /* The rights are hooks too, made before the Job and removed after it. A failed Job stays, for its log. */}}
{{- $rightsHook := dict "helm.sh/hook" "pre-delete" "helm.sh/hook-weight" "-1" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded,hook-failed" }}
{{- $jobHook := dict "helm.sh/hook" "pre-delete" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" }}
{{- $rights := dict "root" . "component" "cleanup" "annotations" $rightsHook }}
{{- $job := dict "root" . "component" "cleanup" "annotations" $jobHook "pod" .Values.controller -}}

{{ include "sluice.account" $rights }}
---
{{ include "sluice.clusterRole" $rights }}
rules:
  - apiGroups: [gateway.networking.k8s.io]
    resources: [gatewayclasses, gateways]
    verbs: [list]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [gateways/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [services]
    verbs: [list, delete]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, delete]
---
{{ include "sluice.role" $rights }}
rules:
  - apiGroups: [apps]
    resources: [deployments]
    resourceNames: [sluice-controller]
    verbs: [delete]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [list, delete]
  - apiGroups: [sluice.dev]
    resources: [nodereports]
    verbs: [list]
  - apiGroups: [sluice.dev]
    resources: [placements]
    verbs: [list, delete]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list, delete]
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "sluice.metadata" $job | nindent 2 }}
spec:
  backoffLimit: 0
  {{- /* Also ends a Job whose pod never starts. */}}
  activeDeadlineSeconds: {{ add .Values.cleanup.timeoutSeconds 120 }}
  template:
    metadata:
      {{- include "sluice.podMetadata" $job | nindent 6 }}
    spec:
      {{- include "sluice.podSpec" $job | nindent 6 }}
      restartPolicy: Never
      containers:
        - name: cleanup
          {{- include "sluice.container" $job | nindent 10 }}
          args:
            - cleanup
            - --namespace={{ .Release.Namespace }}
            - --timeout={{ int .Values.cleanup.timeoutSeconds }}s
