// Package provider is the Pulumi resource provider.
//
// Under internal/, server adapts the gRPC protocol, a file per verb, and lifecycle decides what each verb does to
// the cluster. They rest on value (Pulumi's values), shape (their types), fields (who owns what), diff, naming,
// config and cluster (requests).
package provider

import (
	pulumiprovider "github.com/pulumi/pulumi/pkg/v3/resource/provider"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/server"
)

// Serve runs the provider until the engine that started it is done.
func Serve() error {
	return pulumiprovider.Main("k8spolicy", func(host *pulumiprovider.HostClient) (pulumirpc.ResourceProviderServer, error) {
		return server.New(host), nil
	})
}
