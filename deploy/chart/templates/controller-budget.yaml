{{- /*
A budget lets the second replica go only once the first is ready elsewhere.
Where there is no other node for it, the drain would never end.
*/}}
{{- $values := .Values.controller }}
{{- $wanted := $values.podDisruptionBudget }}
{{- if eq (toString $wanted) "auto" }}
  {{- $hosts := 0 }}
  {{- range $node := (lookup "v1" "Node" "" "").items }}
    {{- $fits := true }}
    {{- range $node.spec.taints }}
      {{- $fits = and $fits (eq .effect "PreferNoSchedule") }}
    {{- end }}
    {{- range $label, $value := $values.nodeSelector }}
      {{- $fits = and $fits (eq (dig "labels" $label "" $node.metadata) $value) }}
    {{- end }}
    {{- if $fits }}{{ $hosts = add1 $hosts }}{{ end }}
  {{- end }}
  {{- $wanted = and (gt $hosts 1) (gt (int $values.replicas) 1) }}
{{- end }}

{{- if $wanted -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "sluice.metadata" (dict "root" . "component" "controller") | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "sluice.labels" "controller" | nindent 6 }}
{{- end }}
