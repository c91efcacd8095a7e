#!/usr/bin/env bash
# Runs Maven on the project's own repository, which lies in its cache: builds and tests leave ~/.m2 alone.
# Usage: maven.sh MAVEN_ARGUMENT... | --jars DIR | --options
#   --jars     builds the Java and Kotlin SDKs, unless these very sources were built before, and copies them into DIR
#   --options  prints the MAVEN_OPTS under which a project that uses ${k8spolicy.version} gets those builds
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
repository=${K8SPOLICY_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/k8spolicy}/maven

# Each run is short, so the optimizing compiler and a parallel collector cost more than they save.
export MAVEN_OPTS="-Xms1g -Xmx2g -XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=240m -XX:+UseSerialGC -Dmaven.repo.local=$repository"

maven() { mvn --batch-mode --no-transfer-progress -Dorg.slf4j.simpleLogger.defaultLogLevel=warn "$@"; }

# The repository knows the SDKs only by a version made from their sources, so no build can go stale.
source_version() {
  (cd "$root/sdk" && find java kotlin -name target -prune -o -type f -exec cksum {} + | LC_ALL=C sort | cksum | tr ' ' -)
}

# jars LANGUAGE ARTIFACT VERSION DIR
jars() {
  local built=$repository/com/pulumi/$2/$3
  if [ ! -d "$built" ]; then
    echo "==> Building the $1 SDK" >&2
    cp -R "$root/sdk/$1" "$work/$1"
    rm -rf "$work/$1/target"
    maven --file "$work/$1" package
    mkdir -p "$work/$3/release" "$(dirname "$built")"
    cp "$work/$1"/target/*.jar "$work/$3/release"
    cp "$work/$1"/target/*[0-9].jar "$work/$3/$2-$3.jar"
    cp "$work/$1/pom.xml" "$work/$3/$2-$3.pom"
    [ -d "$built" ] || mv "$work/$3" "$built"
  fi
  cp "$built"/release/*.jar "$4"
}

case ${1:-} in
--jars)
  mkdir -p "$2" "$repository"
  work=$(mktemp -d "$repository/.build.XXXXXX")
  trap 'rm -rf "$work"' EXIT
  version=$(source_version)
  jars java k8spolicy "$version" "$2"
  jars kotlin k8spolicy-kotlin "$version" "$2"
  ;;
--options) echo "$MAVEN_OPTS -Dk8spolicy.version=$(source_version)" ;;
*) maven "$@" ;;
esac
