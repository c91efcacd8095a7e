package lint

import (
	"iter"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/kinds"
)

// podGroup is pods that share their labels.
type podGroup struct {
	// owner is a workload, a pod, or a budget that stands for whatever it selects.
	owner  *subject
	labels labelSet
	// replicas is uncounted when the objects do not say how many pods run.
	replicas int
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

func (w *world) indexWorkloads() {
	w.pods = podIndex{}
	floors := w.autoscalerFloors()
	for s := range w.subjectsOf(w.Entries) {
		template := kinds.PodTemplatePath(s.GroupKind())
		// A workload's own ReplicaSets and pods would count it twice.
		owned := metav1.GetControllerOfNoCopy(&s.meta) != nil && (s.Kind == "Pod" || s.Kind == "ReplicaSet")
		if template == nil || s.Kind == "PodTemplate" || owned || s.Patch || !s.knows("metadata.namespace") {
			continue
		}
		group := &podGroup{owner: s, replicas: 1}
		group.labels.complete = s.read(&group.labels.values, append(template, "metadata", "labels")...)
		if floor, scaled := floors[scaleTarget{s.Kind, s.namespace(), s.meta.Name}]; scaled {
			group.replicas = floor
		} else if !countsPods(s.Kind) || !s.read(&group.replicas, "spec", "replicas") {
			group.replicas = uncounted
		}
		w.pods.add(group)
	}
}

// countsPods reports whether the spec of a kind with pods says how many run.
func countsPods(kind string) bool {
	return kind != "DaemonSet" && kind != "Job" && kind != "CronJob"
}

type scaleTarget struct{ kind, namespace, name string }

// autoscalerFloors returns the fewest replicas that each autoscaled workload runs.
func (w *world) autoscalerFloors() map[scaleTarget]int {
	floors := map[scaleTarget]int{}
	for s := range w.subjectsOf(w.OfKind(schema.GroupKind{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"})) {
		target, floor := scaleTarget{namespace: s.namespace()}, 1
		if !s.read(&floor, "spec", "minReplicas") {
			floor = uncounted
		}
		if s.read(&target.kind, "spec", "scaleTargetRef", "kind") && s.read(&target.name, "spec", "scaleTargetRef", "name") {
			floors[target] = floor
		}
	}
	return floors
}

// behind returns the labels of the pods that a Service selects, as far as they are in sight.
func (w *world) behind(namespace, service string) []labelSet {
	for s := range w.subjectsOf(w.Named(schema.GroupKind{Kind: "Service"}, service)) {
		var selector labels.Set
		if s.namespace() != namespace || s.Patch || !s.read(&selector, "spec", "selector") {
			continue
		}
		if len(selector) == 0 {
			return nil
		}
		sets := []labelSet{{values: selector}}
		for group := range w.pods.selected(namespace, selector.AsSelectorPreValidated()) {
			sets = append(sets, group.labels)
		}
		return sets
	}
	return []labelSet{{}}
}
