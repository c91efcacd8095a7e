package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"github.com/k8spolicy/pulumi-k8spolicy/admission"
	"github.com/k8spolicy/pulumi-k8spolicy/cmd/k8spolicy/internal/eval"
)

type evalCommand struct {
	job               eval.Job
	operation, output string
	cluster           clusterFlags
}

func newEvalCommand() *cobra.Command {
	var c evalCommand
	cmd := &cobra.Command{
		Use:   "eval --policies PATH (PATH... | --cluster)",
		Short: "Say what admission policies would do to objects",
		Long: `Judge objects by admission policies with the API server's own code, and list the webhooks that it would call.

A PATH is a file, a folder or - for standard input. --policies holds the policies, bindings and webhook
configurations, with their parameters, Namespaces and CRDs. A namespace that is not given has only its name label.
With --cluster, the objects are those that exist today. The cluster is only read.

A verdict is allow, warn, deny, or unknown if it rests on something that is not known. The exit status is 1 if
an object is denied or, with --expect, if a verdict is not the expected one.`,
		Example: `  k8spolicy eval --policies policies/ workloads/
  helm template ./chart | k8spolicy eval --policies policies/ -n shop -
  k8spolicy eval --policies policy.yaml --expect expected.tsv cases.yaml
  k8spolicy eval --policies policies/ --old live.yaml --user alice --group dev changed.yaml
  k8spolicy eval --policies new-policy.yaml --cluster`,
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&c.job.Policies, "policies", nil, "`PATH` of policies and what they consult (repeatable)")
	flags.StringVar(&c.job.Expect, "expect", "", "`FILE` of expected verdicts: kind, name and verdict on each line")
	flags.StringVar(&c.operation, "operation", "", "create, update or delete (default: create; with --cluster, create and update)")
	flags.StringArrayVar(&c.job.Old, "old", nil, "`PATH` of the objects as they are stored now: one found here is updated (repeatable)")
	flags.StringVar(&c.job.User, "user", "", "`NAME` of the user who makes the requests (default: unknown)")
	flags.StringArrayVar(&c.job.Groups, "group", nil, "`NAME` of a group of that user (repeatable)")
	flags.StringVarP(&c.job.Namespace, "namespace", "n", "", "namespace of objects that name none; with --cluster, the only one to judge")
	flags.StringVarP(&c.output, "output", "o", "text", "text or json")
	complete(cmd, "output", fixed("text", "json"))
	complete(cmd, "operation", fixed("create", "update", "delete"))
	c.cluster.offer(cmd, "judge the objects in the cluster")
	return cmd
}

func (c *evalCommand) run(cmd *cobra.Command, paths []string) error {
	job := c.job
	job.Objects, job.Operation = paths, admission.Operation(strings.ToUpper(c.operation))
	job.Stdin, job.Stderr = cmd.InOrStdin(), cmd.ErrOrStderr()
	err := c.checkUsage(job)
	if err == nil && c.cluster.wanted {
		job.Cluster, err = c.cluster.restConfig()
	}
	if err != nil {
		return err
	}
	klog.SetLogger(klog.Logger{}) // The server's code logs what the report already says.
	report, err := job.Run(cmd.Context())
	if err != nil {
		return err
	}
	if c.output == "json" {
		err = report.WriteJSON(cmd.OutOrStdout(), cmd.ErrOrStderr())
	} else {
		err = report.WriteText(cmd.OutOrStdout())
	}
	if err = errors.Join(err, report.Failure); err == nil && !report.Passed() {
		return errFound
	}
	return err
}

func (c *evalCommand) checkUsage(job eval.Job) error {
	paths := slices.Concat(job.Policies, job.Old, job.Objects)
	switch {
	case len(job.Policies) == 0:
		return errors.New("--policies is required")
	case c.cluster.wanted == (len(job.Objects) > 0):
		return errors.New("give either the files, folders or - to judge, or --cluster")
	case c.output != "text" && c.output != "json":
		return fmt.Errorf("--output is text or json, not %q", c.output)
	case !slices.Contains([]admission.Operation{"", admission.Create, admission.Update, admission.Delete}, job.Operation):
		return fmt.Errorf("--operation is create, update or delete, not %q", c.operation)
	case len(job.Old) > 0 && (c.cluster.wanted || job.Operation != "" && job.Operation != admission.Update):
		return errors.New("--old is for updates of the objects in files")
	case len(job.Groups) > 0 && job.User == "":
		return errors.New("--group goes with --user")
	case slices.Contains(paths[slices.Index(paths, "-")+1:], "-"):
		return errors.New("standard input can be read only once: give - for one PATH")
	}
	return nil
}
