package lint

import (
	"cmp"
	"fmt"
	"strings"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const (
	minAvailable   = "spec.minAvailable"
	maxUnavailable = "spec.maxUnavailable"
	wholePercent   = 100
)

func (s *subject) checkBudget() {
	spec, path := s.budget, field.NewPath("spec")
	if spec.MinAvailable != nil && spec.MaxUnavailable != nil {
		s.refuse(field.Forbidden(path.Child("maxUnavailable"), "minAvailable and maxUnavailable cannot both be set"))
	}
	s.checkAmount(spec.MinAvailable, path.Child("minAvailable"))
	s.checkAmount(spec.MaxUnavailable, path.Child("maxUnavailable"))
	s.checkSelector(spec.Selector, path.Child("selector"))
	oneOf(s, path.Child("unhealthyPodEvictionPolicy"), spec.UnhealthyPodEvictionPolicy, policyv1.AlwaysAllow, policyv1.IfHealthyBudget)
	if path := s.forbidsEviction(); path != "" && (!s.selectsNothing() || !s.knows("spec.selector")) {
		s.report(pdbBlocksDrain, path, "The budget allows no eviction, however many pods there are")
	}
}

func (s *subject) checkAmount(amount *intstr.IntOrString, path *field.Path) {
	if amount == nil {
		return
	}
	value, err := intstr.GetScaledValueFromIntOrPercent(amount, wholePercent, true)
	switch {
	case amount.Type == intstr.String && len(validation.IsValidPercent(amount.StrVal)) > 0:
		s.refuse(field.Invalid(path, amount.StrVal, `must be an integer without quotes, or a percentage such as "25%"`))
	case amount.Type == intstr.String && (err != nil || value > wholePercent):
		s.refuse(field.Invalid(path, amount.StrVal, "must not pass 100%"))
	case value < 0:
		s.refuse(field.Invalid(path, value, "must not be negative"))
	}
}

// forbidsEviction returns the path of an amount that spares no pod at any scale, or "".
func (s *subject) forbidsEviction() string {
	if most, ok := scaled(s.budget.MaxUnavailable, wholePercent); ok && most == 0 && s.knows(maxUnavailable) {
		return maxUnavailable
	}
	if least, ok := scaled(s.budget.MinAvailable, wholePercent); ok && least == wholePercent && s.budget.MinAvailable.Type == intstr.String {
		return minAvailable
	}
	return ""
}

// scaled rounds up, as the disruption controller does.
func scaled(amount *intstr.IntOrString, pods int) (int, bool) {
	value, err := intstr.GetScaledValueFromIntOrPercent(amount, pods, true)
	return value, err == nil
}

// selectsNothing is true of an absent selector and, in v1beta1 only, of an empty one.
func (s *subject) selectsNothing() bool {
	selector := s.budget.Selector
	return selector == nil || s.Version == v1beta1 && len(selector.MatchLabels)+len(selector.MatchExpressions) == 0
}

// podSelector is nil unless the budget selects pods, and it is known which.
func (s *subject) podSelector() labels.Selector {
	if s.budget == nil || s.Partial || s.selectsNothing() || !s.knows("spec.selector", "metadata.namespace") {
		return nil
	}
	selector, _ := metav1.LabelSelectorAsSelector(s.budget.Selector)
	return selector
}

func (w *world) checkBudgets(judged []*subject) {
	rivals := w.rivalBudgets()
	for _, s := range judged {
		selector := s.podSelector()
		if selector == nil {
			continue
		}
		if s.forbidsEviction() == "" {
			s.checkHeadroom(w.pods.selected(s.namespace(), selector))
		}
		if rival := rivals[s]; rival != nil {
			s.report(pdbOverlap, "spec.selector", fmt.Sprintf("The budget %q selects some of the same pods", rival.meta.Name))
		}
	}
}

func (s *subject) checkHeadroom(groups []*podGroup) {
	pods, owners := 0, []string{}
	for _, group := range groups {
		if group.replicas == uncounted {
			return
		}
		pods, owners = pods+group.replicas, append(owners, group.owner.Kind+" "+group.owner.meta.Name)
	}
	if least, ok := scaled(s.budget.MinAvailable, pods); ok && pods > 0 && least >= pods {
		s.report(pdbBlocksDrain, minAvailable,
			fmt.Sprintf("The budget keeps %d available, out of %d (%s)", least, pods, strings.Join(owners, ", ")))
	}
}

// rivalBudgets maps a budget to another that shares pods with it: those of a workload in sight, or all the
// pods of one of the two.
func (w *world) rivalBudgets() map[*subject]*subject {
	selectors, implied := map[*subject]labels.Selector{}, podIndex{}
	budgets := w.byKind[schema.GroupKind{Group: policyv1.GroupName, Kind: budgetKind}]
	for _, s := range budgets {
		if selector := s.podSelector(); selector != nil {
			selectors[s] = selector
			implied.add(&podGroup{owner: s, labels: labelSet{values: requiredLabels(selector)}})
		}
	}
	rivals, first := map[*subject]*subject{}, map[any]*subject{}
	claim := func(pods any, s *subject) {
		if first[pods] = cmp.Or(first[pods], s); first[pods] != s {
			rivals[s], rivals[first[pods]] = cmp.Or(rivals[s], first[pods]), cmp.Or(rivals[first[pods]], s)
		}
	}
	for _, s := range budgets {
		if selectors[s] == nil {
			continue
		}
		claim(s.namespace()+" "+selectors[s].String(), s)
		for _, group := range append(w.pods.selected(s.namespace(), selectors[s]), implied.selected(s.namespace(), selectors[s])...) {
			if group.owner.budget != nil {
				claim(group, group.owner)
			}
			claim(group, s)
		}
	}
	return rivals
}
