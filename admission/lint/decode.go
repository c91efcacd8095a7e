package lint

import (
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/strictdecode"
	"github.com/k8spolicy/pulumi-k8spolicy/internal/settings"
)

const (
	v1alpha1 = "v1alpha1"
	v1beta1  = "v1beta1"
	v1       = "v1"

	validatingPolicyKind = "ValidatingAdmissionPolicy"
	mutatingPolicyKind   = "MutatingAdmissionPolicy"
	budgetKind           = "PodDisruptionBudget"
)

// home returns the group and the versions of a kind that the rules know, or no versions.
func home(kind string) (group string, versions []string) {
	switch kind {
	case "ValidatingWebhookConfiguration", "MutatingWebhookConfiguration":
		return admissionv1.GroupName, []string{v1, v1beta1}
	case validatingPolicyKind, validatingPolicyKind + "Binding", mutatingPolicyKind, mutatingPolicyKind + "Binding":
		return admissionv1.GroupName, []string{v1, v1beta1, v1alpha1}
	case budgetKind, "Eviction":
		return policyv1.GroupName, []string{v1, v1beta1}
	case "PodSecurityPolicy":
		return policyv1.GroupName, []string{v1beta1}
	default:
		return "", nil
	}
}

func (s *subject) isKnownKind() bool {
	group, versions := home(s.Kind)
	return s.Group == group && slices.Contains(versions, s.Version)
}

// policySpec holds the fields of both sorts of policy.
type policySpec struct {
	admissionv1.ValidatingAdmissionPolicySpec
	mutations    []admissionv1.Mutation
	reinvocation admissionv1.ReinvocationPolicyType
}

func newSubject(input Input) *subject {
	s := &subject{Input: input, hidden: pathSet{}, counts: map[string]int{}}
	s.GroupVersionKind = (&unstructured.Unstructured{Object: input.Object}).GroupVersionKind()
	for _, path := range input.Unknown {
		s.hidden.add(path)
	}
	faults := strictdecode.Into(&s.meta, input.Object["metadata"], field.NewPath("metadata"))
	s.accepted = strings.Fields(strings.ReplaceAll(s.meta.Annotations[settings.Accept], ",", " "))
	if s.isKnownKind() {
		if whole, ok := s.decodeKind(); ok {
			faults = whole
		}
	}
	for _, err := range faults.Mistyped {
		s.report(invalid, err.Field, err.ErrorBody())
		s.hidden.add(err.Field)
	}
	for _, path := range faults.Unlisted {
		s.reportUnlisted(path)
	}
	return s
}

func (s *subject) reportUnlisted(path string) {
	s.report(unknownField, path, s.Kind+" has no such field")
}

// decodeKind reads a validating configuration and a mutating binding into their siblings' types, which have
// one more field each.
func (s *subject) decodeKind() (faults strictdecode.Faults, decoded bool) {
	switch {
	case strings.HasSuffix(s.Kind, "WebhookConfiguration"):
		s.webhooks = &admissionv1.MutatingWebhookConfiguration{}
		return strictdecode.Into(s.webhooks, s.Object, nil), true
	case strings.HasSuffix(s.Kind, "Binding"):
		var binding admissionv1.ValidatingAdmissionPolicyBinding
		s.binding = &binding.Spec
		return strictdecode.Into(&binding, s.Object, nil), true
	case s.Kind == validatingPolicyKind:
		var policy admissionv1.ValidatingAdmissionPolicy
		faults = strictdecode.Into(&policy, s.Object, nil)
		s.policy = &policySpec{ValidatingAdmissionPolicySpec: policy.Spec}
		return faults, true
	case s.Kind == mutatingPolicyKind:
		var policy admissionv1.MutatingAdmissionPolicy
		faults = strictdecode.Into(&policy, s.Object, nil)
		s.policy = fromMutating(policy.Spec)
		return faults, true
	case s.Kind == budgetKind:
		var budget policyv1.PodDisruptionBudget
		s.budget = &budget.Spec
		return strictdecode.Into(&budget, s.Object, nil), true
	default:
		return faults, false
	}
}

func fromMutating(spec admissionv1.MutatingAdmissionPolicySpec) *policySpec {
	return &policySpec{
		ValidatingAdmissionPolicySpec: admissionv1.ValidatingAdmissionPolicySpec{
			ParamKind:        spec.ParamKind,
			MatchConstraints: spec.MatchConstraints,
			MatchConditions:  spec.MatchConditions,
			FailurePolicy:    spec.FailurePolicy,
			Variables:        spec.Variables,
		},
		mutations:    spec.Mutations,
		reinvocation: spec.ReinvocationPolicy,
	}
}

// read decodes a field of a kind that is not judged. It is false if the value is unknown or does not fit.
func (s *subject) read(target any, fields ...string) bool {
	value, _, err := unstructured.NestedFieldNoCopy(s.Object, fields...)
	return err == nil && s.knows(strings.Join(fields, ".")) && len(strictdecode.Into(target, value, nil).Mistyped) == 0
}
