#!/usr/bin/env bash
# Compiles the output of `k8spolicy gen --lang goapi` against this module's dependencies.
# Usage: compile-goapi.sh OUT/goapi
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
module=$(mktemp -d)
trap 'rm -rf "$module"' EXIT

cp "$root/go.mod" "$root/go.sum" "$module"
cp -R "${1:?usage: compile-goapi.sh OUT/goapi}" "$module/goapi"
CGO_ENABLED=0 go build -C "$module" ./...
