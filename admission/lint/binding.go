package lint

import (
	"fmt"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
)

// checkBindings finds policies with no binding, and bindings with no policy or parameter.
func (w *world) checkBindings(judged []*subject) {
	type policyKey struct{ kind, name string }
	bound := map[policyKey]bool{}
	for s := range w.subjectsOf(w.Entries) {
		// A binding whose policy is not known is listed under the empty name, and may bind any.
		if s.binding != nil && (s.binding.PolicyName != "" || !s.knows("spec.policyName")) {
			bound[policyKey{s.policyKind(), s.binding.PolicyName}] = true
		}
	}
	for _, s := range judged {
		switch {
		case s.binding != nil && s.binding.PolicyName != "":
			w.checkReferences(s)
		case s.policy != nil && !s.Patch && s.meta.Name != "":
			if !bound[policyKey{s.Kind, s.meta.Name}] && !bound[policyKey{s.Kind, ""}] {
				s.report(policyUnbound, "metadata.name", fmt.Sprintf("No %sBinding that names this policy was found", s.Kind))
			}
		}
	}
}

func (s *subject) policyKind() string { return strings.TrimSuffix(s.Kind, "Binding") }

func (s *subject) policyGroupKind() schema.GroupKind {
	return schema.GroupKind{Group: s.Group, Kind: s.policyKind()}
}

func (w *world) checkReferences(s *subject) {
	kind := s.policyGroupKind()
	policy := w.first(kind, s.binding.PolicyName)
	if policy == nil && !w.hasUnnamed(kind) {
		s.advise(bindingDangling, "spec.policyName",
			fmt.Sprintf("No %s named %q was found. The binding enforces nothing. Correct the name, or add the policy.", kind.Kind, s.binding.PolicyName))
	}
	if policy == nil || policy.policy == nil {
		return
	}
	if s.checkOverlapWith(policy); policy.policy.ParamKind == nil {
		return
	}
	ref := s.binding.ParamRef
	paramKind := policy.policy.Params().GroupKind()
	switch {
	case !s.knows("spec.paramRef") || !policy.knows("spec.paramKind"):
	case ref == nil && !policy.expectsNoParams():
		s.report(bindingDangling, "spec.paramRef", fmt.Sprintf("The policy takes a %s, and the binding names none, so params is null", paramKind.Kind))
	case ref != nil && !w.mayHoldParam(paramKind, ref):
		wanted := "that matches the selector"
		if ref.Name != "" {
			wanted = fmt.Sprintf("named %q", strings.TrimPrefix(ref.Namespace+"/"+ref.Name, "/"))
		}
		s.report(bindingDangling, "spec.paramRef", fmt.Sprintf("No %s %s was found, and parameterNotFoundAction is %s",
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
		// A validation that is only "params != null" requires parameters. With || or ?:, it may handle their absence.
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
		return w.hasUnnamed(kind) || w.any(w.Named(kind, ref.Name), inNamespace)
	}
	return ref.Selector == nil || w.any(w.OfKind(kind), func(s *subject) bool {
		return inNamespace(s) && s.labels().match(ref.Selector) != no
	})
}
