package server

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/pulumi/pulumi/sdk/v3/go/common/diag"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/kubeconfig"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/cluster"
)

// warnOfOtherCluster warns when a generated package falls back on kubectl's current context, while the stack points the
// built-in package at another cluster. The engine gives every process of this plugin the built-in package's config in
// PULUMI_CONFIG, without the keys' namespace.
func (s *Server) warnOfOtherCluster() {
	pkg, err := s.pkg()
	own := s.config
	if err != nil || pkg.Name == "k8spolicy" || own.Kubeconfig+own.Context+own.Cluster+own.RenderYamlToDirectory != "" {
		return
	}
	var stack map[string]string
	if json.Unmarshal([]byte(os.Getenv("PULUMI_CONFIG")), &stack) != nil {
		return
	}
	options := kubeconfig.Options{Kubeconfig: stack["kubeconfig"], Context: stack["context"], Cluster: stack["cluster"]}
	if options == (kubeconfig.Options{}) {
		return
	}
	// A kubeconfig that does not load is reported by the package that uses it.
	ours, ourErr := own.Target()
	theirs, theirErr := kubeconfig.Load(options)
	if ourErr != nil || theirErr != nil || cluster.AddressOf(ours).Server == cluster.AddressOf(theirs).Server {
		return
	}
	s.log(diag.Warning, "", fmt.Sprintf("the package %s uses kubectl's current context, %q at %s, but the stack's config points k8spolicy at %q at %s. "+
		"Each package has its own config: set %[1]s:context or %[1]s:kubeconfig",
		pkg.Name, ours.Context, cluster.AddressOf(ours).Server, theirs.Context, cluster.AddressOf(theirs).Server))
}
