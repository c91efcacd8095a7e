package main

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/k8spolicy/pulumi-k8spolicy/cmd/k8spolicy/internal/adopt"
)

func newAdoptCommand() *cobra.Command {
	var (
		cluster clusterFlags
		options adopt.Options
		out     string
	)
	cmd := &cobra.Command{
		Use:   "adopt [--kind K]... [-l SELECTOR] --out import.json",
		Short: "Write a `pulumi import --file` document for a cluster's objects",
		Long:  "List the cluster's objects of the built-in kinds, in every namespace, and write the document that imports them. It only reads.",
		Example: `  k8spolicy adopt --out import.json && pulumi import --file import.json
  k8spolicy adopt --kind ValidatingWebhookConfiguration -l team=platform --out -`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			config, err := cluster.restConfig()
			if err != nil {
				return err
			}
			options.Warn = func(message string) { cmd.PrintErrln("warning:", message) }
			document, err := adopt.Find(cmd.Context(), config, options)
			if err != nil {
				return err
			}
			data, err := json.MarshalIndent(document, "", "  ")
			if err != nil {
				return err
			}
			cmd.PrintErrf("found %d objects at %s\n", len(document.Resources), config.Host)
			if out == "-" {
				_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\n", data)
				return err
			}
			return os.WriteFile(out, append(data, '\n'), 0o644)
		},
	}
	cluster.register(cmd)
	cmd.Flags().StringSliceVar(&options.Kinds, "kind", nil, "kind or plural to list (default: every built-in kind that the cluster serves)")
	cmd.Flags().StringVarP(&options.Selector, "selector", "l", "", "label selector")
	cmd.Flags().StringVar(&out, "out", "", "file to write, or - for standard output")
	complete(cmd, "kind", adopt.Kinds)
	cobra.CheckErr(cmd.MarkFlagRequired("out"))
	return cmd
}
