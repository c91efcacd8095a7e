package eval

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/manifest"
)

const pageSize = 500

// survey reads a cluster, and notes in its report what it could not.
type survey struct {
	client   dynamic.Interface
	report   *Report
	progress io.Writer
}

// miss notes a failed read. Only a lack of permission is expected: anything else also fails the command.
func (s *survey) miss(what string, err error) {
	line := fmt.Sprintf("%s: %v", what, err)
	if apierrors.IsForbidden(err) {
		line = what + ": not allowed"
	} else {
		s.report.Failure = errors.New("part of the cluster could not be read")
	}
	if !slices.Contains(s.report.unread, line) {
		s.report.unread = append(s.report.unread, line)
		fmt.Fprintln(s.progress, "warning: cannot list", line)
	}
}

// pages hands over a resource's objects a page at a time, and reports whether it got them all.
func (s *survey) pages(ctx context.Context, resource served, namespace string, take func([]unstructured.Unstructured) error) (bool, error) {
	options := metav1.ListOptions{Limit: pageSize}
	for {
		page, err := s.client.Resource(resource.GroupVersionResource).Namespace(namespace).List(ctx, options)
		// A list that outlasts etcd's history can go on from where it was, with the objects as they are now.
		if expired, ok := errors.AsType[*apierrors.StatusError](err); ok && apierrors.IsResourceExpired(err) {
			if next := expired.ErrStatus.Continue; next != "" && next != options.Continue {
				options.Continue = next
				continue
			}
		}
		if err != nil {
			if ctx.Err() == nil {
				s.miss(resource.GroupResource().String(), err)
			}
			return false, ctx.Err()
		}
		if err := take(page.Items); err != nil {
			return false, err
		}
		if options.Continue = page.GetContinue(); options.Continue == "" {
			return true, nil
		}
	}
}

// definition returns the CustomResourceDefinition of a kind that is not built in. Where there is none to read, a
// bare one names the resource: the server has defaulted its objects already.
func (s *survey) definition(ctx context.Context, resource served) []manifest.Document {
	if scheme.Scheme.Recognizes(resource.gvk()) || resource.Group == apiextensions.GroupName {
		return nil
	}
	definitions := s.client.Resource(apiextensions.SchemeGroupVersion.WithResource("customresourcedefinitions"))
	if crd, err := definitions.Get(ctx, resource.GroupResource().String(), metav1.GetOptions{}); err == nil {
		return []manifest.Document{{Object: crd.Object}}
	}
	return []manifest.Document{{Object: map[string]any{
		"apiVersion": apiextensions.SchemeGroupVersion.String(),
		"kind":       "CustomResourceDefinition",
		"metadata":   map[string]any{"name": resource.GroupResource().String()},
		"spec": map[string]any{
			"group": resource.Group,
			"names": map[string]any{"kind": resource.kind, "plural": resource.Resource},
			"scope": map[bool]string{true: "Namespaced", false: "Cluster"}[resource.namespaced],
			"versions": []any{map[string]any{"name": resource.Version, "served": true, "schema": map[string]any{
				"openAPIV3Schema": map[string]any{"type": "object", "x-kubernetes-preserve-unknown-fields": true},
			}}},
		},
	}}}
}

// surroundings reads the namespaces and parameters, and returns the kinds that it could not read in full.
func (s *survey) surroundings(ctx context.Context, resources []served, wanted interests) ([]manifest.Document, map[schema.GroupKind]bool, error) {
	var documents []manifest.Document
	partial := map[schema.GroupKind]bool{}
	for _, resource := range resources {
		if resource.GroupResource().String() != "namespaces" && !slices.Contains(wanted.paramKinds, resource.gvk()) {
			continue
		}
		documents = append(documents, s.definition(ctx, resource)...)
		complete, err := s.pages(ctx, resource, "", func(page []unstructured.Unstructured) error {
			for _, item := range page {
				documents = append(documents, manifest.Document{Object: item.Object})
			}
			return nil
		})
		if err != nil {
			return nil, nil, err
		}
		partial[resource.gvk().GroupKind()] = !complete
	}
	return documents, partial, nil
}
