#!/usr/bin/env bash
# Compiles a generated Go SDK.
# Usage: compile-go.sh DIR/go
set -euo pipefail

CGO_ENABLED=0 GOWORK=off go -C "$1" build ./...
