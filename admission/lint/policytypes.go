package lint

import (
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/celcheck"
)

// visibleTypes returns what a policy's expressions can see.
func (s *subject) visibleTypes(w *world) celcheck.Policy {
	policy := celcheck.Policy{
		HasParams:     s.policy.ParamKind != nil || !s.knows("spec.paramKind"),
		MoreVariables: !s.knows("spec.variables"),
	}
	if kind := s.policy.ParamKind; kind != nil && s.knows("spec.paramKind") {
		policy.Params = w.schemaOf(schema.FromAPIVersionAndKind(kind.APIVersion, kind.Kind))
	}
	if s.policy.MatchConstraints == nil || !s.knows("spec.matchConstraints.resourceRules") {
		return policy
	}
	seen := map[schema.GroupVersionResource]bool{}
	for _, rule := range s.policy.MatchConstraints.ResourceRules {
		resources, all := resourcesOf(rule.Rule)
		policy.MoreKinds = policy.MoreKinds || !all
		for _, resource := range slices.DeleteFunc(resources, func(r schema.GroupVersionResource) bool { return seen[r] }) {
			seen[resource] = true
			kind := w.Catalog.KindFor(resource, "")
			if found := w.schemaOf(kind); found != nil && celcheck.Describes(found) {
				policy.Kinds = append(policy.Kinds, celcheck.Kind{Name: kind.GroupVersion().String() + " " + kind.Kind, Schema: found})
			} else {
				policy.MoreKinds = true
			}
		}
	}
	return policy
}

// schemaOf returns nil for a kind that is neither built in nor defined with a schema.
func (w *world) schemaOf(gvk schema.GroupVersionKind) *spec.Schema {
	resolved, _ := w.Catalog.ResolveSchema(gvk)
	return resolved
}

// maxTypedResources bounds the work on a rule that names a great many.
const maxTypedResources = 256

// resourcesOf spells a rule out, and reports whether that is all of it. Any version is read as v1.
func resourcesOf(rule admissionv1.Rule) (resources []schema.GroupVersionResource, all bool) {
	if len(rule.APIGroups)*len(rule.APIVersions)*len(rule.Resources) > maxTypedResources {
		return nil, false
	}
	for _, group := range rule.APIGroups {
		for _, version := range rule.APIVersions {
			for _, name := range rule.Resources {
				resources = append(resources, schema.GroupVersionResource{Group: group, Version: strings.Replace(version, wildcard, v1, 1), Resource: name})
			}
		}
	}
	return resources, true
}
