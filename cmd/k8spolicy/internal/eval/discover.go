package eval

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	registration "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/manifest"
)

// served is one version of a resource that can be listed.
type served struct {
	schema.GroupVersionResource
	kind       string
	namespaced bool
}

func (s served) gvk() schema.GroupVersionKind {
	return s.GroupVersion().WithKind(s.kind)
}

// interests are what policies and webhooks refer to.
type interests struct {
	rules      []registration.Rule
	paramKinds []schema.GroupVersionKind
}

func interestsOf(policies []manifest.Document) (interests, error) {
	var all interests
	for _, document := range policies {
		if !isRegistration(document) {
			continue
		}
		var fields struct {
			Webhooks []registration.ValidatingWebhook           `json:"webhooks"`
			Spec     registration.ValidatingAdmissionPolicySpec `json:"spec"` // A mutating policy has the same two fields.
		}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(document.Object, &fields); err != nil {
			return all, fmt.Errorf("%s: %w", at(document, ""), err)
		}
		for _, webhook := range fields.Webhooks {
			for _, rule := range webhook.Rules {
				all.rules = append(all.rules, rule.Rule)
			}
		}
		for _, rule := range cmp.Or(fields.Spec.MatchConstraints, &registration.MatchResources{}).ResourceRules {
			all.rules = append(all.rules, rule.Rule)
		}
		if kind := fields.Spec.ParamKind; kind != nil {
			all.paramKinds = append(all.paramKinds, schema.FromAPIVersionAndKind(kind.APIVersion, kind.Kind))
		}
	}
	return all, nil
}

// namesGroup reports whether a rule or a parameter kind is for a group.
func (i interests) namesGroup(group string) bool {
	return slices.ContainsFunc(i.rules, func(r registration.Rule) bool { return names(r.APIGroups, group) }) ||
		slices.ContainsFunc(i.paramKinds, func(k schema.GroupVersionKind) bool { return k.Group == group })
}

// subjects returns the resources that a rule names, each in the most stable version that one names.
func (i interests) subjects(resources []served) []served {
	var chosen []served
	for _, s := range resources {
		matches := func(r registration.Rule) bool {
			// "*" after the slash matches a resource itself as well as its subresources.
			resource := names(r.Resources, s.Resource) || slices.Contains(r.Resources, s.Resource+"/*") || slices.Contains(r.Resources, "*/*")
			return resource && names(r.APIGroups, s.Group) && names(r.APIVersions, s.Version)
		}
		taken := len(chosen) > 0 && chosen[len(chosen)-1].GroupResource() == s.GroupResource()
		if !taken && slices.ContainsFunc(i.rules, matches) {
			chosen = append(chosen, s)
		}
	}
	return chosen
}

func names(list []string, wanted string) bool {
	return slices.Contains(list, wanted) || slices.Contains(list, "*")
}

// discover returns the listable resources by group and name, the most stable version of each first.
func (s *survey) discover(client discovery.DiscoveryInterface, wanted interests) ([]served, error) {
	_, lists, err := client.ServerGroupsAndResources()
	failed, partly := discovery.GroupDiscoveryFailedErrorGroups(err)
	if err != nil && !partly {
		return nil, fmt.Errorf("reading the cluster's API: %w", err)
	}
	for _, gv := range slices.SortedFunc(maps.Keys(failed), func(a, b schema.GroupVersion) int { return cmp.Compare(a.String(), b.String()) }) {
		if wanted.namesGroup(gv.Group) {
			s.miss("the resources of "+gv.String(), failed[gv])
		}
	}
	var resources []served
	for _, list := range lists {
		gv := schema.FromAPIVersionAndKind(list.GroupVersion, "").GroupVersion()
		for _, r := range list.APIResources {
			if judgeable(r) {
				resources = append(resources, served{gv.WithResource(r.Name), r.Kind, r.Namespaced})
			}
		}
	}
	slices.SortFunc(resources, func(a, b served) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Resource, b.Resource), version.CompareKubeAwareVersionStrings(b.Version, a.Version))
	})
	return resources, nil
}

// judgeable leaves out what cannot be written, such as metrics: no such object ever meets admission.
func judgeable(r metav1.APIResource) bool {
	return !strings.Contains(r.Name, "/") && slices.Contains(r.Verbs, "list") && slices.Contains(r.Verbs, "create")
}
