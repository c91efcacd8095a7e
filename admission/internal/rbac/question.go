package rbac

import (
	authorization "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apiserver/pkg/authorization/authorizer"
)

// Question returns a permission check as a live server takes it.
func Question(a authorizer.Attributes) authorization.SubjectAccessReviewSpec {
	var spec authorization.SubjectAccessReviewSpec
	if who := a.GetUser(); who != nil {
		spec.User, spec.UID, spec.Groups, spec.Extra = who.GetName(), who.GetUID(), who.GetGroups(), map[string]authorization.ExtraValue{}
		for key, values := range who.GetExtra() {
			spec.Extra[key] = values
		}
	}
	if !a.IsResourceRequest() {
		spec.NonResourceAttributes = &authorization.NonResourceAttributes{Path: a.GetPath(), Verb: a.GetVerb()}
		return spec
	}
	spec.ResourceAttributes = &authorization.ResourceAttributes{
		Namespace: a.GetNamespace(), Verb: a.GetVerb(), Group: a.GetAPIGroup(), Version: a.GetAPIVersion(),
		Resource: a.GetResource(), Subresource: a.GetSubresource(), Name: a.GetName(),
	}
	// An authorizer ignores a selector that does not parse.
	if requirements, _ := a.GetLabelSelector(); len(requirements) > 0 {
		spec.ResourceAttributes.LabelSelector = &authorization.LabelSelectorAttributes{RawSelector: labels.NewSelector().Add(requirements...).String()}
	}
	if requirements, _ := a.GetFieldSelector(); len(requirements) > 0 {
		spec.ResourceAttributes.FieldSelector = &authorization.FieldSelectorAttributes{RawSelector: fieldSelector(requirements).String()}
	}
	return spec
}

func fieldSelector(requirements fields.Requirements) fields.Selector {
	var terms []fields.Selector
	for _, r := range requirements {
		if r.Operator == selection.NotEquals {
			terms = append(terms, fields.OneTermNotEqualSelector(r.Field, r.Value))
		} else {
			terms = append(terms, fields.OneTermEqualSelector(r.Field, r.Value))
		}
	}
	return fields.AndSelectors(terms...)
}
