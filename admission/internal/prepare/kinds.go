package prepare

import (
	"slices"
	"strconv"

	apps "k8s.io/api/apps/v1"
	batch "k8s.io/api/batch/v1"
	core "k8s.io/api/core/v1"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/defaults"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/kinds"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/unknown"
)

// inherited records the defaults that come from an unknown value elsewhere in the object.
func inherited(object kinds.Object, gaps *unknown.Tree) *unknown.Tree {
	switch o := object.(type) {
	case *core.Pod:
		return inheritedHostPorts(&o.Spec, gaps)
	case *batch.Job, *core.ReplicationController:
		return unknown.Merge(gaps, gaps.At("spec", "template", "metadata", "labels").Under("metadata", "labels"))
	case *core.Namespace:
		return unknown.Merge(gaps, gaps.At("metadata", "name").Under("metadata", "labels", core.LabelMetadataName))
	}
	return gaps
}

// complete adds what the server adds to objects of one kind, where the object does not have it yet.
func complete(object kinds.Object, gaps *unknown.Tree) *unknown.Tree {
	switch o := object.(type) {
	case *core.Pod:
		return completePod(o, gaps)
	case *core.Service:
		return completeService(&o.Spec, gaps)
	case *batch.Job:
		return completeJob(o, gaps)
	case *core.Namespace:
		defaults.Apply(o) // for the phase, and the label of a generated name
		if !slices.Contains(o.Spec.Finalizers, core.FinalizerKubernetes) && o.UID == "" {
			o.Spec.Finalizers = append(o.Spec.Finalizers, core.FinalizerKubernetes)
		}
		return inherited(o, gaps)
	case *apps.DaemonSet:
		if templateGeneration(o) < 1 {
			setTemplateGeneration(o, 1)
		}
	case *core.PersistentVolume, *apiextensions.CustomResourceDefinition:
		if object.GetUID() == "" {
			return gaps.With(assigned, "status")
		}
	}
	return gaps
}

// keepAssigned gives an updated object what the server assigned to the old one, where it leaves that out.
func keepAssigned(object, old kinds.Object) {
	switch o := object.(type) {
	case *core.Service:
		keepAllocations(&o.Spec, &old.(*core.Service).Spec)
	case *core.Namespace:
		o.Spec.Finalizers = old.(*core.Namespace).Spec.Finalizers
	case *apps.DaemonSet:
		before := old.(*apps.DaemonSet)
		generation := templateGeneration(before)
		if !equality.Semantic.DeepEqual(o.Spec.Template, before.Spec.Template) {
			generation++
		}
		setTemplateGeneration(o, generation)
	}
}

func templateGeneration(set *apps.DaemonSet) int {
	generation, _ := strconv.Atoi(set.Annotations[apps.DeprecatedTemplateGeneration])
	return generation
}

func setTemplateGeneration(set *apps.DaemonSet, generation int) {
	metav1.SetMetaDataAnnotation(&set.ObjectMeta, apps.DeprecatedTemplateGeneration, strconv.Itoa(generation))
}

func completeJob(job *batch.Job, gaps *unknown.Tree) *unknown.Tree {
	if *job.Spec.ManualSelector || job.Spec.Selector != nil {
		return gaps
	}
	job.Spec.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{batch.ControllerUidLabel: ""}}
	gaps = gaps.With(assigned, "spec", "selector", "matchLabels", batch.ControllerUidLabel)
	uid, name := unknown.Whole(assigned), gaps.At("metadata", "name")
	for label, gap := range map[string]*unknown.Tree{batch.ControllerUidLabel: uid, "controller-uid": uid, batch.JobNameLabel: name, "job-name": name} {
		if _, given := job.Spec.Template.Labels[label]; given {
			continue
		}
		// For the UID, the name only holds the label's place.
		metav1.SetMetaDataLabel(&job.Spec.Template.ObjectMeta, label, job.Name)
		gaps = unknown.Merge(gaps, gap.Under("spec", "template", "metadata", "labels", label))
		if _, shared := job.Labels[label]; shared {
			gaps = unknown.Merge(gaps, gap.Under("metadata", "labels", label))
		}
	}
	return gaps
}
