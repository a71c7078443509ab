{{- $controller := dict "root" . "component" "controller" "pod" .Values.controller }}

{{- $args := list "--admin=:9901" (print "--probe-socket=" (include "sluice.socket" .)) }}
{{- if eq .Values.addresses.mode "Service" }}
  {{- with .Values.service }}
    {{- $args = append $args (print "--service-type=" .type) }}
    {{- range $key, $value := .annotations }}
      {{- $args = append $args (printf "--service-annotation=%s=%s" $key $value) }}
    {{- end }}
    {{- with .loadBalancerClass }}{{ $args = append $args (print "--load-balancer-class=" .) }}{{ end }}
    {{- with .sourceRanges }}{{ $args = append $args (print "--source-ranges=" (join "," .)) }}{{ end }}
    {{- with .ipFamilyPolicy }}{{ $args = append $args (print "--ip-family-policy=" .) }}{{ end }}
  {{- end }}
{{- end }}
{{- $args = concat $args (.Values.controller.extraArgs | default list) -}}

apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "sluice.metadata" $controller | nindent 2 }}
spec:
  replicas: {{ int .Values.controller.replicas }}
  selector:
    matchLabels:
      {{- include "sluice.labels" "controller" | nindent 6 }}
  template:
    metadata:
      {{- include "sluice.podMetadata" $controller | nindent 6 }}
    spec:
      {{- include "sluice.podSpec" $controller | nindent 6 }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- include "sluice.labels" "controller" | nindent 14 }}
      containers:
        - name: controller
          {{- include "sluice.container" $controller | nindent 10 }}
          args:
            - controller
            {{- include "sluice.sharedArgs" . | trim | nindent 12 }}
            {{- include "sluice.args" $args | trim | nindent 12 }}
          env:
            {{- include "sluice.podEnv" . | nindent 12 }}
          ports:
            - {name: admin, containerPort: 9901}
          {{- include "sluice.probes" "" | nindent 10 }}
          volumeMounts:
            - {{ include "sluice.socketMount" . }}
      volumes:
        - {{ include "sluice.socketVolume" . }}
