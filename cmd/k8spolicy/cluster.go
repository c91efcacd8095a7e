package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/clusterread"
	"github.com/k8spolicy/pulumi-k8spolicy/internal/kubeconfig"
)

// clusterFlags are kubectl's flags for choosing a cluster.
type clusterFlags struct {
	options kubeconfig.Options
	// wanted is the value of --cluster.
	wanted bool
}

// offer is register for a command that reads a cluster only with --cluster.
func (f *clusterFlags) offer(cmd *cobra.Command, usage string) {
	f.register(cmd)
	cmd.Flags().BoolVar(&f.wanted, "cluster", false, usage)
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if !f.wanted && (cmd.Flags().Changed("kubeconfig") || cmd.Flags().Changed("context")) {
			return errors.New("--kubeconfig and --context go with --cluster")
		}
		return nil
	}
}

func (f *clusterFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.options.Kubeconfig, "kubeconfig", "", "path of the kubeconfig (default: as kubectl)")
	cmd.Flags().StringVar(&f.options.Context, "context", "", "kubeconfig context (default: the current one)")
	complete(cmd, "context", func() []string { return kubeconfig.Contexts(f.options) })
}

func (f *clusterFlags) reader() (*clusterread.Reader, error) {
	return clusterread.Open(f.options)
}
