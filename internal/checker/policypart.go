package checker

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// policyPart identifies a policy or, if binding is set, any binding of that policy. Neither takes effect without the
// other.
type policyPart struct {
	policyKind, policy string
	binding            bool
}

func policyPartOf(object map[string]any) policyPart {
	part := policyPart{policy: meta(object).GetName()}
	if part.policyKind, part.binding = strings.CutSuffix(kindOf(object).Kind, "Binding"); part.binding {
		part.policy, _, _ = unstructured.NestedString(object, "spec", "policyName")
	}
	return part
}

func (p policyPart) asPolicy() policyPart  { return policyPart{p.policyKind, p.policy, false} }
func (p policyPart) asBinding() policyPart { return policyPart{p.policyKind, p.policy, true} }

// counterpart returns the binding for a policy, and the policy for a binding.
func (p policyPart) counterpart() policyPart { return policyPart{p.policyKind, p.policy, !p.binding} }
