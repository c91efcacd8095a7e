package lint

import (
	"iter"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// podGroup is pods that share their labels.
type podGroup struct {
	// owner is a workload, a pod, or a PodDisruptionBudget that stands for whatever it selects.
	owner  *subject
	labels labelSet
	// replicas is uncounted when the objects do not say how many pods run.
	replicas int
	// controllerKind is the kind of the pods' controller, which is empty for a bare pod.
	controllerKind string
	// counted says that these are some of the pods of another group, so that replicas is 0.
	counted bool
}

const uncounted = -1

// podIndex lists groups by namespace, and by each of their labels.
type podIndex map[podKey][]*podGroup

type podKey struct{ namespace, label, value string }

func (index podIndex) add(group *podGroup) {
	all := podKey{namespace: group.owner.namespace()}
	index[all] = append(index[all], group)
	for label, value := range group.labels.values {
		key := podKey{all.namespace, label, value}
		index[key] = append(index[key], group)
	}
}

// narrowest returns the keys of the shortest lists that together have, once, each group which a selector may match.
func (index podIndex) narrowest(namespace string, selector labels.Selector) []podKey {
	narrowest := []podKey{{namespace: namespace}}
	fewest := len(index[narrowest[0]])
	requirements, _ := selector.Requirements()
	for _, r := range requirements {
		if r.Operator() != selection.Equals && r.Operator() != selection.In {
			continue
		}
		var keys []podKey
		groups := 0
		for _, value := range r.Values().List() {
			key := podKey{namespace, r.Key(), value}
			keys, groups = append(keys, key), groups+len(index[key])
		}
		if groups < fewest {
			narrowest, fewest = keys, groups
		}
	}
	return narrowest
}

// selected yields the groups that surely match.
func (index podIndex) selected(namespace string, selector labels.Selector) iter.Seq[*podGroup] {
	return func(yield func(*podGroup) bool) {
		for _, key := range index.narrowest(namespace, selector) {
			for _, group := range index[key] {
				if group.labels.satisfies(selector) == yes && !yield(group) {
					return
				}
			}
		}
	}
}

// requiredLabels returns the labels that everything which the selector matches has.
func requiredLabels(selector labels.Selector) labels.Set {
	required := labels.Set{}
	requirements, _ := selector.Requirements()
	for _, r := range requirements {
		if values := r.ValuesUnsorted(); len(values) == 1 && (r.Operator() == selection.Equals || r.Operator() == selection.In) {
			required[r.Key()] = values[0]
		}
	}
	return required
}
