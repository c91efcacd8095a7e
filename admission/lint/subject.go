package lint

import (
	"cmp"
	"slices"
	"strings"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/kinds"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/policyspec"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/store"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/unknown"
)

// subject is an object being judged, and what has been found in it.
type subject struct {
	// The entry's unknown parts include the values that did not decode.
	*store.Entry
	old                    map[string]any
	context, stored, basic bool
	meta                   metav1.ObjectMeta
	// decoded is nil unless the kind is one of those below, which are in v1 with the defaults of their own version.
	decoded  runtime.Object
	webhooks []webhook
	policy   *policyspec.Policy
	binding  *policyspec.Binding
	pdb      *policyv1.PodDisruptionBudgetSpec

	accepted []string
	findings []Finding
	// counts are of findings, by rule.
	counts map[string]int
}

// maxFindings bounds the findings of one rule in one object.
const maxFindings = 100

// namespace is where a namespaced object lands when nothing says otherwise.
func (s *subject) namespace() string { return cmp.Or(s.meta.Namespace, metav1.NamespaceDefault) }

// report records a finding. The caller has made sure that it rests on nothing unknown.
func (s *subject) report(ruleName, path, problem string) {
	s.reportAs("", ruleName, path, problem)
}

// reportAs is report with another severity than the rule's own, unless that is empty.
func (s *subject) reportAs(severity Severity, ruleName, path, problem string) {
	rule := ruleNamed(ruleName)
	s.record(Finding{Rule: ruleName, Severity: severity, Path: path, Message: strings.TrimSuffix(problem, ".") + ". " + rule.Consequence + " " + rule.Fix})
}

// advise records a finding whose message says for itself what follows and how to fix it.
func (s *subject) advise(ruleName, path, message string) {
	s.record(Finding{Rule: ruleName, Path: path, Message: message})
}

func (s *subject) record(f Finding) {
	if !s.wants(f.Rule) {
		return
	}
	if s.counts[f.Rule]++; s.counts[f.Rule] == maxFindings {
		f.Message += " (no more findings of this rule are listed for the object)"
	}
	f.Severity, f.Kind, f.Namespace, f.Name = cmp.Or(f.Severity, ruleNamed(f.Rule).Severity), s.Kind, s.meta.Namespace, s.meta.Name
	s.findings = append(s.findings, f)
}

// wants reports whether a finding of a rule would be recorded.
func (s *subject) wants(ruleName string) bool {
	return !s.context && s.counts[ruleName] < maxFindings && !slices.Contains(s.accepted, ruleName)
}

// has reports whether one of some rules has a finding at a path.
func (s *subject) has(path string, ruleNames ...string) bool {
	return slices.ContainsFunc(s.findings, func(f Finding) bool { return f.Path == path && slices.Contains(ruleNames, f.Rule) })
}

func ruleNamed(name string) Rule {
	return Rules[slices.IndexFunc(Rules, func(r Rule) bool { return r.Name == name })]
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
