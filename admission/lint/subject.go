package lint

import (
	"cmp"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// subject is an object being judged, and what has been found in it.
type subject struct {
	Input
	schema.GroupVersionKind
	meta metav1.ObjectMeta

	// At most one of these is set. Every version of a kind has the fields of v1.
	webhooks *admissionv1.MutatingWebhookConfiguration
	policy   *policySpec
	binding  *admissionv1.ValidatingAdmissionPolicyBindingSpec
	budget   *policyv1.PodDisruptionBudgetSpec

	// hidden holds the values that are unknown or did not decode.
	hidden   pathSet
	accepted []string
	findings []Finding
	// counts are of findings, by rule.
	counts map[string]int
}

// maxFindings bounds the findings of one rule in one object.
const maxFindings = 100

func (s *subject) mutating() bool { return strings.HasPrefix(s.Kind, "Mutating") }

// namespace is where a namespaced object lands when nothing says otherwise.
func (s *subject) namespace() string { return cmp.Or(s.meta.Namespace, metav1.NamespaceDefault) }

// report records a finding. The caller has made sure that it rests on nothing unknown.
func (s *subject) report(ruleName, path, problem string) {
	if s.Context || s.counts[ruleName] == maxFindings || slices.Contains(s.accepted, ruleName) {
		return
	}
	if s.counts[ruleName]++; s.counts[ruleName] == maxFindings {
		problem += " (no more findings of this rule are listed for the object)"
	}
	rule := Rules[slices.IndexFunc(Rules, func(r Rule) bool { return r.Name == ruleName })]
	s.findings = append(s.findings, Finding{
		Rule: rule.Name, Severity: rule.Severity,
		Kind: s.Kind, Namespace: s.meta.Namespace, Name: s.meta.Name, Path: path,
		Message: strings.TrimSuffix(problem, ".") + ". " + rule.Consequence + " " + rule.Fix,
	})
}

// refuse records errors as invalid, except those about values that are not known.
func (s *subject) refuse(errs ...*field.Error) {
	for _, err := range errs {
		path := pathOf(err)
		if s.knows(path) && (!s.Partial || err.Type != field.ErrorTypeRequired) {
			s.report(invalid, path, err.ErrorBody())
		}
	}
}

// refuseValue records what one of apimachinery's Is... functions says of a value.
func (s *subject) refuseValue(path *field.Path, value string, problems []string) {
	if len(problems) > 0 {
		s.refuse(field.Invalid(path, value, strings.Join(problems, "; ")))
	}
}

func pathOf(err *field.Error) string {
	if err.Field == (*field.Path)(nil).String() {
		return ""
	}
	return err.Field
}

// oneOf refuses a value that is present and not among those allowed.
func oneOf[T ~string](s *subject, path *field.Path, value *T, allowed ...T) {
	if value != nil && !slices.Contains(allowed, *value) {
		s.refuse(field.NotSupported(path, string(*value), allowed))
	}
}

// requireOneOf is oneOf for a value that must be present.
func requireOneOf[T ~string](s *subject, path *field.Path, value *T, allowed ...T) {
	if value == nil || *value == "" {
		s.refuse(field.Required(path, "must be one of "+join(allowed)))
	} else {
		oneOf(s, path, value, allowed...)
	}
}

func join[T ~string](values []T) string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = string(value)
	}
	return strings.Join(texts, ", ")
}

// distinct refuses the second use of a value.
type distinct map[string]bool

func (seen distinct) add(s *subject, path *field.Path, value string) {
	if seen[value] {
		s.refuse(field.Duplicate(path, value))
	}
	seen[value] = seen[value] || s.knows(path.String())
}
