package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/lint"
	"github.com/k8spolicy/pulumi-k8spolicy/cmd/k8spolicy/internal/linting"
	"github.com/k8spolicy/pulumi-k8spolicy/internal/manifest"
)

type lintCommand struct {
	strict  bool
	output  string
	cluster clusterFlags
}

func newLintCommand() *cobra.Command {
	var c lintCommand
	cmd := &cobra.Command{
		Use:   "lint PATH...",
		Short: "Find mistakes in webhooks, policies, bindings and budgets",
		Long: `Find what a server would refuse, and what would lock a cluster out or enforce nothing.

A PATH is a file, a folder or - for standard input. All the objects are judged together, so pass the
Namespaces, Services, workloads and CRDs too. With --cluster, the cluster's objects stand in for those;
with --cluster and no PATH, they are what is judged.

The annotation k8spolicy.io/accept lists, with commas, the rules that one object may break.`,
		Example: `  k8spolicy lint manifests/
  helm template ./chart | k8spolicy lint --strict -
  k8spolicy lint --cluster new-binding.yaml
  k8spolicy lint -o sarif manifests/ > lint.sarif`,
		RunE: c.run,
	}
	cmd.Flags().BoolVar(&c.strict, "strict", false, "exit with status 1 on warnings too")
	cmd.Flags().StringVarP(&c.output, "output", "o", "text", "text, json or sarif")
	complete(cmd, "output", fixed("text", "json", "sarif"))
	c.cluster.offer(cmd, "also read the objects in the cluster")
	return cmd
}

func (c *lintCommand) run(cmd *cobra.Command, paths []string) error {
	write := map[string]func(linting.Report, io.Writer) error{
		"text": linting.Report.WriteText, "json": linting.Report.WriteJSON, "sarif": linting.Report.WriteSARIF,
	}[c.output]
	switch {
	case write == nil:
		return fmt.Errorf("--output is text, json or sarif, not %q", c.output)
	case !c.cluster.wanted && len(paths) == 0:
		return errors.New("give a file, a folder or - to lint, or --cluster")
	}
	documents, err := manifest.Read(paths, cmd.InOrStdin())
	inputs, untyped := linting.Inputs(documents)
	if err := errors.Join(err, untyped); err != nil {
		return err
	}
	if c.cluster.wanted {
		config, err := c.cluster.restConfig()
		if err != nil {
			return err
		}
		if inputs, err = linting.AddCluster(cmd.Context(), config, inputs, len(paths) == 0, cmd.ErrOrStderr()); err != nil {
			return err
		}
	}
	report := linting.NewReport(inputs, documents)
	if report.Judged == 0 {
		cmd.PrintErrln("warning: there is no object to check")
	}
	if err := write(report, cmd.OutOrStdout()); err != nil {
		return err
	}
	if report.Count(lint.Error) > 0 || c.strict && len(report.Findings) > 0 {
		return errFound
	}
	return nil
}
