//go:build staging

// Package staging is never built. k8s.io/kubernetes requires its staging modules at v0.0.0, which does not exist,
// so this module must require each at a real version, or programs that import it could not resolve them. These
// imports keep `go mod tidy` from dropping the ones that no other file uses.
package staging

import (
	_ "k8s.io/cli-runtime"
	_ "k8s.io/cloud-provider/volume"
	_ "k8s.io/cluster-bootstrap"
	_ "k8s.io/code-generator/third_party/forked/golang/reflect"
	_ "k8s.io/component-helpers"
	_ "k8s.io/controller-manager"
	_ "k8s.io/cri-api"
	_ "k8s.io/cri-client/pkg/util"
	_ "k8s.io/cri-streaming"
	_ "k8s.io/csi-translation-lib"
	_ "k8s.io/dynamic-resource-allocation"
	_ "k8s.io/endpointslice/trafficdist"
	_ "k8s.io/externaljwt"
	_ "k8s.io/kms"
	_ "k8s.io/kube-controller-manager"
	_ "k8s.io/kube-proxy"
	_ "k8s.io/kube-scheduler"
	_ "k8s.io/kubectl"
	_ "k8s.io/kubelet"
	_ "k8s.io/metrics"
	_ "k8s.io/mount-utils"
	_ "k8s.io/sample-apiserver/pkg/registry"
	_ "k8s.io/streaming"
)
