package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/k8spolicy/pulumi-k8spolicy/admission"
	"github.com/k8spolicy/pulumi-k8spolicy/internal/checker"
)

var operations = []string{"create", "update", "delete", "connect"}

type evalCommand struct {
	eval                    checker.Eval
	operation, user, output string
	groups, extra           []string
	sources                 sourceFlags
}

func newEvalCommand() *cobra.Command {
	var c evalCommand
	cmd := &cobra.Command{
		Use:   "eval --policies PATH [--cluster] [PATH...]",
		Short: "Say what admission policies would do to objects",
		Long: `Judge objects by admission policies with the API server's own code, and list the webhooks that it would call.

A PATH is a file, a folder or - for standard input. --policies holds the policies, bindings and webhook
configurations, with their parameters, Namespaces, CRDs and roles. A namespace that is not given has only its name
label. With --cluster, the cluster's namespaces, parameters and roles count too; with --cluster and no PATH, the
objects that exist today are judged. Nothing is written to the cluster.

A verdict is allow, warn, deny, or unknown if it rests on something that is not known. The exit status is 1 if
an object is denied or, with --expect, if a verdict is not the expected one.`,
		Example: `  k8spolicy eval --policies policies/ workloads/
  helm template ./chart | k8spolicy eval --policies policies/ --pods -n shop -
  k8spolicy eval --policies policy.yaml --expect expected.tsv cases.yaml
  k8spolicy eval --policies policies/ --old live.yaml --user alice --group dev changed.yaml
  k8spolicy eval --policies policies/ --subresource scale --old deployment.yaml scale.yaml
  k8spolicy eval --cluster --live-policies workloads/
  k8spolicy eval --policies new-policy.yaml --cluster`,
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&c.eval.Policies, "policies", nil, "`PATH` of policies, bindings, webhook configurations, parameters, Namespaces, CRDs and roles (repeatable)")
	flags.BoolVar(&c.eval.LivePolicies, "live-policies", false, "with --cluster, also judge by the cluster's own policies and webhooks")
	flags.StringVar(&c.eval.Expect, "expect", "", "`FILE` of expected verdicts: kind, name and verdict on each line")
	flags.StringVar(&c.operation, "operation", "", "create, update, delete or connect (default: create; for a cluster's objects, create and update)")
	flags.StringVar(&c.eval.Subresource, "subresource", "", "`NAME` of the subresource that the objects are sent to, such as scale, eviction or exec")
	flags.StringArrayVar(&c.eval.Old, "old", nil, "`PATH` of the objects as they are stored now: one found here is updated (repeatable)")
	flags.StringVar(&c.user, "user", "", "`NAME` of the user who makes the requests (default: unknown)")
	flags.StringArrayVar(&c.groups, "group", nil, "`NAME` of a group of that user (repeatable)")
	flags.StringArrayVar(&c.extra, "user-extra", nil, "`KEY=VALUE` in that user's extra information (repeatable; default: unknown)")
	flags.BoolVar(&c.eval.Pods, "pods", false, "also judge what a workload's controller would create, down to its pods")
	flags.BoolVar(&c.eval.Validate, "validate", false, "deny an object that is invalid as given (default: warn of it)")
	flags.BoolVar(&c.eval.Explain, "explain", false, "show how each policy and binding evaluated each object")
	flags.StringVarP(&c.eval.Namespace, "namespace", "n", "", "namespace of objects that name none; for a cluster's objects, the only one to judge")
	flags.StringVarP(&c.output, "output", "o", "text", "text or json")
	complete(cmd, "output", fixed("text", "json"))
	complete(cmd, "operation", fixed(operations...))
	complete(cmd, "subresource", fixed("attach", "binding", "ephemeralcontainers", "eviction", "exec", "portforward", "proxy", "resize", "scale", "status", "token"))
	c.sources.register(cmd)
	c.sources.cluster.offer(cmd, "read namespaces, parameters and roles from the cluster; with no PATH, judge the cluster's objects")
	return cmd
}

func (c *evalCommand) run(cmd *cobra.Command, paths []string) error {
	eval := c.eval
	eval.Objects, eval.Operation, eval.Progress = paths, admission.Operation(strings.ToUpper(c.operation)), cmd.ErrOrStderr()
	extra, err := parseExtra(c.extra)
	if err := errors.Join(c.checkUsage(eval), err); err != nil {
		return err
	}
	eval.User = admission.NewUser(c.user, c.groups, extra)
	sources, warnings, err := c.sources.open(cmd)
	if err != nil {
		return err
	}
	eval.Sources = sources
	verdicts, runErr := eval.Run(cmd.Context())
	warnings.Close()
	if verdicts == nil {
		return runErr
	}
	if c.output == "json" {
		verdicts.WriteUnmet(cmd.ErrOrStderr())
		err = verdicts.WriteJSON(cmd.OutOrStdout())
	} else {
		err = verdicts.WriteText(cmd.OutOrStdout())
	}
	if err = errors.Join(err, runErr); err == nil && !verdicts.Passed() {
		return errFound
	}
	return err
}

// parseExtra returns nil, which is unknown, for no pair. An empty pair says that there is nothing.
func parseExtra(pairs []string) (map[string][]string, error) {
	if len(pairs) == 0 {
		return nil, nil
	}
	extra := map[string][]string{}
	for _, pair := range pairs {
		if key, value, ok := strings.Cut(pair, "="); ok && key != "" {
			extra[key] = append(extra[key], value)
		} else if pair != "" {
			return nil, fmt.Errorf("--user-extra is KEY=VALUE, not %q", pair)
		}
	}
	return extra, nil
}

func (c *evalCommand) checkUsage(eval checker.Eval) error {
	paths, ofCluster := slices.Concat(eval.Policies, eval.Old, eval.Objects), len(eval.Objects) == 0
	switch {
	case eval.LivePolicies && !c.sources.cluster.wanted:
		return errors.New("--live-policies goes with --cluster")
	case len(eval.Policies) == 0 && !eval.LivePolicies:
		return errors.New("--policies is required, unless you give --cluster --live-policies")
	case ofCluster && !c.sources.cluster.wanted:
		return errors.New("give either the files, folders or - to judge, or --cluster")
	case c.output != "text" && c.output != "json":
		return fmt.Errorf("--output is text or json, not %q", c.output)
	case c.operation != "" && !slices.Contains(operations, strings.ToLower(c.operation)):
		return fmt.Errorf("--operation is create, update, delete or connect, not %q", c.operation)
	case eval.Operation == admission.Connect && eval.Subresource == "":
		return errors.New("--operation connect goes with --subresource, such as exec")
	case ofCluster && eval.Subresource != "":
		return errors.New("--subresource is for the objects in files")
	case len(eval.Old) > 0 && (ofCluster || eval.Subresource == "" && eval.Operation != "" && eval.Operation != admission.Update):
		return errors.New("--old is for updates and subresources of the objects in files")
	case len(c.groups) > 0 && c.user == "":
		return errors.New("--group goes with --user")
	case len(c.extra) > 0 && c.user == "":
		return errors.New("--user-extra goes with --user")
	case slices.Contains(paths[slices.Index(paths, "-")+1:], "-"):
		return errors.New("standard input can be read only once: give - for one PATH")
	}
	return nil
}
