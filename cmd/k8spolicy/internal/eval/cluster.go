package eval

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/k8spolicy/pulumi-k8spolicy/admission"
	"github.com/k8spolicy/pulumi-k8spolicy/internal/manifest"
)

func (j Job) judgeCluster(ctx context.Context, policies []manifest.Document) (*Report, error) {
	wanted, err := interestsOf(policies)
	if err != nil {
		return nil, err
	}
	s, resources, err := j.connect(wanted)
	if err != nil {
		return nil, err
	}
	subjects := slices.DeleteFunc(wanted.subjects(resources), func(r served) bool { return j.Namespace != "" && !r.namespaced })
	live, partial, err := s.surroundings(ctx, resources, wanted)
	if err != nil {
		return nil, err
	}
	for _, resource := range subjects {
		live = append(live, s.definition(ctx, resource)...)
	}
	engine, err := newEngine(slices.Concat(live, policies), admission.Config{Partial: func(kind schema.GroupKind) bool { return partial[kind] }})
	if err != nil {
		return nil, err
	}
	defer engine.Close()

	for i, resource := range subjects {
		start := len(s.report.entries)
		_, err := s.pages(ctx, resource, j.Namespace, func(page []unstructured.Unstructured) error {
			entries, err := j.judgePage(ctx, engine, page)
			s.report.entries = append(s.report.entries, entries...)
			fmt.Fprintf(j.Stderr, "[%d/%d] %s: %s\n", i+1, len(subjects), resource.GroupResource(), counted(len(s.report.entries)-start))
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return s.report, nil
}

func (j Job) connect(wanted interests) (*survey, []served, error) {
	config := rest.CopyConfig(j.Cluster)
	config.WarningHandler = rest.NoWarnings{} // They are about the versions that we list, not the user's.
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, nil, err
	}
	api, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, nil, err
	}
	s := &survey{client: client, report: &Report{live: true}, progress: j.Stderr}
	resources, err := s.discover(api, wanted)
	return s, resources, err
}

// judgePage judges each object as if it were created again, and as if it were updated with no change: a policy
// meets an existing object in either way.
func (j Job) judgePage(ctx context.Context, engine *admission.Engine, page []unstructured.Unstructured) ([]entry, error) {
	operations := []admission.Operation{admission.Create, admission.Update}
	if j.Operation != "" {
		operations = []admission.Operation{j.Operation}
	}
	entries := make([]entry, len(page))
	err := inParallel(len(page), func(i int) error {
		merged := admission.Result{Verdict: admission.Allow}
		for _, operation := range operations {
			result, err := engine.Evaluate(ctx, j.request(operation, page[i].Object, page[i].Object))
			if err != nil {
				return err
			}
			merge(&merged, result)
		}
		entries[i] = newEntry(manifest.Document{Object: page[i].Object}, "", merged)
		return nil
	})
	return entries, cmp.Or(ctx.Err(), err)
}

func merge(into *admission.Result, from admission.Result) {
	if from.Verdict.Graver(into.Verdict) {
		into.Verdict = from.Verdict
	}
	if len(into.Patch) == 0 {
		into.Patch = from.Patch
	}
	into.Namespace, into.Reasons, into.Webhooks = from.Namespace, union(into.Reasons, from.Reasons), union(into.Webhooks, from.Webhooks)
}

func union[T comparable](list, more []T) []T {
	return append(list, slices.DeleteFunc(more, func(element T) bool { return slices.Contains(list, element) })...)
}
