package intree

import (
	"cmp"
	"slices"
	"strings"

	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apiserver/pkg/admission"
	api "k8s.io/kubernetes/pkg/apis/core"
	systemclasses "k8s.io/kubernetes/pkg/apis/scheduling/v1"
	"k8s.io/kubernetes/plugin/pkg/admission/priority"
	security "k8s.io/pod-security-admission/api"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/cluster"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/kinds"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/unknown"
)

// limitRanges returns those that may hold for the request.
func (r *request) limitRanges() []*cluster.Item {
	if r.Unknowns.NamespaceName != nil {
		return r.sets[limitRangeKind].Items
	}
	return r.sets[limitRangeKind].In(r.GetNamespace())
}

func hasLimitRanges(r *request) bool {
	// The resources of a pod that exists change only through the resize subresource.
	return len(r.limitRanges()) > 0 && r.GetOperation() != admission.Delete &&
		(r.GetSubresource() == "resize" || r.GetSubresource() == "" && (!isPod(r) || r.GetOperation() == admission.Create))
}

func readsOfLimitRanger(r *request) *unknown.Tree {
	spec := r.Unknowns.Object.At("spec")
	read := cmp.Or(r.Unknowns.NamespaceName, spec.At("resources"), spec.Matching("containers", "*", "resources"), spec.Matching("initContainers", "*", "resources"))
	for _, item := range r.limitRanges() {
		read = cmp.Or(read, item.Unknowns.At("spec"))
	}
	return read
}

func admitLimits(r *request, run func()) {
	undecided := readsOfLimitRanger(r) != nil
	run()
	if pod, ok := r.object.(*api.Pod); ok && undecided {
		const why = "depends on a LimitRange, whose effect is not known yet"
		r.setUnknownInContainers(why, &pod.Spec, "resources")
		r.setUnknown(why, "metadata", "annotations", "kubernetes.io/limit-ranger")
	}
}

var securityLabels = []string{security.EnforceLevelLabel, security.WarnLevelLabel, security.EnforceVersionLabel, security.WarnVersionLabel}

// hasSecurityLevel takes a namespace that was not given to have no level.
func hasSecurityLevel(r *request) bool {
	if r.Kind.Kind == "Namespace" {
		return r.GetSubresource() == ""
	}
	if r.GetSubresource() != "" && r.GetSubresource() != "ephemeralcontainers" {
		return false
	}
	if r.Unknowns.NamespaceName != nil {
		return slices.ContainsFunc(r.sets[namespaceKind].Items, setsSecurityLevel)
	}
	return setsSecurityLevel(r.sets[namespaceKind].Get("", r.GetNamespace()))
}

func setsSecurityLevel(namespace *cluster.Item) bool {
	return namespace != nil && slices.ContainsFunc(securityLabels, func(label string) bool {
		return namespace.GetLabels()[label] != "" || namespace.Unknowns.At("metadata", "labels", label) != nil
	})
}

// securityFields are those of a pod that the Pod Security Standards restrict.
var securityFields = func() (patterns [][]string) {
	fields := []string{"securityContext", "hostNetwork", "hostPID", "hostIPC", "hostUsers", "os", "volumes.*.hostPath"}
	for _, list := range []string{"containers", "initContainers", "ephemeralContainers"} {
		for _, field := range []string{"securityContext", "ports.*.hostPort", "lifecycle.*.*.host",
			"livenessProbe.*.host", "readinessProbe.*.host", "startupProbe.*.host"} {
			fields = append(fields, list+".*."+field)
		}
	}
	for _, field := range fields {
		patterns = append(patterns, strings.Split("spec."+field, "."))
	}
	return patterns
}()

func readsOfPodSecurity(r *request) (read *unknown.Tree) {
	if r.Kind.Kind == "Namespace" {
		return nil
	}
	read = r.Unknowns.NamespaceName
	for _, label := range securityLabels {
		read = cmp.Or(read, r.Unknowns.Namespace.At("metadata", "labels", label))
	}
	pod := r.Unknowns.Object.At(kinds.PodTemplatePath(r.Kind.GroupKind())...)
	for _, pattern := range securityFields {
		read = cmp.Or(read, pod.Matching(pattern...))
	}
	return read
}

