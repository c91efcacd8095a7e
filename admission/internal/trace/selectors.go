package trace

import (
	"maps"
	"slices"

	registration "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/unknown"
)

// Where a match rests on something unknown, these functions drop that part of it and report the doubt. What does
// not match the wider form cannot match at all.

// WidenObjectSelector drops the requirements on unknown labels of the object or the old object.
func (t *Trace) WidenObjectSelector(selector *metav1.LabelSelector) *metav1.LabelSelector {
	labels := unknown.Merge(t.Object.At("metadata", "labels"), t.OldObject.At("metadata", "labels"))
	return place{t, "object.metadata.labels", labels}.widen(selector)
}

// WidenNamespaceSelector drops the requirements on unknown labels of the request's namespace.
func (t *Trace) WidenNamespaceSelector(selector *metav1.LabelSelector, a admission.Attributes) *metav1.LabelSelector {
	if a.GetResource().Resource == "namespaces" && a.GetObject() != nil {
		return place{t, "object.metadata.labels", t.Object.At("metadata", "labels")}.widen(selector)
	}
	return place{t, "namespaceObject.metadata.labels", t.Namespace.At("metadata", "labels")}.widen(selector)
}

func (p place) widen(selector *metav1.LabelSelector) *metav1.LabelSelector {
	if p.gaps == nil || selector == nil {
		return selector
	}
	doubted := func(key string) bool {
		label := p.field(key)
		if label.gaps != nil {
			label.doubt()
		}
		return label.gaps != nil
	}
	wider := selector.DeepCopy()
	for _, key := range slices.Sorted(maps.Keys(wider.MatchLabels)) {
		if doubted(key) {
			delete(wider.MatchLabels, key)
		}
	}
	wider.MatchExpressions = slices.DeleteFunc(wider.MatchExpressions, func(r metav1.LabelSelectorRequirement) bool { return doubted(r.Key) })
	return wider
}

// Widen does the same for both selectors of a policy or a binding, and for resourceNames if the name is unknown.
func (t *Trace) Widen(match *registration.MatchResources, a admission.Attributes) *registration.MatchResources {
	if match == nil {
		return nil
	}
	wider := *match
	wider.ObjectSelector = t.WidenObjectSelector(match.ObjectSelector)
	wider.NamespaceSelector = t.WidenNamespaceSelector(match.NamespaceSelector, a)
	name := place{t, "request.name", t.NameGap}
	named := func(rule registration.NamedRuleWithOperations) bool { return len(rule.ResourceNames) > 0 }
	if name.gaps != nil && slices.ContainsFunc(slices.Concat(match.ResourceRules, match.ExcludeResourceRules), named) {
		name.doubt()
		wider.ExcludeResourceRules = slices.DeleteFunc(slices.Clone(match.ExcludeResourceRules), named)
		wider.ResourceRules = slices.Clone(match.ResourceRules)
		for i := range wider.ResourceRules {
			wider.ResourceRules[i].ResourceNames = nil
		}
	}
	return &wider
}

// Undefined reports whether nothing defines the object's kind, so that its resource has no known name.
func (t *Trace) Undefined() bool {
	return t.Kind.Plural == ""
}

// MayMatchUndefined reports whether a rule is for the request's group and operation.
func (t *Trace) MayMatchUndefined(rule registration.RuleWithOperations) bool {
	return names(rule.APIGroups, t.Kind.Group) && names(rule.Operations, registration.OperationType(t.Operation))
}

// UndefinedDoubt says what is missing for an undefined kind.
func (t *Trace) UndefinedDoubt() string {
	return "the resource name, scope and defaults of " + t.Kind.Kind + " in " + t.Kind.GroupVersion().String() +
		" are not known, since it is not built in and no CustomResourceDefinition of it was given"
}

func names[S ~string](list []S, wanted S) bool {
	return slices.Contains(list, wanted) || slices.Contains(list, "*")
}
