{{- /* What values.schema.json cannot check, or could refuse only by quoting a pattern. It renders nothing. */}}
{{- $addresses := .Values.addresses }}

{{- if or (eq .Release.Namespace "default") (hasPrefix "kube-" .Release.Namespace) }}
  {{- fail (printf "Sluice needs a namespace of its own, not %q, as its nodes may read every Secret there: add --namespace sluice-system --create-namespace" .Release.Namespace) }}
{{- end }}

{{- if .Values.gatewayClass.create }}
  {{- with include "sluice.missingCRDs" . }}{{ fail . }}{{ end }}
{{- end }}

{{- range $name, $list := dict "addresses.pool" $addresses.pool "addresses.staticPool" $addresses.staticPool "service.sourceRanges" .Values.service.sourceRanges }}
  {{- range $list }}
    {{- if ne (include "sluice.isCIDR" .) "true" }}
      {{- fail (printf "%s: %q is not a CIDR, such as 192.0.2.0/28 or 2001:db8::/120" $name .) }}
    {{- else if ne (include "sluice.beginsRange" .) "true" }}
      {{- fail (printf "%s: %q does not begin its range: the bits after the prefix must be zero" $name .) }}
    {{- end }}
  {{- end }}
{{- end }}

{{- range $ports := toStrings ($addresses.nodePorts | default list) }}
  {{- if ne (include "sluice.isPorts" $ports) "true" }}
    {{- fail (printf "addresses.nodePorts: %q is not a port from 1 to 65535, or a range such as 8000-8999" $ports) }}
  {{- end }}
{{- end }}

{{- if eq $addresses.mode "Pool" }}
  {{- if not (or $addresses.pool $addresses.staticPool) }}
    {{- fail "Pool mode needs a CIDR in addresses.pool or addresses.staticPool" }}
  {{- end }}
  {{- if not .Values.node.ebpf }}
    {{- fail "Pool mode needs node.ebpf, which keeps the node's own daemons off the pool's addresses" }}
  {{- end }}
{{- else }}
  {{- with lookup "apps/v1" "DaemonSet" .Release.Namespace "sluice-node" }}
    {{- if has "--address-mode=pool" (first .spec.template.spec.containers).args }}
      {{- fail "This installation is in Pool mode, and pods of another mode would leave its addresses on the nodes: keep addresses.mode=Pool, or uninstall first" }}
    {{- end }}
  {{- end }}
{{- end }}

{{- if and (eq $addresses.mode "Node") (not $addresses.nodePorts) }}
  {{- fail "Node mode needs a port in addresses.nodePorts" }}
{{- end }}

{{- with .Values.service }}
  {{- if and (ne .type "LoadBalancer") (or .loadBalancerClass .sourceRanges) }}
    {{- fail "service.loadBalancerClass and service.sourceRanges need service.type LoadBalancer" }}
  {{- end }}
{{- end }}
