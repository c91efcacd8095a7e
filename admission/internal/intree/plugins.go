package intree

import (
	"sync"

	core "k8s.io/api/core/v1"
	networkingv1beta1 "k8s.io/api/networking/v1beta1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/namespace/lifecycle"
	api "k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/pkg/apis/core/helper"
	"k8s.io/kubernetes/pkg/apis/networking"
	"k8s.io/kubernetes/plugin/pkg/admission/certificates/approval"
	"k8s.io/kubernetes/plugin/pkg/admission/certificates/ctbattest"
	"k8s.io/kubernetes/plugin/pkg/admission/certificates/signing"
	"k8s.io/kubernetes/plugin/pkg/admission/certificates/subjectrestriction"
	"k8s.io/kubernetes/plugin/pkg/admission/defaulttolerationseconds"
	"k8s.io/kubernetes/plugin/pkg/admission/limitranger"
	"k8s.io/kubernetes/plugin/pkg/admission/network/defaultingressclass"
	"k8s.io/kubernetes/plugin/pkg/admission/nodedeclaredfeatures"
	"k8s.io/kubernetes/plugin/pkg/admission/nodetaint"
	"k8s.io/kubernetes/plugin/pkg/admission/podresize"
	"k8s.io/kubernetes/plugin/pkg/admission/podtopologylabels"
	"k8s.io/kubernetes/plugin/pkg/admission/priority"
	"k8s.io/kubernetes/plugin/pkg/admission/runtimeclass"
	"k8s.io/kubernetes/plugin/pkg/admission/scheduling/podgroupprotection"
	"k8s.io/kubernetes/plugin/pkg/admission/security/podsecurity"
	"k8s.io/kubernetes/plugin/pkg/admission/serviceaccount"
	"k8s.io/kubernetes/plugin/pkg/admission/storage/persistentvolume/resize"
	"k8s.io/kubernetes/plugin/pkg/admission/storage/storageclass/setdefault"
	"k8s.io/kubernetes/plugin/pkg/admission/storage/storageobjectinuseprotection"
)

// plugins are in the server's order.
var plugins = sync.OnceValue(func() []plugin {
	const claim, signingRequest = "persistentvolumeclaims", "certificatesigningrequests.certificates.k8s.io"
	pods, claims, signingRequests := []string{"pods"}, []string{claim}, []string{signingRequest}
	withPods := []string{"pods", "podtemplates", "replicationcontrollers", "replicasets.apps", "deployments.apps", "statefulsets.apps",
		"daemonsets.apps", "jobs.batch", "cronjobs.batch", "namespaces"}
	return []plugin{
		{name: lifecycle.PluginName, register: lifecycle.Register, applies: endsWithNamespace},
		{name: limitranger.PluginName, register: limitranger.Register, resources: []string{"pods", claim},
			applies: hasLimitRanges, reads: readsOfLimitRanger, admit: admitLimits},
		{name: serviceaccount.PluginName, register: serviceaccount.Register, resources: pods, applies: hasServiceAccount, admit: admitServiceAccount},
		{name: nodetaint.PluginName, register: nodetaint.Register, resources: []string{"nodes"}},
		{name: podsecurity.PluginName, register: podsecurity.Register, resources: withPods, applies: hasSecurityLevel, reads: readsOfPodSecurity},
		{name: priority.PluginName, register: priority.Register, resources: []string{"pods", "priorityclasses.scheduling.k8s.io"},
			applies: priorityApplies, admit: admitPriority},
		{name: defaulttolerationseconds.PluginName, register: defaulttolerationseconds.Register, resources: pods},
		{name: setdefault.PluginName, register: setdefault.Register, resources: claims, admit: admitDefaultClass},
		{name: storageobjectinuseprotection.PluginName, register: storageobjectinuseprotection.Register,
			resources: []string{claim, "persistentvolumes", "volumeattributesclasses.storage.k8s.io"}},
		{name: podgroupprotection.PluginName, register: podgroupprotection.Register, resources: []string{"podgroups.scheduling.k8s.io"}},
		{name: resize.PluginName, register: resize.Register, resources: claims, applies: hasStatusAndStorageClass},
		{name: runtimeclass.PluginName, register: runtimeclass.Register, resources: pods, applies: hasRuntimeClass, admit: admitRuntimeClass},
		{name: approval.PluginName, register: approval.Register, resources: signingRequests},
		{name: signing.PluginName, register: signing.Register, resources: signingRequests},
		{name: ctbattest.PluginName, register: ctbattest.Register, resources: []string{"clustertrustbundles.certificates.k8s.io"}},
		{name: subjectrestriction.PluginName, register: subjectrestriction.Register, resources: signingRequests},
		{name: defaultingressclass.PluginName, register: defaultingressclass.Register, resources: []string{"ingresses.networking.k8s.io"}, admit: admitDefaultClass},
		{name: podtopologylabels.PluginName, register: podtopologylabels.Register, resources: []string{"pods", "bindings"}, applies: hasNode},
		{name: nodedeclaredfeatures.PluginName, register: nodedeclaredfeatures.Register, resources: pods, applies: hasNode},
		{name: podresize.PluginName, register: podresize.Register, resources: pods, applies: hasNode},
	}
})

// endsWithNamespace is true for the deletion of a namespace, and for a request in one that is being deleted.
func endsWithNamespace(r *request) bool {
	if r.GetResource().GroupResource().String() == "namespaces" {
		return r.GetOperation() == admission.Delete
	}
	item := r.sets[namespaceKind].Get("", r.GetNamespace())
	if item == nil || r.Unknowns.NamespaceName != nil {
		return false
	}
	namespace, ok := item.Object.(*core.Namespace)
	return ok && namespace.Status.Phase == core.NamespaceTerminating
}

func hasStatusAndStorageClass(r *request) bool {
	old, ok := r.old.(*api.PersistentVolumeClaim)
	return ok && (old.UID != "" || old.Status.Phase == api.ClaimBound) &&
		r.sets[storageClassKind].Get("", helper.GetPersistentVolumeClaimClass(old)) != nil
}

func hasNode(r *request) bool {
	switch object := r.object.(type) {
	case *api.Pod:
		return r.sets[nodeKind].Get("", object.Spec.NodeName) != nil
	case *api.Binding:
		return r.sets[nodeKind].Get("", object.Target.Name) != nil
	}
	return false
}

// admitDefaultClass records that a class is unknown, if none was filled in and the cluster may have a default.
func admitDefaultClass(r *request, run func()) {
	run()
	markUnknown := func(class schema.GroupVersionKind, field string) {
		if r.sets[class].Partial {
			r.setUnknown("is not known, since the cluster may have a default class", "spec", field)
		}
	}
	switch object := r.object.(type) {
	case *api.PersistentVolumeClaim:
		if !helper.PersistentVolumeClaimHasClass(object) {
			markUnknown(storageClassKind, "storageClassName")
		}
	case *networking.Ingress:
		if _, annotated := object.Annotations[networkingv1beta1.AnnotationIngressClass]; !annotated && object.Spec.IngressClassName == nil {
			markUnknown(ingressClassKind, "ingressClassName")
		}
	}
}
