{{- /* Templates, as Helm neither upgrades nor removes what is in a chart's crds folder. */}}
{{- range $path, $_ := .Files.Glob "generated/*" }}
---
{{ $.Files.Get $path | trimPrefix "---\n" | trim }}
{{- end }}
