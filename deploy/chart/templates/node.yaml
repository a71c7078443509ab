{{- $values := .Values.node }}
{{- $pool := eq .Values.addresses.mode "Pool" }}
{{- $hostNetwork := ne .Values.addresses.mode "Service" }}
{{- $fastPath := and $values.ebpf $values.fastPath }}

{{- $capabilities := list }}
{{- if $values.ebpf }}{{ $capabilities = list "BPF" "NET_ADMIN" }}{{ end }}
{{- if $hostNetwork }}{{ $capabilities = append $capabilities "NET_BIND_SERVICE" }}{{ end }}
{{- if $pool }}{{ $capabilities = append $capabilities "NET_RAW" }}{{ end }}

{{- /* During an upgrade two pods share the host's ports, and a probe must reach its own. */}}
{{- $probeSocket := $hostNetwork | ternary "/run/sluice/probe.sock" "" }}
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
            {{- if $hostNetwork }}
            - --admin=127.0.0.1:9901
            - --probe-socket={{ $probeSocket }}
            {{- else }}
            - --admin=:9901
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
          {{- /* On the host network a declared port is a hostPort, which would keep the next pod off the node. */}}
          {{- if not $hostNetwork }}
          ports:
            - {name: admin, containerPort: 9901}
          {{- end }}
          {{- include "sluice.probes" $probeSocket | nindent 10 }}
      {{- if or $hostNetwork $fastPath }}
          volumeMounts:
            {{- if $hostNetwork }}
            - {name: probe, mountPath: {{ dir $probeSocket }}}
            {{- end }}
            {{- if $fastPath }}
            {{- /* A host with cgroup v1 has a mount below this one for each hierarchy. */}}
            - {name: cgroup, mountPath: /host/cgroup, readOnly: true, recursiveReadOnly: IfPossible}
            {{- end }}
            {{- if $pool }}
            - {name: pins, mountPath: {{ $pinDir }}}
            {{- end }}
      volumes:
        {{- if $hostNetwork }}
        - {name: probe, emptyDir: {medium: Memory, sizeLimit: 1Mi}}
        {{- end }}
        {{- if $fastPath }}
        - {name: cgroup, hostPath: {path: /sys/fs/cgroup, type: Directory}}
        {{- end }}
        {{- if $pool }}
        - {name: pins, hostPath: {path: /sys/fs/bpf/sluice, type: DirectoryOrCreate}}
        {{- end }}
      {{- end }}
