{{/* The labels of a component: node, controller or cleanup. */}}
{{- define "sluice.labels" -}}
app.kubernetes.io/name: sluice
app.kubernetes.io/component: {{ . }}
{{- end }}

{{/* An object's metadata. Takes root, component, and clusterWide for an object with no namespace. */}}
{{- define "sluice.metadata" -}}
name: sluice-{{ .component }}
{{- if not .clusterWide }}
namespace: {{ quote .root.Release.Namespace }}
{{- end }}
labels:
  {{- include "sluice.labels" .component | nindent 2 }}
{{- with .annotations }}
annotations: {{ toJson . }}
{{- end }}
{{- end }}

{{/* A pod's metadata. Takes component, and its values as pod. Our labels win, as selectors need them. */}}
{{- define "sluice.podMetadata" -}}
labels:
  {{- merge (include "sluice.labels" .component | fromYaml) (.pod.podLabels | default dict) | toYaml | nindent 2 }}
{{- with .pod.podAnnotations }}
annotations:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{/* What every pod's spec has. Takes root, component and pod. */}}
{{- define "sluice.podSpec" -}}
serviceAccountName: sluice-{{ .component }}
enableServiceLinks: false
{{- with .root.Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- range $field, $value := pick .pod "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
{{- if $value }}
{{ dict $field $value | toYaml }}
{{- end }}
{{- end }}
{{- end }}

{{/* What every container has, after its name. Takes root and pod, and any capabilities. */}}
{{- define "sluice.container" -}}
{{- with .root.Values.image -}}
image: {{ printf "%s:%s%s" .repository .tag (empty .digest | ternary "" (print "@" .digest)) | quote }}
imagePullPolicy: {{ .pullPolicy }}
{{- end }}
terminationMessagePolicy: FallbackToLogsOnError
{{- with .pod.resources }}
resources:
  {{- toYaml . | nindent 2 }}
{{- end }}
securityContext:
  {{- /* Kubernetes sets no ambient capabilities, so only UID 0 keeps those that are added. */}}
  runAsNonRoot: {{ empty .capabilities }}
  runAsUser: {{ empty .capabilities | ternary 65532 0 }}
  runAsGroup: 65532
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  seccompProfile: {type: RuntimeDefault}
  capabilities:
    drop: [ALL]
    {{- with .capabilities }}
    add: [{{ join ", " . }}]
    {{- end }}
  {{- with .pod.seLinuxOptions }}
  seLinuxOptions: {{ toJson . }}
  {{- end }}
{{- end }}

{{/* A list of arguments that reach the program as written: the kubelet would expand $(NAME), and reads $$ as $. */}}
{{- define "sluice.args" -}}
{{- range . }}
- {{ replace "$" "$$" . | quote }}
{{- end }}
{{- end }}

{{/* The flags on which the node and the controller must agree. */}}
{{- define "sluice.sharedArgs" -}}
{{- $args := list (print "--log-level=" .Values.logLevel) }}
{{- with .Values.addresses }}
  {{- $args = append $args (print "--address-mode=" (lower .mode)) }}
  {{- $lists := dict "Pool" (dict "pool" .pool "static-pool" .staticPool) "Node" (dict "node-ports" .nodePorts) "Service" (dict "static-pool" .staticPool) }}
  {{- range $flag, $items := get $lists .mode }}
    {{- if $items }}
      {{- $args = append $args (printf "--%s=%s" $flag (join "," $items)) }}
    {{- end }}
  {{- end }}
{{- end }}
{{- include "sluice.args" $args }}
{{- end }}

{{- define "sluice.podEnv" -}}
- {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
- {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
{{- end }}

{{/* The Unix socket at which sluice probe finds health, profiles and the configuration. */}}
{{- define "sluice.socket" }}/run/sluice/probe.sock{{ end }}
{{- define "sluice.socketMount" }}{name: probe, mountPath: {{ include "sluice.socket" . | dir }}}{{ end }}
{{- define "sluice.socketVolume" }}{name: probe, emptyDir: {medium: Memory, sizeLimit: 1Mi}}{{ end }}

{{/*
The three probes, over the Unix socket given, or else over the admin port. Only
readiness depends on the API server, so a pod that waits for it is not restarted.
An exec probe starts a process, so it runs less often.
*/}}
{{- define "sluice.probes" -}}
startupProbe:
  {{ include "sluice.probe" (dict "socket" . "path" "/healthz") }}
  periodSeconds: 1
  timeoutSeconds: 5
  failureThreshold: 120
readinessProbe:
  {{ include "sluice.probe" (dict "socket" . "path" "/readyz") }}
  periodSeconds: {{ empty . | ternary 2 5 }}
  timeoutSeconds: 5
livenessProbe:
  {{ include "sluice.probe" (dict "socket" . "path" "/healthz") }}
  periodSeconds: 30
  timeoutSeconds: 10
{{- end }}

{{- define "sluice.probe" -}}
{{- if .socket -}}
exec: {command: [/sluice, probe, --socket, {{ .socket }}, {{ .path }}]}
{{- else -}}
httpGet: {port: admin, path: {{ .path }}}
{{- end }}
{{- end }}
