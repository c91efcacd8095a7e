package lint

import (
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

func (s *subject) checkBinding() {
	spec, path := s.binding, field.NewPath("spec")
	if spec.PolicyName == "" {
		s.refuse(field.Required(path.Child("policyName"), ""))
	} else {
		s.refuseValue(path.Child("policyName"), spec.PolicyName, content.IsDNS1123Subdomain(spec.PolicyName))
	}
	if spec.ParamRef != nil {
		s.checkParamRef(spec.ParamRef, path.Child("paramRef"))
	}
	if spec.MatchResources != nil {
		s.checkMatchResources(spec.MatchResources, path.Child("matchResources"))
	}
	if !s.mutating() {
		s.checkActions(spec.ValidationActions, path.Child("validationActions"))
	} else if spec.ValidationActions != nil {
		s.reportUnlisted("spec.validationActions")
	}
}

func (s *subject) checkParamRef(ref *admissionv1.ParamRef, path *field.Path) {
	if (ref.Name == "") == (ref.Selector == nil) {
		s.refuse(field.Invalid(path, field.OmitValueType{}, "exactly one of name and selector must be set"))
	}
	s.refuseValue(path.Child("name"), ref.Name, content.IsPathSegmentName(ref.Name))
	s.checkSelector(ref.Selector, path.Child("selector"))
	// Only v1alpha1 has a default.
	if ref.ParameterNotFoundAction != nil || s.Version != v1alpha1 {
		requireOneOf(s, path.Child("parameterNotFoundAction"), ref.ParameterNotFoundAction, admissionv1.AllowAction, admissionv1.DenyAction)
	}
}

func (s *subject) checkActions(actions []admissionv1.ValidationAction, path *field.Path) {
	seen := distinct{}
	for i := range actions {
		oneOf(s, path.Index(i), &actions[i], admissionv1.Audit, admissionv1.Deny, admissionv1.Warn)
		seen.add(s, path.Index(i), string(actions[i]))
	}
	if len(actions) == 0 {
		s.refuse(field.Required(path, "must list Deny, Warn or Audit"))
	} else if seen[string(admissionv1.Deny)] && seen[string(admissionv1.Warn)] {
		s.refuse(field.Invalid(path, actions, "must not hold both Deny and Warn"))
	}
}

// checkBindings finds policies and bindings that lack their other half.
func (w *world) checkBindings(judged []*subject) {
	type policyKey struct{ kind, name string }
	bound := map[policyKey]bool{}
	for _, s := range w.subjects {
		// A binding whose policy is not known is listed under the empty name, and may bind any.
		if s.binding != nil && (s.binding.PolicyName != "" || !s.knows("spec.policyName")) {
			bound[policyKey{s.policyKind(), s.binding.PolicyName}] = true
		}
	}
	for _, s := range judged {
		switch {
		case s.binding != nil && s.binding.PolicyName != "":
			w.checkReferences(s)
		case s.policy != nil && !s.Partial && s.meta.Name != "":
			if !bound[policyKey{s.Kind, s.meta.Name}] && !bound[policyKey{s.Kind, ""}] {
				s.report(policyUnbound, "metadata.name", fmt.Sprintf("No %sBinding in sight names this policy", s.Kind))
			}
		}
	}
}

func (s *subject) policyKind() string { return strings.TrimSuffix(s.Kind, "Binding") }

func (w *world) checkReferences(s *subject) {
	kind := schema.GroupKind{Group: s.Group, Kind: s.policyKind()}
	policies := w.named(kind, s.binding.PolicyName)
	if len(policies) == 0 && !w.hasUnnamed(kind) {
		s.report(bindingDangling, "spec.policyName", fmt.Sprintf("No %s named %q is in sight", kind.Kind, s.binding.PolicyName))
	}
	if len(policies) == 0 || policies[0].policy == nil || policies[0].policy.ParamKind == nil {
		return
	}
	policy, ref := policies[0], s.binding.ParamRef
	paramKind := schema.FromAPIVersionAndKind(policy.policy.ParamKind.APIVersion, policy.policy.ParamKind.Kind).GroupKind()
	switch {
	case !s.knows("spec.paramRef") || !policy.knows("spec.paramKind"):
	case ref == nil && !policy.expectsNoParams():
		s.report(bindingDangling, "spec.paramRef", fmt.Sprintf("The policy takes a %s, and the binding names none, so params is null", paramKind.Kind))
	case ref != nil && !w.mayHoldParam(paramKind, ref):
		wanted := "that matches the selector"
		if ref.Name != "" {
			wanted = fmt.Sprintf("named %q", strings.TrimPrefix(ref.Namespace+"/"+ref.Name, "/"))
		}
		s.report(bindingDangling, "spec.paramRef", fmt.Sprintf("No %s %s is in sight, and parameterNotFoundAction is %s",
			paramKind.Kind, wanted, ptr.Deref(ref.ParameterNotFoundAction, admissionv1.DenyAction)))
	}
}

// expectsNoParams reports whether a policy may be written for a binding that gives it none.
func (s *subject) expectsNoParams() bool {
	var sources strings.Builder
	for _, condition := range s.policy.MatchConditions {
		sources.WriteString(condition.Expression)
	}
	for _, variable := range s.policy.Variables {
		sources.WriteString(variable.Expression)
	}
	for _, validation := range s.policy.Validations {
		// A lone "params != null" demands them.
		if strings.ContainsAny(validation.Expression, "|?") {
			sources.WriteString(validation.Expression)
		}
	}
	text := strings.Join(strings.Fields(sources.String()), "")
	return !s.knows("spec") || strings.Contains(text, "params==null") || strings.Contains(text, "params!=null")
}

func (w *world) mayHoldParam(kind schema.GroupKind, ref *admissionv1.ParamRef) bool {
	// An object with no namespace may be applied to any.
	inNamespace := func(s *subject) bool {
		return ref.Namespace == "" || s.meta.Namespace == "" || s.meta.Namespace == ref.Namespace
	}
	if ref.Name != "" {
		return w.hasUnnamed(kind) || slices.ContainsFunc(w.named(kind, ref.Name), inNamespace)
	}
	return ref.Selector == nil || slices.ContainsFunc(w.byKind[kind], func(s *subject) bool {
		return inNamespace(s) && s.labels().match(ref.Selector) != no
	})
}
