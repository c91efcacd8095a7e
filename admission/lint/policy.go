package lint

import (
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/celcheck"
)

func (s *subject) checkPolicy(w *world) {
	s.checkExemptRules(s.policy.MatchConstraints, "spec.matchConstraints")
	policy := s.typesInSight(w)
	policy.Expressions = s.policy.expressions()
	s.checkExpressions(w, policy)
}

// expressions returns a policy's CEL, the variables first.
func (p *policySpec) expressions() (all []celcheck.Expression) {
	add := func(role celcheck.Role, source, path string, index int) {
		all = append(all, celcheck.Expression{Path: fmt.Sprintf(path, index), Source: source, Role: role})
	}
	for i, variable := range p.Variables {
		add(celcheck.Variable, variable.Expression, "spec.variables[%d].expression", i)
		all[i].Name = variable.Name
	}
	all = append(all, conditions(p.MatchConditions, "spec")...)
	for i, v := range p.Validations {
		add(celcheck.Validation, v.Expression, "spec.validations[%d].expression", i)
		if v.MessageExpression != "" {
			add(celcheck.Message, v.MessageExpression, "spec.validations[%d].messageExpression", i)
		}
	}
	for i, annotation := range p.AuditAnnotations {
		add(celcheck.Annotation, annotation.ValueExpression, "spec.auditAnnotations[%d].valueExpression", i)
	}
	for i, m := range p.mutations {
		if m.PatchType == admissionv1.PatchTypeApplyConfiguration && m.ApplyConfiguration != nil {
			add(celcheck.ApplyConfiguration, m.ApplyConfiguration.Expression, "spec.mutations[%d].applyConfiguration.expression", i)
		} else if m.PatchType == admissionv1.PatchTypeJSONPatch && m.JSONPatch != nil {
			add(celcheck.JSONPatch, m.JSONPatch.Expression, "spec.mutations[%d].jsonPatch.expression", i)
		}
	}
	return all
}

func conditions(list []admissionv1.MatchCondition, holder string) (all []celcheck.Expression) {
	for i, condition := range list {
		path := fmt.Sprintf("%s.matchConditions[%d].expression", holder, i)
		all = append(all, celcheck.Expression{Path: path, Source: condition.Expression, Role: celcheck.Condition})
	}
	return all
}

// expressions returns all the CEL of a policy or a webhook configuration.
func (s *subject) expressions() (all []celcheck.Expression) {
	if s.policy != nil {
		return s.policy.expressions()
	}
	for i, hook := range s.webhooks {
		all = append(all, conditions(hook.MatchConditions, fmt.Sprintf("webhooks[%d]", i))...)
	}
	return all
}

func (s *subject) checkExpressions(w *world, policy celcheck.Policy) {
	if len(policy.Expressions) == 0 {
		return
	}
	var before []celcheck.Expression
	if s.old != nil {
		before = newSubject(0, Input{Object: s.old, Context: true}).expressions()
	}
	for i, e := range policy.Expressions {
		unchanged := func(old celcheck.Expression) bool { return old.Source == e.Source && old.Role == e.Role }
		policy.Expressions[i].Stored = s.stored || slices.ContainsFunc(before, unchanged)
	}
	policy.Minor, policy.ExactVersion = w.minor, w.exact
	for _, problem := range celcheck.Check(policy) {
		rule := celType
		if problem.Certain {
			rule = celInvalid
		}
		s.report(rule, problem.Path, problem.Message)
	}
}
