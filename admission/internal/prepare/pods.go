package prepare

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"

	core "k8s.io/api/core/v1"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/defaults"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/unknown"
)

func completePod(pod *core.Pod, gaps *unknown.Tree) *unknown.Tree {
	if pod.Status.QOSClass != "" {
		return gaps
	}
	pod.Status.Phase = cmp.Or(pod.Status.Phase, core.PodPending)
	pod.Status.QOSClass = qosClass(&pod.Spec)
	adoptAppArmorAnnotations(pod)
	if mergesLabelKeys(pod.Spec.Affinity) {
		gaps = gaps.With(notSimulated, "spec", "affinity")
	}
	for i, constraint := range pod.Spec.TopologySpreadConstraints {
		if len(constraint.MatchLabelKeys) > 0 {
			gaps = gaps.With(notSimulated, "spec", "topologySpreadConstraints", strconv.Itoa(i), "labelSelector")
		}
	}
	if pod.Spec.Resources != nil {
		gaps = gaps.With(notSimulated, "spec", "resources", "requests").With(notSimulated, "status", "qosClass")
	}
	if gaps.At("spec", "containers") != nil || gaps.At("spec", "initContainers") != nil {
		gaps = gaps.With(assigned, "status", "qosClass")
	}
	if len(pod.Spec.SchedulingGates) > 0 {
		gaps = gaps.With(assigned, "status", "conditions")
	}
	return gaps
}

// qosClass is Guaranteed if every container's CPU and memory are limited to what it requests, and BestEffort if
// none asks for either.
func qosClass(spec *core.PodSpec) core.PodQOSClass {
	asks, exact := false, true
	for c := range defaults.Containers(spec) {
		for _, name := range []core.ResourceName{core.ResourceCPU, core.ResourceMemory} {
			request, limit := c.Resources.Requests[name], c.Resources.Limits[name]
			asks = asks || !request.IsZero() || !limit.IsZero()
			exact = exact && !limit.IsZero() && request.Equal(limit)
		}
	}
	switch {
	case !asks:
		return core.PodQOSBestEffort
	case exact:
		return core.PodQOSGuaranteed
	}
	return core.PodQOSBurstable
}

// adoptAppArmorAnnotations gives a container the profile that its annotation names, unless the pod has that one.
func adoptAppArmorAnnotations(pod *core.Pod) {
	for c := range defaults.Containers(&pod.Spec) {
		var profile core.AppArmorProfile
		annotation := pod.Annotations[core.DeprecatedAppArmorBetaContainerAnnotationKeyPrefix+c.Name]
		switch name, local := strings.CutPrefix(annotation, core.DeprecatedAppArmorBetaProfileNamePrefix); {
		case annotation == core.DeprecatedAppArmorBetaProfileRuntimeDefault:
			profile.Type = core.AppArmorProfileTypeRuntimeDefault
		case annotation == core.DeprecatedAppArmorBetaProfileNameUnconfined:
			profile.Type = core.AppArmorProfileTypeUnconfined
		case local && name != "":
			profile = core.AppArmorProfile{Type: core.AppArmorProfileTypeLocalhost, LocalhostProfile: &name}
		default:
			continue
		}
		if !reflect.DeepEqual(&profile, cmp.Or(pod.Spec.SecurityContext, &core.PodSecurityContext{}).AppArmorProfile) {
			c.SecurityContext = cmp.Or(c.SecurityContext, &core.SecurityContext{})
			c.SecurityContext.AppArmorProfile = cmp.Or(c.SecurityContext.AppArmorProfile, &profile)
		}
	}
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
func inheritedHostPorts(spec *core.PodSpec, gaps *unknown.Tree) *unknown.Tree {
	hostNetwork := gaps.At("spec", "hostNetwork")
	if hostNetwork == nil && !spec.HostNetwork {
		return gaps
	}
	for field, containers := range map[string][]core.Container{"initContainers": spec.InitContainers, "containers": spec.Containers} {
		for i, c := range containers {
			for j, port := range c.Ports {
				path := []string{"spec", field, strconv.Itoa(i), "ports", strconv.Itoa(j)}
				if source := cmp.Or(hostNetwork, gaps.At(path...).At("containerPort")); port.HostPort == 0 {
					gaps = unknown.Merge(gaps, source.Under("hostPort").Under(path...))
				}
			}
		}
	}
	return gaps
}
