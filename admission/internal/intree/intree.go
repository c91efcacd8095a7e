// Package intree does to a new object what mutating plugins that every cluster runs by default do: ServiceAccount,
// Priority, DefaultTolerationSeconds, DefaultStorageClass, DefaultIngressClass and StorageObjectInUseProtection.
// Policies see an object only after them.
package intree

import (
	"slices"

	core "k8s.io/api/core/v1"
	networking "k8s.io/api/networking/v1"
	scheduling "k8s.io/api/scheduling/v1"
	storage "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/store"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/unknown"
)

// Plugins are those plugins, and the objects that they consult.
type Plugins struct {
	accounts, priorityClasses, storageClasses, ingressClasses *store.Set
}

// New loads the service accounts and the classes.
func New(s *store.Store) Plugins {
	return Plugins{
		accounts:        s.Load(schema.GroupKind{Kind: "ServiceAccount"}),
		priorityClasses: s.Load(schema.GroupKind{Group: scheduling.GroupName, Kind: "PriorityClass"}),
		storageClasses:  s.Load(schema.GroupKind{Group: storage.GroupName, Kind: "StorageClass"}),
		ingressClasses:  s.Load(schema.GroupKind{Group: networking.GroupName, Kind: "IngressClass"}),
	}
}

// Admit changes a new object, and returns the tree of its unknown parts. A second call adds only what a change
// since the first calls for.
func (p Plugins) Admit(object runtime.Object, gaps *unknown.Tree) *unknown.Tree {
	switch o := object.(type) {
	case *core.Pod:
		return p.admitPod(o, gaps)
	case *core.PersistentVolume:
		protect(o, "kubernetes.io/pv-protection")
	case *core.PersistentVolumeClaim:
		protect(o, "kubernetes.io/pvc-protection")
		if !metav1.HasAnnotation(o.ObjectMeta, core.BetaStorageClassAnnotation) {
			missing := useDefault(&o.Spec.StorageClassName, p.storageClasses, "storageclass.kubernetes.io/is-default-class")
			return unknown.Merge(gaps, missing.Under("spec", "storageClassName"))
		}
	case *networking.Ingress:
		if !metav1.HasAnnotation(o.ObjectMeta, "kubernetes.io/ingress.class") {
			missing := useDefault(&o.Spec.IngressClassName, p.ingressClasses, networking.AnnotationIsDefaultIngressClass)
			return unknown.Merge(gaps, missing.Under("spec", "ingressClassName"))
		}
	}
	return gaps
}

func protect(object metav1.Object, finalizer string) {
	if !slices.Contains(object.GetFinalizers(), finalizer) {
		object.SetFinalizers(append(object.GetFinalizers(), finalizer))
	}
}

// useDefault fills an unset field with the name of the class that is marked as the default, and returns the
// field's tree.
func useDefault(field **string, classes *store.Set, mark string) *unknown.Tree {
	if *field != nil {
		return nil
	}
	for _, class := range classes.Items {
		if class.GetAnnotations()[mark] == "true" {
			*field = new(class.GetName())
			return nil
		}
	}
	if classes.Open {
		return unknown.Whole("is not known, since the cluster may have a default class")
	}
	return nil
}
