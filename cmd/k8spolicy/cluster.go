package main

import (
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/kubeconfig"
)

const requestTimeout = time.Minute

// clusterFlags are kubectl's flags for choosing a cluster.
type clusterFlags struct{ options kubeconfig.Options }

func (f *clusterFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.options.Kubeconfig, "kubeconfig", "", "path of the kubeconfig (default: as kubectl)")
	cmd.Flags().StringVar(&f.options.Context, "context", "", "kubeconfig context (default: the current one)")
}

func (f *clusterFlags) restConfig() (*rest.Config, error) {
	target, err := kubeconfig.Load(f.options)
	if err != nil {
		return nil, err
	}
	target.REST.Timeout = requestTimeout
	return target.REST, nil
}
