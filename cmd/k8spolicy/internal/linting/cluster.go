package linting

import (
	"context"
	"fmt"
	"io"
	"slices"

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

// AddCluster appends the cluster's objects to the inputs. Unless judge is set, all of them are only context.
func AddCluster(ctx context.Context, config *rest.Config, inputs []lint.Input, judge bool, warnings io.Writer) ([]lint.Input, error) {
	reader, err := newReader(config)
	if err != nil {
		return nil, fmt.Errorf("reading the cluster: %w", err)
	}
	add := func(kind string, judged, onlyMetadata bool) error {
		objects, err := reader.list(ctx, kind, onlyMetadata)
		if apierrors.IsForbidden(err) && !judged {
			fmt.Fprintf(warnings, "warning: not allowed to list %s, so none is in sight\n", kind)
		} else if err != nil {
			return fmt.Errorf("listing %s: %w", kind, err)
		}
		for _, object := range objects {
			inputs = append(inputs, lint.Input{Object: object, Context: !judged})
		}
		return nil
	}
	kinds := slices.Concat(lintedKinds, contextKinds)
	for _, kind := range kinds {
		if err := add(kind, judge && slices.Contains(lintedKinds, kind), false); err != nil {
			return nil, err
		}
	}
	for _, kind := range paramKinds(inputs, kinds) {
		if err := add(kind, false, true); err != nil {
			return nil, err
		}
	}
	return inputs, nil
}

// paramKinds returns the kinds that policies take as parameters, except those listed already.
func paramKinds(inputs []lint.Input, listed []string) []string {
	var kinds []string
	for _, input := range inputs {
		param, _, _ := unstructured.NestedStringMap(input.Object, "spec", "paramKind")
		kind := schema.FromAPIVersionAndKind(param["apiVersion"], param["kind"]).GroupKind().String()
		if param["kind"] != "" && !slices.Contains(listed, kind) && !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

type reader struct {
	mapper   meta.RESTMapper
	whole    dynamic.Interface
	metadata metadata.Interface
}

func newReader(config *rest.Config) (*reader, error) {
	config.WarningHandler = rest.NoWarnings{}
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	groups, err := restmapper.GetAPIGroupResources(client)
	if err != nil {
		return nil, err
	}
	r := &reader{mapper: restmapper.NewDiscoveryRESTMapper(groups)}
	if r.whole, err = dynamic.NewForConfig(config); err != nil {
		return nil, err
	}
	r.metadata, err = metadata.NewForConfig(config)
	return r, err
}

// list returns nothing for a kind that the cluster does not serve. Parameters may be Secrets, and only their
// names and labels matter, so onlyMetadata leaves the rest on the server.
func (r *reader) list(ctx context.Context, kind string, onlyMetadata bool) ([]map[string]any, error) {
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
