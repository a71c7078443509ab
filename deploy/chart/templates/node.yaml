{{- $values := .Values.node }}
{{- $pool := eq .Values.addresses.mode "Pool" }}
{{- $hostNetwork := ne .Values.addresses.mode "Service" }}
{{- $fastPath := and $values.ebpf $values.fastPath }}

{{- $capabilities := list }}
{{- if $values.ebpf }}{{ $capabilities = list "BPF" "NET_ADMIN" }}{{ end }}
{{- if $hostNetwork }}{{ $capabilities = append $capabilities "NET_BIND_SERVICE" }}{{ end }}
{{- if $pool }}{{ $capabilities = append $capabilities "NET_RAW" }}{{ end }}

{{- $scrapedOnHost := and $hostNetwork (dig "podMonitor" "enabled" false (.Values.monitoring | default dict)) }}
{{- /* Not under /sys/fs, where the runtimes' default AppArmor profile forbids writing. */}}
{{- $pinDir := "/host/pins" }}
{{- $node := dict "root" . "component" "node" "pod" $values "capabilities" $capabilities -}}

apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "sluice.metadata" $node | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "sluice.labels" "node" | nindent 6 }}
  minReadySeconds: {{ int $values.minReadySeconds }}
  updateStrategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: {{ toJson $values.maxSurge }}, maxUnavailable: 0}
  template:
    metadata:
      {{- include "sluice.podMetadata" $node | nindent 6 }}
    spec:
      {{- include "sluice.podSpec" $node | nindent 6 }}
      terminationGracePeriodSeconds: {{ add $values.deregistrationDelaySeconds $values.drainTimeoutSeconds 5 }}
      {{- if $hostNetwork }}
      hostNetwork: true
      dnsPolicy: Default
      {{- end }}
      containers:
        - name: node
          {{- include "sluice.container" $node | nindent 10 }}
          args:
            - node
            {{- include "sluice.sharedArgs" . | trim | nindent 12 }}
            - --deregistration-delay={{ int $values.deregistrationDelaySeconds }}s
            - --drain-timeout={{ int $values.drainTimeoutSeconds }}s
            {{- if $scrapedOnHost }}
            - --admin=[$(POD_IP)]:9901
            {{- else if $hostNetwork }}
            - --admin=127.0.0.1:9901
            {{- else }}
            - --admin=:9901
            {{- end }}
            - --probe-socket={{ include "sluice.socket" . }}
            {{- with .Values.accessLog }}
            {{- if .enabled }}
            - --access-log=stdout
            - --access-log-errors-only={{ .errorsOnly | default false }}
            - --access-log-query={{ .query | default false }}
            {{- end }}
            {{- end }}
            {{- if $pool }}
            - --pin-dir={{ $pinDir }}
            {{- end }}
            {{- if not $fastPath }}
            - --fast-path=off
            {{- end }}
            {{- with $values.extraArgs }}
            {{- include "sluice.args" . | trim | nindent 12 }}
            {{- end }}
          env:
            {{- include "sluice.podEnv" . | nindent 12 }}
            - {name: POD_UID, valueFrom: {fieldRef: {fieldPath: metadata.uid}}}
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            {{- if $scrapedOnHost }}
            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
            {{- end }}
          {{- /* On the host network a declared port is a hostPort, which would keep the next pod off the node. */}}
          {{- if not $hostNetwork }}
          ports:
            - {name: admin, containerPort: 9901}
          {{- end }}
          {{- /* During an upgrade two pods share the host's ports, and a probe must reach its own. */}}
          {{- include "sluice.probes" ($hostNetwork | ternary (include "sluice.socket" .) "") | nindent 10 }}
          volumeMounts:
            - {{ include "sluice.socketMount" . }}
            {{- if $fastPath }}
            {{- /* A host with cgroup v1 has a mount below this one for each hierarchy. */}}
            - {name: cgroup, mountPath: /host/cgroup, readOnly: true, recursiveReadOnly: IfPossible}
            {{- end }}
            {{- if $pool }}
            - {name: pins, mountPath: {{ $pinDir }}}
            {{- end }}
      volumes:
        - {{ include "sluice.socketVolume" . }}
        {{- if $fastPath }}
        - {name: cgroup, hostPath: {path: /sys/fs/cgroup, type: Directory}}
        {{- end }}
        {{- if $pool }}
        - {name: pins, hostPath: {path: /sys/fs/bpf/sluice, type: DirectoryOrCreate}}
        {{- end }}
