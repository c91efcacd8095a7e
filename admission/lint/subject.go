package lint

import (
	"cmp"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/kinds"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/store"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/unknown"
)

// subject is an object being judged, and what has been found in it.
type subject struct {
	// The entry's unknown parts include the values that did not decode.
	*store.Entry
	old             map[string]any
	context, stored bool
	meta            metav1.ObjectMeta
	// decoded is nil unless the kind is one of those below, which are in v1 with the defaults of their own version.
	decoded  runtime.Object
	webhooks []webhook
	policy   *policySpec
	binding  *admissionv1.ValidatingAdmissionPolicyBindingSpec
	budget   *policyv1.PodDisruptionBudgetSpec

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
	s.reportAs("", ruleName, path, problem)
}

// reportAs is report with another severity than the rule's own, unless that is empty.
func (s *subject) reportAs(severity Severity, ruleName, path, problem string) {
	if s.context || s.counts[ruleName] == maxFindings || slices.Contains(s.accepted, ruleName) {
		return
	}
	if s.counts[ruleName]++; s.counts[ruleName] == maxFindings {
		problem += " (no more findings of this rule are listed for the object)"
	}
	rule := Rules[slices.IndexFunc(Rules, func(r Rule) bool { return r.Name == ruleName })]
	s.findings = append(s.findings, Finding{
		Rule: rule.Name, Severity: cmp.Or(severity, rule.Severity),
		Kind: s.Kind, Namespace: s.meta.Namespace, Name: s.meta.Name, Path: path,
		Message: strings.TrimSuffix(problem, ".") + ". " + rule.Consequence + " " + rule.Fix,
	})
}

// refuse records errors as invalid, except those about values that are not known.
func (s *subject) refuse(errs ...*field.Error) {
	for _, err := range errs {
		path := kinds.PathOf(err)
		if s.knows(path) && (!s.Patch || err.Type != field.ErrorTypeRequired) {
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

// knows reports whether the values at these paths are known in full, be they absent or present.
func (s *subject) knows(paths ...string) bool {
	return !slices.ContainsFunc(paths, func(path string) bool {
		return s.Unknowns.AtPath(path) != nil || s.Patch && unknown.ValueAt(s.Object, path) == nil
	})
}

func join(values []string) string {
	return strings.Join(values, ", ")
}
