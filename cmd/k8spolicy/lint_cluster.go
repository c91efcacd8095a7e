package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/pager"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/lint"
)

// lintedKinds are those that the rules judge, and contextKinds those that they only consult.
var (
	lintedKinds = []string{
		"ValidatingWebhookConfiguration.admissionregistration.k8s.io", "MutatingWebhookConfiguration.admissionregistration.k8s.io",
		"ValidatingAdmissionPolicy.admissionregistration.k8s.io", "ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io",
		"MutatingAdmissionPolicy.admissionregistration.k8s.io", "MutatingAdmissionPolicyBinding.admissionregistration.k8s.io",
		"PodDisruptionBudget.policy",
	}
	contextKinds = []string{
		"Namespace", "Service", "Deployment.apps", "StatefulSet.apps", "DaemonSet.apps",
		"HorizontalPodAutoscaler.autoscaling", "CustomResourceDefinition.apiextensions.k8s.io",
	}
)

// readCluster lists what the rules need. Unless judge is set, all of it is context for the given inputs.
func (c *lintCommand) readCluster(cmd *cobra.Command, given []lint.Input, judge bool) ([]lint.Input, error) {
	config, err := c.cluster.restConfig()
	if err != nil {
		return nil, err
	}
	reader, err := newLintReader(config)
	if err != nil {
		return nil, fmt.Errorf("reading the cluster: %w", err)
	}
	kinds := slices.Concat(lintedKinds, contextKinds)
	var live []lint.Input
	for i := 0; i < len(kinds); i++ {
		judged := judge && i < len(lintedKinds)
		objects, err := reader.list(cmd.Context(), kinds[i], i >= len(lintedKinds)+len(contextKinds))
		if apierrors.IsForbidden(err) && !judged {
			cmd.PrintErrf("warning: not allowed to list %s, so none is in sight\n", kinds[i])
		} else if err != nil {
			return nil, fmt.Errorf("listing %s: %w", kinds[i], err)
		}
		for _, object := range objects {
			live = append(live, lint.Input{Object: object, Context: !judged})
		}
		if i == len(lintedKinds)-1 {
			kinds = appendParamKinds(kinds, slices.Concat(given, live))
		}
	}
	return live, nil
}

func appendParamKinds(kinds []string, inputs []lint.Input) []string {
	for _, input := range inputs {
		param, _, _ := unstructured.NestedStringMap(input.Object, "spec", "paramKind")
		kind := schema.FromAPIVersionAndKind(param["apiVersion"], param["kind"]).GroupKind().String()
		if param["kind"] != "" && !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

type lintReader struct {
	mapper   meta.RESTMapper
	whole    dynamic.Interface
	metadata metadata.Interface
}

func newLintReader(config *rest.Config) (*lintReader, error) {
	config.WarningHandler = rest.NoWarnings{}
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	groups, err := restmapper.GetAPIGroupResources(client)
	if err != nil {
		return nil, err
	}
	reader := &lintReader{mapper: restmapper.NewDiscoveryRESTMapper(groups)}
	if reader.whole, err = dynamic.NewForConfig(config); err != nil {
		return nil, err
	}
	reader.metadata, err = metadata.NewForConfig(config)
	return reader, err
}

// list returns nothing for a kind that the cluster does not serve. Parameters may be Secrets, and only their
// names and labels matter, so onlyMetadata leaves the rest on the server.
func (r *lintReader) list(ctx context.Context, kind string, onlyMetadata bool) ([]map[string]any, error) {
	mapping, err := r.mapper.RESTMapping(schema.ParseGroupKind(kind))
	if meta.IsNoMatchError(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		if onlyMetadata {
			return r.metadata.Resource(mapping.Resource).List(ctx, options)
		}
		return r.whole.Resource(mapping.Resource).List(ctx, options)
	})
	var objects []map[string]any
	err = pages.EachListItem(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
		object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(item)
		if err != nil {
			return err
		}
		unstructured.RemoveNestedField(object, "metadata", "managedFields")
		object["apiVersion"], object["kind"] = mapping.GroupVersionKind.ToAPIVersionAndKind()
		objects = append(objects, object)
		return nil
	})
	return objects, err
}
