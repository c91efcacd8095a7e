package intree

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	core "k8s.io/api/core/v1"
	scheduling "k8s.io/api/scheduling/v1"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/defaults"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/prepare"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/unknown"
)

const (
	tokenVolumePrefix = "kube-api-access-"
	tokenMountPath    = "/var/run/secrets/kubernetes.io/serviceaccount"
)

func (p Plugins) admitPod(pod *core.Pod, gaps *unknown.Tree) *unknown.Tree {
	if _, mirror := pod.Annotations[core.MirrorPodAnnotationKey]; !mirror {
		gaps = p.doubtServiceAccount(pod, gaps)
		p.useServiceAccount(pod)
		gaps = doubtTokenVolume(&pod.Spec, gaps)
	}
	tolerate(&pod.Spec, core.TaintNodeNotReady)
	tolerate(&pod.Spec, core.TaintNodeUnreachable)
	if pod.Spec.Priority != nil {
		return gaps
	}
	class := p.priorityClass(pod.Spec.PriorityClassName)
	if class == nil {
		const why = "is not known, since the PriorityClass was not given"
		return gaps.With(why, "spec", "priority").With(why, "spec", "preemptionPolicy")
	}
	pod.Spec.PriorityClassName, pod.Spec.Priority = class.Name, new(class.Value)
	pod.Spec.PreemptionPolicy = cmp.Or(pod.Spec.PreemptionPolicy, class.DeepCopy().PreemptionPolicy, new(core.PreemptLowerPriority))
	return gaps
}

// useServiceAccount takes an account that was not given to have nothing but a name.
func (p Plugins) useServiceAccount(pod *core.Pod) {
	spec := &pod.Spec
	spec.ServiceAccountName = cmp.Or(spec.ServiceAccountName, "default")
	spec.DeprecatedServiceAccount = spec.ServiceAccountName
	account := &core.ServiceAccount{}
	if item := p.accounts.Get(pod.Namespace, spec.ServiceAccountName); item != nil {
		if given, ok := item.Object.(*core.ServiceAccount); ok {
			account = given
		}
	}
	if len(spec.ImagePullSecrets) == 0 {
		spec.ImagePullSecrets = slices.Clone(account.ImagePullSecrets)
	}
	if *cmp.Or(spec.AutomountServiceAccountToken, account.AutomountServiceAccountToken, new(true)) {
		mountToken(spec)
	}
}

// doubtServiceAccount records what the pod gets from its account, if the account or its effect is not known.
func (p Plugins) doubtServiceAccount(pod *core.Pod, gaps *unknown.Tree) *unknown.Tree {
	const why = "depends on the pod's service account, which is not known yet"
	unidentified := len(p.accounts.Items) > 0 && cmp.Or(gaps.At("metadata", "namespace"), gaps.At("spec", "serviceAccountName")) != nil
	var account *unknown.Tree
	if item := p.accounts.Get(pod.Namespace, cmp.Or(pod.Spec.ServiceAccountName, "default")); item != nil {
		account = item.Gaps
	}
	if len(pod.Spec.ImagePullSecrets) == 0 && (unidentified || account.At("imagePullSecrets") != nil) {
		gaps = gaps.With(why, "spec", "imagePullSecrets")
	}
	const automount = "automountServiceAccountToken"
	if pod.Spec.AutomountServiceAccountToken != nil || !unidentified && cmp.Or(account.At(automount), gaps.At("spec", automount)) == nil {
		return gaps
	}
	for field, containers := range map[string][]core.Container{"initContainers": pod.Spec.InitContainers, "containers": pod.Spec.Containers} {
		for i := range containers {
			gaps = gaps.With(why, "spec", field, strconv.Itoa(i), "volumeMounts")
		}
	}
	return gaps.With(why, "spec", "volumes")
}

// doubtTokenVolume records that the token's volume is there only if a container lacks the mount, where that is unknown.
func doubtTokenVolume(spec *core.PodSpec, gaps *unknown.Tree) *unknown.Tree {
	if spec.AutomountServiceAccountToken != nil && !*spec.AutomountServiceAccountToken {
		return gaps
	}
	for i := range max(len(spec.Containers), 1) {
		if gaps.At("spec", "containers", strconv.Itoa(i), "volumeMounts") == nil {
			return gaps
		}
	}
	return gaps.With("depends on the containers' mounts, which are not known yet", "spec", "volumes")
}

func mountToken(spec *core.PodSpec) {
	volume := tokenVolume()
	existing := slices.IndexFunc(spec.Volumes, func(v core.Volume) bool { return strings.HasPrefix(v.Name, tokenVolumePrefix) })
	if existing >= 0 {
		volume = spec.Volumes[existing]
	}
	mounted := false
	for c := range defaults.Containers(spec) {
		if !slices.ContainsFunc(c.VolumeMounts, func(m core.VolumeMount) bool { return m.MountPath == tokenMountPath }) {
			c.VolumeMounts = append(c.VolumeMounts, core.VolumeMount{Name: volume.Name, ReadOnly: true, MountPath: tokenMountPath})
			mounted = true
		}
	}
	if mounted && existing < 0 {
		spec.Volumes = append(spec.Volumes, volume)
	}
}

func tokenVolume() core.Volume {
	token := core.ServiceAccountTokenProjection{Path: "token", ExpirationSeconds: new(int64(3607))}
	authority := core.ConfigMapProjection{Items: []core.KeyToPath{{Key: "ca.crt", Path: "ca.crt"}}}
	authority.Name = "kube-root-ca.crt"
	namespace := core.DownwardAPIProjection{Items: []core.DownwardAPIVolumeFile{
		{Path: "namespace", FieldRef: &core.ObjectFieldSelector{APIVersion: "v1", FieldPath: "metadata.namespace"}},
	}}
	volume := core.Volume{Name: tokenVolumePrefix + prepare.RandomSuffix}
	volume.Projected = &core.ProjectedVolumeSource{
		DefaultMode: new(core.ProjectedVolumeSourceDefaultMode),
		Sources:     []core.VolumeProjection{{ServiceAccountToken: &token}, {ConfigMap: &authority}, {DownwardAPI: &namespace}},
	}
	return volume
}

func tolerate(spec *core.PodSpec, taint string) {
	covers := func(t core.Toleration) bool {
		return cmp.Or(t.Key, taint) == taint && cmp.Or(t.Effect, core.TaintEffectNoExecute) == core.TaintEffectNoExecute
	}
	if !slices.ContainsFunc(spec.Tolerations, covers) {
		spec.Tolerations = append(spec.Tolerations, core.Toleration{
			Key: taint, Operator: core.TolerationOpExists, Effect: core.TaintEffectNoExecute, TolerationSeconds: new(int64(300)),
		})
	}
}

// priorityClass returns the class with a name, or the default class for none. It returns nil if that is not known.
func (p Plugins) priorityClass(name string) *scheduling.PriorityClass {
	for _, item := range p.priorityClasses.Items {
		class, ok := item.Object.(*scheduling.PriorityClass)
		if ok && item.Gaps.At("value") == nil && (class.Name == name || name == "" && class.GlobalDefault) {
			return class
		}
	}
	value, builtIn := map[string]int32{"": 0, "system-cluster-critical": 2_000_000_000, "system-node-critical": 2_000_001_000}[name]
	if !builtIn {
		return nil
	}
	class := &scheduling.PriorityClass{Value: value}
	class.Name = name
	return class
}
