package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/lint"
	"github.com/k8spolicy/pulumi-k8spolicy/internal/manifest"
)

type lintCommand struct {
	useCluster, strict bool
	output             string
	cluster            clusterFlags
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
	cmd.Flags().BoolVar(&c.useCluster, "cluster", false, "also read the objects in the cluster")
	cmd.Flags().BoolVar(&c.strict, "strict", false, "exit with status 1 on warnings too")
	cmd.Flags().StringVarP(&c.output, "output", "o", "text", "text, json or sarif")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("output",
		cobra.FixedCompletions([]string{"text", "json", "sarif"}, cobra.ShellCompDirectiveNoFileComp)))
	c.cluster.register(cmd)
	return cmd
}

func (c *lintCommand) run(cmd *cobra.Command, paths []string) error {
	write := map[string]func(io.Writer, lintReport) error{
		"text": writeLintText, "json": writeLintJSON, "sarif": writeLintSARIF,
	}[c.output]
	switch {
	case write == nil:
		return fmt.Errorf("--output is text, json or sarif, not %q", c.output)
	case !c.useCluster && len(paths) == 0:
		return errors.New("give a file, a folder or - to lint, or --cluster")
	case !c.useCluster && (cmd.Flags().Changed("kubeconfig") || cmd.Flags().Changed("context")):
		return errors.New("--kubeconfig and --context go with --cluster")
	}
	documents, err := manifest.Read(paths, cmd.InOrStdin())
	inputs, untyped := lintInputs(documents)
	if err := errors.Join(err, untyped); err != nil {
		return err
	}
	if c.useCluster {
		live, err := c.readCluster(cmd, inputs, len(paths) == 0)
		if err != nil {
			return err
		}
		inputs = append(inputs, live...)
	}
	report := newLintReport(inputs, documents)
	if report.judged == 0 {
		cmd.PrintErrln("warning: there is no object to check")
	}
	if err := write(cmd.OutOrStdout(), report); err != nil {
		return err
	}
	if report.count(lint.Error) > 0 || c.strict && len(report.Findings) > 0 {
		return errFound
	}
	return nil
}

// lintInputs refuses a document with no type: skipping it would pass a manifest that was never checked.
func lintInputs(documents []manifest.Document) ([]lint.Input, error) {
	var inputs []lint.Input
	var problems []error
	for _, document := range documents {
		apiVersion, _ := document.Object["apiVersion"].(string)
		kind, _ := document.Object["kind"].(string)
		if apiVersion == "" || kind == "" {
			problems = append(problems, fmt.Errorf("%s:%d: a Kubernetes object needs apiVersion and kind", document.File, document.Line))
		}
		inputs = append(inputs, lint.Input{Object: document.Object})
	}
	return inputs, errors.Join(problems...)
}

type lintReport struct {
	Findings []lint.Finding `json:"findings"`
	judged   int
}

// newLintReport takes the documents that the first inputs came from.
func newLintReport(inputs []lint.Input, documents []manifest.Document) lintReport {
	report := lintReport{Findings: []lint.Finding{}}
	for i, findings := range lint.Objects(inputs) {
		if !inputs[i].Context {
			report.judged++
		}
		if i < len(documents) {
			for j := range findings {
				findings[j].File, findings[j].Line = documents[i].File, documents[i].LineOf(findings[j].Path)
			}
		}
		slices.SortStableFunc(findings, func(a, b lint.Finding) int {
			return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Message, b.Message))
		})
		report.Findings = append(report.Findings, findings...)
	}
	return report
}

func (r lintReport) count(severity lint.Severity) int {
	count := 0
	for _, finding := range r.Findings {
		if finding.Severity == severity {
			count++
		}
	}
	return count
}
