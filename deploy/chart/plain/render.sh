#!/usr/bin/env bash
# Writes deploy/install.yaml and deploy/cleanup.yaml from the chart, for use
# with kubectl alone. Any arguments go to helm template.
set -euo pipefail
deploy=$(dirname "$0")/../..

command -v helm >/dev/null || { echo "helm is missing: run .ci/tools" >&2; exit 1; }

# Helm's versions differ in their blank lines, and its hook annotations mean nothing to kubectl.
render() {
	helm template sluice "$deploy/chart" --namespace sluice-system "$@" |
		sed -e '/^# Source: /d' -e '/^  annotations: {"helm.sh\/hook"/d' |
		awk 'NF == 0 { blanks = blanks "\n"; next } $0 != "---" { printf "%s", blanks } { blanks = ""; print }'
}

install=$(render --no-hooks "$@")
cleanup=$(render --show-only templates/cleanup.yaml "$@")
notice='# Rendered from deploy/chart by make generate. docs/install.md says how to use it.'
printf '%s\n' "$notice" "$(<"$deploy/chart/plain/namespace.yaml")" "$install" >"$deploy/install.yaml"
printf '%s\n' "$notice" "$cleanup" >"$deploy/cleanup.yaml"
