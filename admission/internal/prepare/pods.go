package prepare

import (
	"cmp"
	"slices"
	"strconv"

	core "k8s.io/api/core/v1"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/unknown"
)

// derivedInPod records what the server computes for a new pod from parts of it that are unknown.
func derivedInPod(pod *core.Pod, unknowns *unknown.Tree) *unknown.Tree {
	if unknowns.At("metadata", "labels") != nil {
		if mergesLabelKeys(pod.Spec.Affinity) {
			unknowns = unknowns.With(derived, "spec", "affinity")
		}
		for i, constraint := range pod.Spec.TopologySpreadConstraints {
			if len(constraint.MatchLabelKeys) > 0 {
				unknowns = unknowns.With(derived, "spec", "topologySpreadConstraints", strconv.Itoa(i), "labelSelector")
			}
		}
	}
	spec := unknowns.At("spec")
	if cmp.Or(spec.At("resources"), spec.Matching("containers", "*", "resources"), spec.Matching("initContainers", "*", "resources")) != nil {
		if unknowns = unknowns.With(derived, "status", "qosClass"); pod.Spec.Resources != nil {
			unknowns = unknowns.With(derived, "spec", "resources")
		}
	}
	if len(pod.Spec.SchedulingGates) > 0 || spec.At("schedulingGates") != nil {
		unknowns = unknowns.With(assigned, "status", "conditions")
	}
	return unknowns
}

// mergesLabelKeys reports whether the server adds the pod's own labels to the selector of an affinity term.
func mergesLabelKeys(affinity *core.Affinity) bool {
	if affinity == nil {
		return false
	}
	hasKeys := func(term core.PodAffinityTerm) bool { return len(term.MatchLabelKeys)+len(term.MismatchLabelKeys) > 0 }
	weightedHasKeys := func(term core.WeightedPodAffinityTerm) bool { return hasKeys(term.PodAffinityTerm) }
	return slices.ContainsFunc([]*core.PodAffinity{affinity.PodAffinity, (*core.PodAffinity)(affinity.PodAntiAffinity)}, func(a *core.PodAffinity) bool {
		return a != nil && (slices.ContainsFunc(a.RequiredDuringSchedulingIgnoredDuringExecution, hasKeys) ||
			slices.ContainsFunc(a.PreferredDuringSchedulingIgnoredDuringExecution, weightedHasKeys))
	})
}

// inheritedHostPorts records the host ports that default to a container port, if that or hostNetwork is unknown.
func inheritedHostPorts(spec *core.PodSpec, unknowns *unknown.Tree) *unknown.Tree {
	hostNetwork := unknowns.At("spec", "hostNetwork")
	if hostNetwork == nil && !spec.HostNetwork {
		return unknowns
	}
	for field, containers := range map[string][]core.Container{"initContainers": spec.InitContainers, "containers": spec.Containers} {
		for i, c := range containers {
			for j, port := range c.Ports {
				path := []string{"spec", field, strconv.Itoa(i), "ports", strconv.Itoa(j)}
				if source := cmp.Or(hostNetwork, unknowns.At(path...).At("containerPort")); port.HostPort == 0 {
					unknowns = unknown.Merge(unknowns, source.Under("hostPort").Under(path...))
				}
			}
		}
	}
	return unknowns
}
