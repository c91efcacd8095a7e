package intree

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apiserver/pkg/admission"
	api "k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/plugin/pkg/admission/serviceaccount"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/prepare"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/unknown"
)

const tokenVolumePrefix = serviceaccount.ServiceAccountVolumeName + "-"

func isPod(r *request) bool {
	_, ok := r.object.(*api.Pod)
	return ok
}

// hasServiceAccount is false for an existing pod that was written by hand, without the account that it got when it was created.
func hasServiceAccount(r *request) bool {
	pod, ok := r.object.(*api.Pod)
	return ok && (r.GetOperation() == admission.Create || pod.Spec.ServiceAccountName != "")
}

func admitServiceAccount(r *request, run func()) {
	pod := r.object.(*api.Pod)
	if _, mirror := pod.Annotations[api.MirrorPodAnnotationKey]; !mirror && r.GetOperation() == admission.Create {
		r.markAccountUnknowns(pod)
		r.markTokenVolumeUnknown(&pod.Spec)
	}
	volumes := len(pod.Spec.Volumes)
	if run(); len(pod.Spec.Volumes) > volumes {
		renameTokenVolume(&pod.Spec, &pod.Spec.Volumes[volumes])
	}
}

// renameTokenVolume replaces the random end of the volume's name, so that a request always has the same result.
func renameTokenVolume(spec *api.PodSpec, volume *api.Volume) {
	random := volume.Name
	if !strings.HasPrefix(random, tokenVolumePrefix) {
		return
	}
	volume.Name = tokenVolumePrefix + prepare.RandomSuffix
	for _, container := range slices.Concat(spec.InitContainers, spec.Containers) {
		for i, mount := range container.VolumeMounts {
			if mount.Name == random {
				container.VolumeMounts[i].Name = volume.Name
			}
		}
	}
}

// markAccountUnknowns records what the pod gets from its account, if the account or its effect is not known.
func (r *request) markAccountUnknowns(pod *api.Pod) {
	const why = "depends on the pod's service account, which is not known yet"
	accounts, unknowns := r.sets[accountKind], r.Unknowns.Object
	unidentified := len(accounts.Items) > 0 && cmp.Or(unknowns.At("metadata", "namespace"), unknowns.At("spec", "serviceAccountName")) != nil
	var account *unknown.Tree
	item := accounts.Get(pod.Namespace, cmp.Or(pod.Spec.ServiceAccountName, serviceaccount.DefaultServiceAccountName))
	if item != nil {
		account = item.Unknowns
	}
	switch {
	case len(pod.Spec.ImagePullSecrets) > 0:
	case unidentified || account.At("imagePullSecrets") != nil:
		r.setUnknown(why, "spec", "imagePullSecrets")
	case item == nil && accounts.Partial:
		r.setUnknown("depends on the pod's service account, which was not given", "spec", "imagePullSecrets")
	}
	const automount = "automountServiceAccountToken"
	if pod.Spec.AutomountServiceAccountToken != nil || !unidentified && cmp.Or(account.At(automount), unknowns.At("spec", automount)) == nil {
		return
	}
	r.setUnknownInContainers(why, &pod.Spec, "volumeMounts")
	r.setUnknown(why, "spec", "volumes")
}

// markTokenVolumeUnknown records that the token's volume is there only if a container lacks the mount, where that is unknown.
func (r *request) markTokenVolumeUnknown(spec *api.PodSpec) {
	if spec.AutomountServiceAccountToken != nil && !*spec.AutomountServiceAccountToken {
		return
	}
	for i := range max(len(spec.Containers), 1) {
		if r.Unknowns.Object.At("spec", "containers", strconv.Itoa(i), "volumeMounts") == nil {
			return
		}
	}
	r.setUnknown("depends on the containers' mounts, which are not known yet", "spec", "volumes")
}

func (r *request) setUnknownInContainers(why string, spec *api.PodSpec, field string) {
	for list, containers := range map[string][]api.Container{"initContainers": spec.InitContainers, "containers": spec.Containers} {
		for i := range containers {
			r.setUnknown(why, "spec", list, strconv.Itoa(i), field)
		}
	}
}
