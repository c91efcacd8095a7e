package prepare

import (
	authentication "k8s.io/api/authentication/v1"
	batch "k8s.io/api/batch/v1"
	certificates "k8s.io/api/certificates/v1"
	core "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/kinds"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/unknown"
)

// The server's code cannot say which of its results rest on an unknown value. These functions do, kind by kind.

// inherited records the defaults that come from an unknown value elsewhere in the object.
func inherited(object kinds.Object, unknowns *unknown.Tree) *unknown.Tree {
	switch o := object.(type) {
	case *core.Pod:
		return inheritedHostPorts(&o.Spec, unknowns)
	case *batch.Job, *core.ReplicationController:
		return unknown.Merge(unknowns, unknowns.At("spec", "template", "metadata", "labels").Under("metadata", "labels"))
	case *core.Namespace:
		return unknown.Merge(unknowns, unknowns.At("metadata", "name").Under("metadata", "labels", core.LabelMetadataName))
	}
	return unknowns
}

// derivedOnCreate records what is unknown of the fields that the server has filled in for a new object.
func derivedOnCreate(object kinds.Object, unknowns, user *unknown.Tree) *unknown.Tree {
	switch o := object.(type) {
	case *core.Pod:
		return derivedInPod(o, unknowns)
	case *core.Namespace:
		return inherited(o, unknowns)
	case *authentication.TokenRequest:
		if len(o.Spec.Audiences) == 0 {
			unknowns = unknowns.With(assigned, "spec", "audiences")
		}
		return unknowns.With(assigned, "metadata", "creationTimestamp").With(assigned, "metadata", "uid")
	case *core.PersistentVolume:
		return unknowns.With(assigned, "status", "lastPhaseTransitionTime")
	case *certificates.CertificateSigningRequest:
		for _, field := range []string{"username", "uid", "groups", "extra"} {
			unknowns = unknown.Merge(unknowns, user.At(field).Under("spec", field))
		}
	case *batch.Job:
		name := unknowns.At("metadata", "name")
		for _, label := range []string{batch.JobNameLabel, "job-name"} {
			unknowns = unknown.Merge(unknowns, name.Under("spec", "template", "metadata", "labels", label))
			if _, shared := o.Labels[label]; shared {
				unknowns = unknown.Merge(unknowns, name.Under("metadata", "labels", label))
			}
		}
	}
	return unknowns
}

// keepAssigned gives an updated object what the server assigned to the old one, where it leaves that out.
func keepAssigned(object, old kinds.Object) {
	switch o := object.(type) {
	case *core.Service:
		keepAllocations(&o.Spec, &old.(*core.Service).Spec)
	case *batch.Job:
		if before := old.(*batch.Job); o.Spec.Selector == nil {
			o.Spec.Selector = before.Spec.Selector.DeepCopy()
			for _, label := range []string{batch.ControllerUidLabel, "controller-uid", batch.JobNameLabel, "job-name"} {
				if value, found := before.Spec.Template.Labels[label]; found {
					metav1.SetMetaDataLabel(&o.Spec.Template.ObjectMeta, label, value)
				}
			}
		}
	}
}
