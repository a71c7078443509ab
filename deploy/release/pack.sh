#!/usr/bin/env bash
# Usage, from the checkout's root: pack.sh VERSION FOLDER ARCH...
# Writes an archive for each architecture, and their checksums.
set -euo pipefail

version=$1 out=$2
shift 2
if [[ ! $version =~ ^[0-9A-Za-z][0-9A-Za-z.+_-]*$ ]]; then
	echo "$0: the version \"$version\" may have only letters, digits and .+_-" >&2
	exit 1
fi

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir -p "$out"
archives=()

for arch; do
	name=sluice-$version-linux-$arch
	mkdir -p "$stage/$name/bin"
	# shellcheck disable=SC2086 # a list of flags
	CGO_ENABLED=0 GOOS=linux GOARCH=$arch go build ${RELEASE_FLAGS-} -ldflags="-s -w -X main.release=$version" -o "$stage/$name/bin" ./cmd/...
	# Only tracked files, so that a Secret tried beside an example is not published.
	git ls-files -z README.md CHANGELOG.md docs deploy/{examples,chart,install.yaml,cleanup.yaml} ':!*.go' |
		xargs -0 cp --parents -t "$stage/$name"
	# The same commit gives the same bytes.
	tar -C "$stage" --sort=name --owner=0 --group=0 --numeric-owner --mode=u+w,go=rX \
		--mtime="@$(git log -1 --format=%ct)" -czf "$out/$name.tar.gz" "$name"
	archives+=("$name.tar.gz")
done

cd "$out"
sha256sum "${archives[@]}" | tee "sluice-$version.sha256"
