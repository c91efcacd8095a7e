#!/usr/bin/env bash
# Links development tools into .tools/, fetching or building each once into a cache outside the checkout.
# Usage: tools.sh pulumi | hosts | control-plane | controller-manager | kubernetes VERSION | kubernetes-newest | golangci-lint | gradle
set -euo pipefail

readonly kubernetes_version=1.34.3
readonly golangci_lint_version=2.12.2
readonly gradle_version=9.3.1
readonly setup_envtest=sigs.k8s.io/controller-runtime/tools/setup-envtest@v0.25.3

root=$(cd "$(dirname "$0")/.." && pwd)
cache=${K8SPOLICY_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/k8spolicy}
bin=$root/.tools/bin
mkdir -p "$cache" "$bin"

say() { echo "==> $*" >&2; }

link() {
  local target=$1 name=$2
  [ -e "$target" ] || { echo "error: $target does not exist" >&2; exit 1; }
  [ "$(readlink "$name" || true)" = "$target" ] || ln -sfn "$target" "$name"
}

pinned_pulumi() { awk '$1 ~ /pulumi\/pkg\/v3$/ { print substr($2, 2) }' "$root/tools/pulumi/go.mod"; }

# The engine takes language hosts from its own folder without a warning, so they share one.
engine_dir() { echo "$cache/pulumi-$(cat "$root"/tools/{pulumi,hosts}/go.mod | cksum | cut -d' ' -f1)"; }

installed() {
  local path
  path=$(command -v "$1") && [ "$(dirname "$path")" != "$bin" ] && echo "$path"
}

# go_tool MODULE_DIR PACKAGE DURATION [LDFLAGS]
go_tool() {
  local name path
  name=$(basename "$2")
  if ! path=$(installed "$name"); then
    path=$(engine_dir)/$name
    if [ ! -x "$path" ]; then
      say "Building $name, once for this machine (about $3 on 2 cores)"
      go -C "$root/tools/$1" build -ldflags "-s -w ${4:-}" -o "$path.$$" "$2"
      mv "$path.$$" "$path"
    fi
  fi
  link "$path" "$bin/$name"
}

conda_client() { command -v micromamba || command -v conda; }

# conda_env NAME PACKAGE... prints the folder that holds the programs.
conda_env() {
  local prefix=$cache/$1
  shift
  if [ ! -e "$prefix/.complete" ]; then
    say "Installing $* from conda-forge, once for this machine"
    rm -rf "$prefix"
    "$(conda_client)" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2 || exit
    touch "$prefix/.complete"
  fi
  echo "$prefix/bin"
}

# kubernetes VERSION prints a folder with etcd, kube-apiserver and kubectl.
kubernetes() {
  if conda_client >/dev/null; then
    conda_env "kubernetes-$1" etcd "kubernetes-server=$1" "kubernetes-client=$1"
  else
    say "Getting Kubernetes ${1%.*} with setup-envtest"
    go run "$setup_envtest" use "${1%.*}.x" --bin-dir "$cache/envtest" --print path
  fi
}

case ${1:-} in
pulumi)
  go_tool pulumi github.com/pulumi/pulumi/pkg/v3/cmd/pulumi "8 minutes" \
    "-X github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=$(pinned_pulumi)"
  ;;
hosts)
  go_tool hosts github.com/pulumi/pulumi-yaml/cmd/pulumi-language-yaml "2 minutes"
  go_tool hosts github.com/pulumi/pulumi-java/pkg/cmd/pulumi-language-java "a minute"
  ;;
control-plane)
  assets=${KUBEBUILDER_ASSETS:-$(kubernetes "$kubernetes_version")}
  assets=$(cd "$assets" && pwd)
  for name in etcd kube-apiserver kubectl; do link "$assets/$name" "$bin/$name"; done
  ;;
controller-manager)
  assets=$(kubernetes "$kubernetes_version")
  link "$assets/kube-controller-manager" "$bin/kube-controller-manager"
  ;;
kubernetes)
  assets=$(kubernetes "$2")
  link "$assets" "$root/.tools/kubernetes-$2"
  ;;
kubernetes-newest)
  # No package has the release that the checker links, so its server is built. The rest is the usual control plane's.
  version=$(awk '$1 == "k8s.io/kubernetes" { print $2 }' "$root/tools/apiserver/go.mod")
  IFS=. read -r major minor _ <<<"${version#v}"
  dir=$cache/kube-apiserver-$version
  if [ ! -x "$dir/kube-apiserver" ]; then
    say "Building kube-apiserver $version, once for this machine (about 8 minutes on 2 cores)"
    stamp=k8s.io/component-base/version
    go -C "$root/tools/apiserver" build -o "$dir/kube-apiserver.$$" \
      -ldflags "-s -w -X $stamp.gitVersion=$version -X $stamp.gitMajor=$major -X $stamp.gitMinor=$minor" k8s.io/kubernetes/cmd/kube-apiserver
    mv "$dir/kube-apiserver.$$" "$dir/kube-apiserver"
  fi
  assets=$(kubernetes "$kubernetes_version")
  for name in etcd kubectl; do link "$assets/$name" "$dir/$name"; done
  link "$dir" "$root/.tools/kubernetes-newest"
  ;;
golangci-lint)
  if conda_client >/dev/null; then
    dir=$(conda_env "golangci-lint-$golangci_lint_version" "golangci-lint=$golangci_lint_version")
  else
    dir=$cache/golangci-lint-$golangci_lint_version/bin
    say "Building golangci-lint"
    GOBIN=$dir go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$golangci_lint_version"
  fi
  link "$dir/golangci-lint" "$bin/golangci-lint"
  ;;
gradle)
  if ! path=$(installed gradle); then
    conda_client >/dev/null || { echo "error: install Gradle, or micromamba or conda to fetch it" >&2; exit 1; }
    # Without its dependency, it runs on the Java that Maven uses.
    path=$(conda_env "gradle-$gradle_version" --no-deps "gradle=$gradle_version")/gradle
  fi
  link "$path" "$bin/gradle"
  mkdir -p "$cache/gradle-home"
  link "$cache/gradle-home" "$root/.tools/gradle-home"
  ;;
*)
  sed -n 's/^# Usage/Usage/p' "$0" >&2
  exit 2
  ;;
esac
