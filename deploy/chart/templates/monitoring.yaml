{{- /* Takes root, component, and the values of an optional object. */}}
{{- define "sluice.monitoringMetadata" -}}
name: sluice-{{ .component }}
namespace: {{ quote .root.Release.Namespace }}
labels:
  {{- merge (include "sluice.labels" .component | fromYaml) (.values.labels | default dict) | toYaml | nindent 2 }}
{{- end }}

{{- $monitoring := .Values.monitoring | default dict }}

{{- with $monitoring.podMonitor }}
{{- $monitor := . }}
{{- range $component := .enabled | default false | ternary (list "node" "controller") list }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- include "sluice.monitoringMetadata" (dict "root" $ "component" $component "values" $monitor) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "sluice.labels" $component | nindent 6 }}
  podMetricsEndpoints:
    - path: /metrics
      {{- with $monitor.interval }}
      interval: {{ . }}
      {{- end }}
      {{- $onHost := and (eq $component "node") (ne $.Values.addresses.mode "Service") }}
      {{- if not $onHost }}
      port: admin
      {{- end }}
      relabelings:
        - {action: replace, targetLabel: job, replacement: sluice-{{ $component }}}
        - {action: replace, sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: node}
        {{- if $onHost }}
        {{- /* These pods declare no port. */}}
        - {action: replace, sourceLabels: [__meta_kubernetes_pod_ip], regex: '([^:]+)', targetLabel: __address__, replacement: '$1:9901'}
        - {action: replace, sourceLabels: [__meta_kubernetes_pod_ip], regex: '(.*:.*)', targetLabel: __address__, replacement: '[$1]:9901'}
        {{- /* In an upgrade two have one address. With no label to tell them apart, Prometheus scrapes it once. */}}
        - {action: labeldrop, regex: pod}
        {{- end }}
{{- end }}
{{- end }}

{{- with $monitoring.alerts }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "sluice.monitoringMetadata" (dict "root" $ "component" "alerts" "values" .) | nindent 2 }}
spec:
  {{- $.Files.Get "monitoring/alerts.yaml" | trim | nindent 2 }}
{{- end }}
{{- end }}

{{- with $monitoring.dashboard }}
{{- if .enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "sluice.monitoringMetadata" (dict "root" $ "component" "dashboard" "values" .) | nindent 2 }}
data:
  sluice.json: |
    {{- $.Files.Get "monitoring/dashboard.json" | trim | nindent 4 }}
{{- end }}
{{- end }}
