package workload

import (
	"maps"
	"slices"
	"strconv"

	apps "k8s.io/api/apps/v1"
	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	daemon "k8s.io/kubernetes/pkg/controller/daemon/util"
)

func (o owner) replicaSet(deployment *apps.Deployment) *Child {
	const hash = apps.DefaultDeploymentUniqueLabelKey
	set := &apps.ReplicaSet{Spec: apps.ReplicaSetSpec{
		Replicas: deployment.Spec.Replicas, MinReadySeconds: deployment.Spec.MinReadySeconds,
		Selector: &metav1.LabelSelector{}, Template: deployment.Spec.Template,
	}}
	if deployment.Spec.Selector != nil {
		*set.Spec.Selector = *deployment.Spec.Selector
	}
	set.Spec.Selector.MatchLabels, set.Spec.Template.Labels = with(set.Spec.Selector.MatchLabels, hash), with(set.Spec.Template.Labels, hash)
	set.Labels, set.Annotations = deployment.Spec.Template.Labels, maps.Clone(deployment.Annotations)
	delete(set.Annotations, core.LastAppliedConfigAnnotation)

	c := o.child("deployment-controller", apps.SchemeGroupVersion.WithKind("ReplicaSet"), set)
	for _, field := range []string{"replicas", "minReadySeconds", "selector", "template"} {
		c.inherit(o.unknowns.At("spec", field), "spec", field)
	}
	c.inherit(o.unknowns.At("spec", "template", "metadata", "labels"), "metadata", "labels")
	c.inherit(o.unknowns.At("metadata", "annotations"), "metadata", "annotations")
	c.chooseName(deployment.Name)
	c.chooseLabels(hash)
	c.chooseAnnotations("deployment.kubernetes.io/revision", "deployment.kubernetes.io/desired-replicas", "deployment.kubernetes.io/max-replicas")
	c.choose("spec", "selector", "matchLabels", hash)
	c.choose("spec", "template", "metadata", "labels", hash)
	if deployment.Generation != 1 || o.unknowns.At("metadata", "generation") != nil {
		c.choose("spec", "replicas") // A rollout starts the new set small.
	}
	return c
}

// revision returns the ControllerRevision in which a controller records its template, before it creates any pod.
func (o owner) revision(controller, hashLabel string, template *core.PodTemplateSpec) *Child {
	revision := &apps.ControllerRevision{Data: runtime.RawExtension{Raw: []byte("{}")}, Revision: 1}
	revision.Labels, revision.Annotations = template.Labels, o.GetAnnotations()
	c := o.child(controller, apps.SchemeGroupVersion.WithKind("ControllerRevision"), revision)
	c.inherit(o.unknowns.At("spec", "template", "metadata", "labels"), "metadata", "labels")
	c.inherit(o.unknowns.At("metadata", "annotations"), "metadata", "annotations")
	c.chooseName(o.GetName())
	c.chooseLabels(hashLabel)
	c.choose("data")
	c.choose("revision")
	return c
}

func (o owner) ofDaemonSet(set *apps.DaemonSet) []*Child {
	const controller = "daemon-set-controller"
	template := daemon.CreatePodTemplate(set.Spec.Template, nil, "")
	template.Spec.Affinity = daemon.ReplaceDaemonSetPodNodeNameNodeAffinity(template.Spec.Affinity, "node")
	pod := o.pod(controller, &template)
	pod.chooseLabels(apps.DefaultDaemonSetUniqueLabelKey, "pod-template-generation")
	pod.choose("spec", "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution", "nodeSelectorTerms")
	if o.unknowns.At("spec", "template", "spec", "hostNetwork") != nil {
		pod.choose("spec", "tolerations")
	}
	return []*Child{o.revision(controller, apps.DefaultDaemonSetUniqueLabelKey, &set.Spec.Template), pod}
}

func (o owner) ofStatefulSet(set *apps.StatefulSet) []*Child {
	const controller = "statefulset-controller"
	children := []*Child{o.revision(controller, "controller.kubernetes.io/hash", &set.Spec.Template)}
	c := o.pod(controller, &set.Spec.Template)
	c.chooseName(set.Name)
	c.chooseLabels(apps.StatefulSetRevisionLabel, apps.StatefulSetPodNameLabel, apps.PodIndexLabel)
	pod := c.Object.(*core.Pod)
	pod.Spec.Hostname, pod.Spec.Subdomain = pod.Name, set.Spec.ServiceName
	c.choose("spec", "hostname")
	c.inherit(o.unknowns.At("spec", "serviceName"), "spec", "subdomain")

	var volumes []core.Volume
	for i, template := range set.Spec.VolumeClaimTemplates {
		claim := o.claim(controller, set, i)
		children = append(children, claim)
		source := core.VolumeSource{PersistentVolumeClaim: &core.PersistentVolumeClaimVolumeSource{ClaimName: claim.Object.GetName()}}
		volumes = append(volumes, core.Volume{Name: template.Name, VolumeSource: source})
		pod.Spec.Volumes = slices.DeleteFunc(pod.Spec.Volumes, func(v core.Volume) bool { return v.Name == template.Name })
	}
	pod.Spec.Volumes = append(volumes, pod.Spec.Volumes...)
	if len(volumes) > 0 { // The template's own volumes have moved.
		c.inherit(c.Unknowns.At("spec", "volumes").Reordered(), "spec", "volumes")
	}
	for i := range volumes {
		c.choose("spec", "volumes", strconv.Itoa(i), "persistentVolumeClaim", "claimName")
	}
	if o.unknowns.Matching("spec", "volumeClaimTemplates", "*", "metadata", "name") != nil {
		c.choose("spec", "volumes")
	}
	return append(children, c)
}

func (o owner) claim(controller string, set *apps.StatefulSet, index int) *Child {
	template, unknowns := &set.Spec.VolumeClaimTemplates[index], o.unknowns.At("spec", "volumeClaimTemplates", strconv.Itoa(index))
	claim := &core.PersistentVolumeClaim{Spec: template.Spec}
	c := o.child(controller, core.SchemeGroupVersion.WithKind("PersistentVolumeClaim"), claim)
	// A claim gets an owner only later, if at all.
	claim.OwnerReferences, c.Unknowns = nil, o.unknowns.At("metadata", "namespace").Under("metadata", "namespace")
	c.copyMetadata(&template.ObjectMeta, unknowns.At("metadata"))
	if set.Spec.Selector != nil {
		for key, value := range set.Spec.Selector.MatchLabels {
			metav1.SetMetaDataLabel(&claim.ObjectMeta, key, value)
		}
	}
	c.inherit(o.unknowns.At("spec", "selector", "matchLabels"), "metadata", "labels")
	c.inherit(unknowns.At("spec"), "spec")
	c.chooseName(template.Name + "-" + set.Name)
	return c
}
