// Package workload makes the objects that a workload's controller would create. The controllers' own code for this
// is private, or needs a running informer, so tests compare these objects with a real controller manager's.
package workload

import (
	"maps"
	"strings"

	apps "k8s.io/api/apps/v1"
	batch "k8s.io/api/batch/v1"
	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/kinds"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/prepare"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/unknown"
)

const (
	chosen = "is chosen by the workload's controller"
	// standIn holds the place of a hash, an ordinal or a time. It is valid wherever those are.
	standIn = "0"
)

// Child is an object that a controller would create. It may share memory with its owner.
type Child struct {
	Object   kinds.Object
	Unknowns *unknown.Tree
	// User is the controller's service account.
	User string
}

// Children returns what the controller of a stored object would create. Of its pods, one stands for all.
func Children(object kinds.Object, unknowns *unknown.Tree) []*Child {
	o := owner{object, unknowns}
	switch object := object.(type) {
	case *apps.Deployment:
		return []*Child{o.replicaSet(object)}
	case *apps.ReplicaSet:
		return []*Child{o.pod("replicaset-controller", &object.Spec.Template)}
	case *core.ReplicationController:
		if object.Spec.Template != nil {
			return []*Child{o.pod("replication-controller", object.Spec.Template)}
		}
	case *apps.StatefulSet:
		return o.ofStatefulSet(object)
	case *apps.DaemonSet:
		return o.ofDaemonSet(object)
	case *batch.CronJob:
		return []*Child{o.job(object)}
	case *batch.Job:
		return []*Child{o.podOfJob(object)}
	}
	return nil
}

type owner struct {
	kinds.Object
	unknowns *unknown.Tree
}

// child gives an object its kind, its namespace and its owner.
func (o owner) child(controller string, gvk schema.GroupVersionKind, object kinds.Object) *Child {
	object.GetObjectKind().SetGroupVersionKind(gvk)
	object.SetNamespace(o.GetNamespace())
	reference := metav1.NewControllerRef(o, o.GetObjectKind().GroupVersionKind())
	reference.UID = prepare.StandInUID
	object.SetOwnerReferences([]metav1.OwnerReference{*reference})
	c := &Child{Object: object, User: serviceaccount.MakeUsername(metav1.NamespaceSystem, controller)}
	c.inherit(o.unknowns.At("metadata", "namespace"), "metadata", "namespace")
	c.inherit(o.unknowns.At("metadata", "name"), "metadata", "ownerReferences", "0", "name")
	c.choose("metadata", "ownerReferences", "0", "uid")
	return c
}

// pod returns a pod as every controller starts it.
func (o owner) pod(controller string, template *core.PodTemplateSpec) *Child {
	template = template.DeepCopy()
	pod := &core.Pod{Spec: template.Spec}
	pod.GenerateName, pod.Finalizers = o.GetName()+"-", template.Finalizers
	c := o.child(controller, core.SchemeGroupVersion.WithKind("Pod"), pod)
	c.copyMetadata(&template.ObjectMeta, o.unknowns.At("spec", "template", "metadata"))
	c.inherit(o.unknowns.At("metadata", "name"), "metadata", "generateName")
	c.inherit(o.unknowns.At("spec", "template", "spec"), "spec")
	return c
}

// inherit records that the field at a path is as unknown as the one that it was copied from.
func (c *Child) inherit(source *unknown.Tree, path ...string) {
	c.Unknowns = unknown.Merge(c.Unknowns, source.Under(path...))
}

// choose records that the controller chooses the value at a path.
func (c *Child) choose(path ...string) {
	c.Unknowns = c.Unknowns.With(chosen, path...)
}

func (c *Child) copyMetadata(from *metav1.ObjectMeta, unknowns *unknown.Tree) {
	c.Object.SetLabels(maps.Clone(from.Labels))
	c.Object.SetAnnotations(maps.Clone(from.Annotations))
	c.inherit(unknowns.At("labels"), "metadata", "labels")
	c.inherit(unknowns.At("annotations"), "metadata", "annotations")
}

func (c *Child) chooseName(prefix string) {
	c.Object.SetName(prefix + "-" + standIn)
	c.choose("metadata", "name")
}

func (c *Child) chooseLabels(keys ...string) {
	for _, key := range keys {
		c.Object.SetLabels(with(c.Object.GetLabels(), key))
		c.choose("metadata", "labels", key)
	}
}

func (c *Child) chooseAnnotations(keys ...string) {
	for _, key := range keys {
		c.Object.SetAnnotations(with(c.Object.GetAnnotations(), key))
		c.choose("metadata", "annotations", key)
	}
}

// with returns a copy of labels or annotations in which a key has the stand-in.
func with(values map[string]string, key string) map[string]string {
	copied := map[string]string{}
	maps.Copy(copied, values)
	copied[key] = standIn
	return copied
}

func (o owner) job(cronJob *batch.CronJob) *Child {
	template, unknowns := &cronJob.Spec.JobTemplate, o.unknowns.At("spec", "jobTemplate")
	c := o.child("cronjob-controller", batch.SchemeGroupVersion.WithKind("Job"), &batch.Job{Spec: template.Spec})
	c.copyMetadata(&template.ObjectMeta, unknowns.At("metadata"))
	c.inherit(unknowns.At("spec"), "spec")
	c.chooseName(cronJob.Name)
	c.chooseAnnotations(batch.CronJobScheduledTimestampAnnotation)
	return c
}

func (o owner) podOfJob(job *batch.Job) *Child {
	c := o.pod("job-controller", &job.Spec.Template)
	pod := c.Object.(*core.Pod)
	pod.Finalizers = append(pod.Finalizers, batch.JobTrackingFinalizer)
	if job.Spec.CompletionMode == nil || *job.Spec.CompletionMode != batch.IndexedCompletion {
		return c
	}
	c.chooseLabels(batch.JobCompletionIndexAnnotation)
	c.chooseAnnotations(batch.JobCompletionIndexAnnotation)
	if job.Spec.BackoffLimitPerIndex != nil {
		c.chooseAnnotations(batch.JobIndexFailureCountAnnotation)
	}
	pod.GenerateName, pod.Spec.Hostname = job.Name+"-"+standIn+"-", strings.ReplaceAll(job.Name, ".", "-")+"-"+standIn
	c.choose("metadata", "generateName")
	c.choose("spec", "hostname")
	for _, containers := range [][]core.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			addCompletionIndex(&containers[i])
		}
	}
	return c
}

func addCompletionIndex(container *core.Container) {
	const name = "JOB_COMPLETION_INDEX"
	for _, variable := range container.Env {
		if variable.Name == name {
			return
		}
	}
	field := &core.ObjectFieldSelector{FieldPath: "metadata.labels['" + batch.JobCompletionIndexAnnotation + "']"}
	container.Env = append(container.Env, core.EnvVar{Name: name, ValueFrom: &core.EnvVarSource{FieldRef: field}})
}
