package lint

import (
	"cmp"
	"fmt"
	"iter"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/kubernetes/pkg/apis/policy"
)

const (
	minAvailable   = "spec.minAvailable"
	maxUnavailable = "spec.maxUnavailable"
	wholePercent   = 100
)

func (s *subject) checkPDB() {
	if path := s.forbidsEviction(); path != "" && (!s.selectsNothing() || !s.knows("spec.selector")) {
		s.report(pdbBlocksDrain, path, "The PodDisruptionBudget allows no eviction, however many pods there are")
	}
}

// forbidsEviction returns the path of a maxUnavailable or minAvailable that allows no eviction at any number of
// replicas, or "".
func (s *subject) forbidsEviction() string {
	if most, ok := scaled(s.pdb.MaxUnavailable, wholePercent); ok && most == 0 && s.knows(maxUnavailable) {
		return maxUnavailable
	}
	if least, ok := scaled(s.pdb.MinAvailable, wholePercent); ok && least == wholePercent && s.pdb.MinAvailable.Type == intstr.String {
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
	return s.pdb.Selector == nil || equality.Semantic.DeepEqual(s.pdb.Selector, policy.NonV1beta1MatchNoneSelector)
}

// podSelector is nil unless the PodDisruptionBudget selects pods, and it is known which.
func (s *subject) podSelector() labels.Selector {
	if s.pdb == nil || s.Patch || s.selectsNothing() || !s.knows("spec.selector", "metadata.namespace") {
		return nil
	}
	selector, _ := metav1.LabelSelectorAsSelector(s.pdb.Selector)
	return selector
}

func (w *world) checkPDBs(judged []*subject) {
	overlaps := w.overlappingPDBs()
	// PodDisruptionBudgets that differ only in their names have the same finding.
	headroom := map[string]string{}
	for _, s := range judged {
		selector := s.podSelector()
		if s.checkSelection(w, selector); selector == nil {
			continue
		}
		if least := s.pdb.MinAvailable; least != nil && s.forbidsEviction() == "" {
			key := fmt.Sprint(s.namespace(), " ", selector, " ", least)
			if _, done := headroom[key]; !done {
				headroom[key] = lackOfHeadroom(least, w.pods.selected(s.namespace(), selector))
			}
			if headroom[key] != "" {
				s.report(pdbBlocksDrain, minAvailable, headroom[key])
			}
		}
		if overlapping := overlaps[s]; overlapping != nil {
			s.report(pdbOverlap, "spec.selector", fmt.Sprintf("The PodDisruptionBudget %q selects some of the same pods", overlapping.meta.Name))
		}
	}
}

// lackOfHeadroom describes a minAvailable that lets none of the selected pods be evicted, or returns "".
func lackOfHeadroom(minimum *intstr.IntOrString, groups iter.Seq[*podGroup]) string {
	const mostNamed = 10
	pods, least := 0, 0
	var owners []string
	for group := range groups {
		pods += group.replicas
		var valid bool
		// Once one pod can be evicted, more pods cannot change that.
		if least, valid = scaled(minimum, pods); !valid || group.replicas == uncounted || least < pods {
			return ""
		}
		if group.counted {
			continue
		}
		if len(owners) < mostNamed {
			owners = append(owners, group.owner.Kind+" "+group.owner.meta.Name)
		} else {
			owners = append(owners[:mostNamed], "and more")
		}
	}
	if pods == 0 {
		return ""
	}
	return fmt.Sprintf("The PodDisruptionBudget keeps %d available, out of %d (%s)", least, pods, join(owners))
}

// checkSelection finds a PodDisruptionBudget that selects no pods, or some that its controller cannot count. selector
// may be nil.
func (s *subject) checkSelection(w *world, selector labels.Selector) {
	if s.pdb == nil || s.basic || s.Patch || !s.knows("spec", "metadata.namespace") {
		return
	}
	switch {
	case !w.knowsPods(s.namespace()):
	case s.selectsNothing():
		s.report(pdbSelectsNone, "spec.selector", "A PodDisruptionBudget with no selector, or in v1beta1 with an empty one, selects no pod")
	case selector != nil && !w.maySelect(s.namespace(), selector):
		s.report(pdbSelectsNone, "spec.selector", "The selector matches the pods of no workload in the namespace "+s.namespace())
	}
	// A number in minAvailable needs no total. For a percentage or for maxUnavailable, the controller asks the pods'
	// owners for their scale.
	path := maxUnavailable
	if least := s.pdb.MinAvailable; least != nil && least.Type == intstr.String {
		path = minAvailable
	} else if s.pdb.MaxUnavailable == nil {
		return
	}
	if selector == nil || s.forbidsEviction() != "" {
		return
	}
	if problem := w.lackOfScale(s.namespace(), selector); problem != "" {
		s.advise(pdbBlocksDrain, path, problem+". The expected number of pods is then unknown, so it allows no eviction, and a drain that must evict one of "+
			"its pods never ends. Keep those pods out of the selector, or give minAvailable as a number.")
	}
}

// lackOfScale describes selected pods whose owners cannot say how many there should be, or returns "".
func (w *world) lackOfScale(namespace string, selector labels.Selector) string {
	var bare *podGroup
	owned := false
	for group := range w.pods.selected(namespace, selector) {
		switch group.controllerKind {
		case "Job", "CronJob", "DaemonSet":
			return fmt.Sprintf("The PodDisruptionBudget selects the pods of %s %s, and a %s has no scale", group.owner.Kind, group.owner.meta.Name, group.controllerKind)
		case "":
			bare = cmp.Or(bare, group)
		default:
			owned = true
		}
	}
	// The controller leaves bare pods out of the total, which does harm only if nothing else is in it.
	if bare == nil || owned || !w.knowsPods(namespace) {
		return ""
	}
	return fmt.Sprintf("The PodDisruptionBudget selects only pods that no workload owns, such as %s", bare.owner.meta.Name)
}
