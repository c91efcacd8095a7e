#!/usr/bin/env bash
# Writes two archives for each platform: the plugin, named as Pulumi names them, and the other programs.
# Usage: archives.sh VERSION OUT OS/ARCH...
set -euo pipefail
cd "$(dirname "$0")/.."

version=$1 out=$2
shift 2

# archive PROGRAM... is named after its first program.
archive() {
  local name=$1-v$version-$os-$arch.tar.gz
  tar -czf "$out/$name" LICENSE NOTICE -C "$programs" "${@/%/$suffix}"
  echo "==> Wrote $out/$name"
}

for platform in "$@"; do
  os=${platform%/*} arch=${platform#*/}
  suffix=$(GOOS=$os GOARCH=$arch go env GOEXE)
  programs=bin
  if [ "$platform" != "$(go env GOHOSTOS)/$(go env GOHOSTARCH)" ]; then
    programs=bin/$os-$arch
    echo "==> Building for $platform (the first build takes about 7 minutes on 2 cores)"
  fi
  CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -ldflags '-s -w' -o "$programs/" ./cmd/...
  archive pulumi-resource-k8spolicy
  archive k8spolicy pulumi-analyzer-k8spolicy
done
