#!/usr/bin/env bash
# Builds a generated Python SDK from a copy, since setuptools writes into its source. Needs `make python-tools`.
# Usage: build-wheel.sh DIR/python OUT
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cp -R "$1" "$work/source"
cp "$root/LICENSE" "$root/NOTICE" "$work/source"
"$root/.tools/python/bin/pip" wheel --quiet --disable-pip-version-check --no-deps --no-build-isolation \
  --wheel-dir "$2" "$work/source"
