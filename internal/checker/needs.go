package checker

import (
	"cmp"
	"slices"

	registration "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/k8spolicy/pulumi-k8spolicy/admission"
)

// policyNeeds are the resources that policies and webhooks match, and the kinds that they take as parameters.
type policyNeeds struct {
	rules      []registration.Rule
	paramKinds []schema.GroupVersionKind
}

func needsOf(objects []map[string]any) policyNeeds {
	var all policyNeeds
	for _, object := range objects {
		if !isRegistration(object) {
			continue
		}
		// Only these fields are decoded, since others may hold a value that is not known yet.
		var matching struct {
			Webhooks []struct {
				Rules []registration.RuleWithOperations `json:"rules"`
			} `json:"webhooks"`
			Spec struct {
				MatchConstraints *registration.MatchResources `json:"matchConstraints"`
			} `json:"spec"`
		}
		var parameters struct {
			Spec struct {
				ParamKind *registration.ParamKind `json:"paramKind"`
			} `json:"spec"`
		}
		// The engine reports a policy that cannot be decoded.
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(object, &matching)
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(object, &parameters)

		for _, webhook := range matching.Webhooks {
			for _, rule := range webhook.Rules {
				all.rules = append(all.rules, rule.Rule)
			}
		}
		for _, rule := range cmp.Or(matching.Spec.MatchConstraints, &registration.MatchResources{}).ResourceRules {
			all.rules = append(all.rules, rule.Rule)
		}
		if kind := parameters.Spec.ParamKind; kind != nil {
			all.paramKinds = union(all.paramKinds, []schema.GroupVersionKind{schema.FromAPIVersionAndKind(kind.APIVersion, kind.Kind)})
		}
	}
	return all
}

// matches reports whether a rule names a version of a resource.
func (i policyNeeds) matches(resource schema.GroupVersionResource) bool {
	return slices.ContainsFunc(i.rules, func(rule registration.Rule) bool {
		return namesResource(rule, resource.GroupResource()) && includes(rule.APIVersions, resource.Version)
	})
}

// matchesAnyVersion is matches for a request that a server converts to the version of the rule.
func (i policyNeeds) matchesAnyVersion(resource schema.GroupResource) bool {
	return slices.ContainsFunc(i.rules, func(rule registration.Rule) bool { return namesResource(rule, resource) })
}

func namesResource(rule registration.Rule, resource schema.GroupResource) bool {
	// "*" after the slash matches a resource itself as well as its subresources.
	named := includes(rule.Resources, resource.Resource) || slices.Contains(rule.Resources, resource.Resource+"/*") || slices.Contains(rule.Resources, "*/*")
	return named && includes(rule.APIGroups, resource.Group)
}

func (i policyNeeds) matchesGroup(group string) bool {
	return slices.ContainsFunc(i.rules, func(rule registration.Rule) bool { return includes(rule.APIGroups, group) })
}

// consults reports whether objects of a kind bear on the verdicts of others.
func (i policyNeeds) consults(kind schema.GroupKind) bool {
	return kind == definitionKind.GroupKind() || slices.Contains(admission.ConsultedKinds(), kind) ||
		slices.ContainsFunc(i.paramKinds, func(param schema.GroupVersionKind) bool { return param.GroupKind() == kind })
}

func includes(list []string, wanted string) bool {
	return slices.Contains(list, wanted) || slices.Contains(list, "*")
}

func union[T comparable](list, more []T) []T {
	for _, element := range more {
		if !slices.Contains(list, element) {
			list = append(list, element)
		}
	}
	return list
}