func priorityApplies(r *request) bool {
	if r.Kind.Kind != "PriorityClass" {
		return isPod(r)
	}
	// A class that is being created is among the given ones too, and must not count as a second global default.
	return !slices.ContainsFunc(r.sets[priorityClassKind].Items, func(item *cluster.Item) bool {
		return item.GetName() == r.GetName() && item.Object == r.defaultPriorityClass()
	})
}

// defaultPriorityClass returns the default with the lowest value, or nil.
func (r *request) defaultPriorityClass() kinds.Object {
	var lowest *schedulingv1.PriorityClass
	for _, item := range r.sets[priorityClassKind].Items {
		if class, ok := item.Object.(*schedulingv1.PriorityClass); ok && class.GlobalDefault && (lowest == nil || class.Value < lowest.Value) {
			lowest = class
		}
	}
	if lowest == nil {
		return nil
	}
	return lowest
}

// admitPriority takes a class that was not given to exist, with an unknown value.
func admitPriority(r *request, run func()) {
	pod, ok := r.object.(*api.Pod)
	if !ok || r.GetOperation() != admission.Create {
		run()
		return
	}
	classes, name := r.sets[priorityClassKind], pod.Spec.PriorityClassName
	if fallback := r.defaultPriorityClass(); name == "" && fallback != nil {
		name = fallback.GetName()
	}
	item := classes.Get("", name)
	known := item != nil && item.Unknowns.At("value") == nil || slices.Contains(systemclasses.SystemPriorityClassNames(), name) ||
		name == "" && (!classes.Partial || pod.Spec.Priority == nil || *pod.Spec.Priority == 0)
	const why = "is not known, since the PriorityClass was not given"
	switch spec := r.Unknowns.Object.At("spec"); {
	case cmp.Or(spec.At("priorityClassName"), spec.At("priority")) != nil:
		if setsItsOwn := pod.Spec.Priority != nil || spec.At("priority") != nil; setsItsOwn && !r.GetReinvocationContext().IsReinvoke() {
			r.AddPluginAnswer(priority.PluginName, []string{"the pod's priority must be that of its class, and one of them is not known"}, nil, nil)
		}
	case known:
		run()
	case pod.Spec.Priority == nil:
		r.setUnknown(why, "spec", "priority")
		r.setUnknown(why, "spec", "preemptionPolicy")
	case r.GetReinvocationContext().IsReinvoke() && *pod.Spec.Priority == 0:
		// A mutation named the class after the pod had got the priority of none. The server refuses any other value.
		r.AddPluginAnswer(priority.PluginName, []string{"the value of " + name + " " + why}, nil, nil)
	}
}

// hasRuntimeClass takes a class that was not given to exist, and to add nothing.
func hasRuntimeClass(r *request) bool {
	pod, ok := r.object.(*api.Pod)
	switch {
	case !ok:
		return false
	case r.Unknowns.Object.At("spec", "runtimeClassName") != nil:
		return len(r.sets[runtimeClassKind].Items) > 0
	case pod.Spec.RuntimeClassName == nil:
		return pod.Spec.Overhead != nil
	}
	return r.sets[runtimeClassKind].Get("", *pod.Spec.RuntimeClassName) != nil
}

func admitRuntimeClass(r *request, run func()) {
	run()
	unknowns := r.Unknowns.Object.At("spec", "runtimeClassName")
	if name := r.object.(*api.Pod).Spec.RuntimeClassName; name != nil && unknowns == nil {
		unknowns = r.sets[runtimeClassKind].Get("", *name).Unknowns.Without("metadata").Without("handler")
	}
	if unknowns != nil {
		for _, field := range []string{"overhead", "nodeSelector", "tolerations"} {
			r.setUnknown("depends on the RuntimeClass, which is not known yet", "spec", field)
		}
	}
}
