package lint

import (
	"fmt"
	"slices"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/celcheck"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/policyspec"
)

func (s *subject) checkPolicy(w *world) {
	s.checkMatchResources(w, s.policy.MatchConstraints, "spec.matchConstraints")
	policy := s.visibleTypes(w)
	policy.Expressions = s.policy.Expressions()
	s.checkExpressions(w, policy)
	if !s.basic {
		s.checkFields(w)
		s.checkMessages()
	}
}

// expressions returns all the CEL of a policy or a webhook configuration.
func (s *subject) expressions() (all []celcheck.Expression) {
	if s.policy != nil {
		return s.policy.Expressions()
	}
	for i, hook := range s.webhooks {
		all = append(all, policyspec.Conditions(hook.MatchConditions, fmt.Sprintf("webhooks[%d]", i))...)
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
