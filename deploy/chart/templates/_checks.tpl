{{/* Gives advice if the cluster lacks the Gateway API. Without a cluster Helm knows no kinds at all, not even Deployment. */}}
{{- define "sluice.missingCRDs" -}}
{{- $kinds := .Capabilities.APIVersions }}
{{- if and ($kinds.Has "apps/v1/Deployment") (not ($kinds.Has "gateway.networking.k8s.io/v1/GatewayClass")) -}}
The cluster lacks the Gateway API CRDs, which this chart does not own. Install them:
  kubectl apply --server-side -f https://github.com/kubernetes-sigs/gateway-api/releases/download/v1.6.3/standard-install.yaml
{{- end }}
{{- end }}

{{/* Gives "true" for an IPv4 or IPv6 CIDR. */}}
{{- define "sluice.isCIDR" -}}
{{- $octet := `(25[0-5]|(2[0-4]|1\d|[1-9])?\d)` }}
{{- $group := `[[:xdigit:]]{1,4}` }}
{{- $bits := `/(12[0-8]|(1[01]|[1-9])?\d)$` }}
{{- $v4 := regexMatch (printf `^%s(\.%[1]s){3}/(3[0-2]|[12]?\d)$` $octet) . }}
{{- $v6 := regexMatch (printf `^%s(:%[1]s){7}%s` $group $bits) . }}
{{- $shortened := regexMatch (printf `^(%s(:%[1]s)*)?::(%[1]s(:%[1]s)*)?%s` $group $bits) . }}
{{- $groups := splitList "/" . | first | splitList ":" | compact | len }}
{{- or $v4 $v6 (and $shortened (lt $groups 8)) }}
{{- end }}

{{/* Gives "true" if a valid CIDR has no bit set after its prefix. */}}
{{- define "sluice.beginsRange" -}}
{{- $bits := splitList "/" . | last | atoi }}
{{- $digits := splitList "/" . | first | include "sluice.hexDigits" }}
{{- $borderDigit := index (list "0" "[08]" "[048c]" "[02468ace]") (mod $bits 4) }}
{{- regexMatch (printf `^.{%d}(%s0*)?$` (div $bits 4) $borderDigit) $digits }}
{{- end }}

{{/* Gives a valid address as 8 or 32 hexadecimal digits. */}}
{{- define "sluice.hexDigits" -}}
{{- if contains "." . }}
  {{- range splitList "." . }}{{ atoi . | printf "%02x" }}{{ end }}
{{- else }}
  {{- $omitted := splitList ":" . | compact | len | sub 8 | int }}
  {{- range replace "::" (print ":" (repeat $omitted "0:")) . | splitList ":" | compact }}
    {{- print "000" . | trunc -4 | lower }}
  {{- end }}
{{- end }}
{{- end }}

{{/* Gives "true" for a port, or a range of them. */}}
{{- define "sluice.isPorts" -}}
{{- $ends := splitList "-" . }}
{{- and (regexMatch `^[1-9]\d{0,4}(-[1-9]\d{0,4})?$` .) (le (first $ends | atoi) (last $ends | atoi)) (le (last $ends | atoi) 65535) }}
{{- end }}
