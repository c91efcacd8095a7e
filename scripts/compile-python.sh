#!/usr/bin/env bash
# Builds and installs a generated Python SDK, imports all its modules and resolves their type annotations.
# Usage: compile-python.sh DIR/python
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

make --silent --no-print-directory -C "$root" python-tools
"$root/scripts/build-wheel.sh" "$1" "$work"
"$root/.tools/python/bin/python" -m zipfile --extract "$work"/*.whl "$work/site"
"$root/.tools/python/bin/python" -B "$root/scripts/import_all.py" "$work/site"
