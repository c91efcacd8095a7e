package lint

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// answer is the outcome of a test on what may be known only in part.
type answer int

const (
	no answer = iota
	maybe
	yes
)

// labelSet is an object's labels, or some of them.
type labelSet struct {
	values   labels.Set
	complete bool
}

func (s *subject) labels() labelSet {
	return labelSet{s.meta.Labels, s.knows("metadata.labels") && !s.Patch}
}

// match takes a nil selector as an empty one. An invalid selector matches nothing.
func (l labelSet) match(selector *metav1.LabelSelector) answer {
	if selector == nil {
		return yes
	}
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return no
	}
	return l.satisfies(parsed)
}

func (l labelSet) satisfies(selector labels.Selector) answer {
	requirements, _ := selector.Requirements()
	result := yes
	for _, requirement := range requirements {
		// In an incomplete set, an empty value may stand for one that is not known.
		if !l.complete && l.values[requirement.Key()] == "" {
			result = maybe
		} else if !requirement.Matches(l.values) {
			return no
		}
	}
	return result
}
