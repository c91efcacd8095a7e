package lint

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"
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

// selected returns the groups that surely match.
func (index podIndex) selected(namespace string, selector labels.Selector) []*podGroup {
	candidates := index[podKey{namespace: namespace}]
	for label, value := range requiredLabels(selector) {
		if fewer := index[podKey{namespace, label, value}]; len(fewer) < len(candidates) {
			candidates = fewer
		}
	}
	return slices.DeleteFunc(slices.Clone(candidates), func(g *podGroup) bool { return g.labels.satisfies(selector) != yes })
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
	for _, s := range w.subjects {
		metadata, counted := podMetadata(s.GroupKind())
		// A workload's own ReplicaSets and pods would count it twice.
		owned := metav1.GetControllerOfNoCopy(&s.meta) != nil && (s.Kind == "Pod" || s.Kind == "ReplicaSet")
		if metadata == nil || owned || s.Partial || !s.knows("metadata.namespace") {
			continue
		}
		group := &podGroup{owner: s, replicas: 1}
		group.labels.complete = s.read(&group.labels.values, append(metadata, "labels")...)
		if floor, scaled := floors[scaleTarget{s.Kind, s.namespace(), s.meta.Name}]; scaled {
			group.replicas = floor
		} else if !counted || !s.read(&group.replicas, "spec", "replicas") {
			group.replicas = uncounted
		}
		w.pods.add(group)
	}
}

// podMetadata returns where a kind keeps the metadata of its pods, and whether its spec says how many run.
func podMetadata(kind schema.GroupKind) (fields []string, counted bool) {
	switch kind.String() {
	case "Pod":
		return []string{"metadata"}, true
	case "Deployment.apps", "StatefulSet.apps", "ReplicaSet.apps", "ReplicationController":
		return []string{"spec", "template", "metadata"}, true
	case "DaemonSet.apps", "Job.batch":
		return []string{"spec", "template", "metadata"}, false
	case "CronJob.batch":
		return []string{"spec", "jobTemplate", "spec", "template", "metadata"}, false
	default:
		return nil, false
	}
}

type scaleTarget struct{ kind, namespace, name string }

// autoscalerFloors returns the fewest replicas that each autoscaled workload runs.
func (w *world) autoscalerFloors() map[scaleTarget]int {
	floors := map[scaleTarget]int{}
	for _, s := range w.byKind[schema.GroupKind{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"}] {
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
	for _, s := range w.named(schema.GroupKind{Kind: "Service"}, service) {
		var selector labels.Set
		if s.namespace() != namespace || s.Partial || !s.read(&selector, "spec", "selector") {
			continue
		}
		if len(selector) == 0 {
			return nil
		}
		sets := []labelSet{{values: selector}}
		for _, group := range w.pods.selected(namespace, selector.AsSelectorPreValidated()) {
			sets = append(sets, group.labels)
		}
		return sets
	}
	return []labelSet{{}}
}
