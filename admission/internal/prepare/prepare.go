// Package prepare does to an object what the server's storage layer does between the mutating and the validating
// phase of admission. What only a server can assign is left out, and recorded as unknown.
//
// Each function changes the object, and takes and returns the tree of its unknown parts.
package prepare

import (
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/defaults"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/kinds"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/unknown"
)

const (
	assigned     = "is assigned by the server"
	notSimulated = "is completed by the server in a way that is not simulated"
	// RandomSuffix stands for the five characters that the server appends to a generated name.
	RandomSuffix = "xxxxx"
)

// Receive readies a new object for the mutating phase.
func Receive(kind *kinds.Kind, object kinds.Object, gaps *unknown.Tree) *unknown.Tree {
	object.SetUID("")
	object.SetResourceVersion("")
	object.SetCreationTimestamp(metav1.Time{})
	object.SetDeletionTimestamp(nil)
	object.SetDeletionGracePeriodSeconds(nil)
	return decoded(kind, object, gaps).With(assigned, "metadata", "managedFields")
}

// Create readies a new object for the validating phase.
func Create(kind *kinds.Kind, object kinds.Object, gaps *unknown.Tree) *unknown.Tree {
	if object.GetName() == "" {
		object.SetName(object.GetGenerateName() + RandomSuffix)
		gaps = gaps.With(assigned, "metadata", "name")
	}
	if countsGenerations(kind) {
		object.SetGeneration(1)
	}
	if kind.StatusIsApart() && kind.GroupKind().String() != "Node" {
		copyStatus(object, nil)
	}
	gaps = gaps.With(assigned, "metadata", "uid").With(assigned, "metadata", "creationTimestamp")
	return complete(object, gaps)
}

// Stored readies an object that is said to exist. One that was read from a server has a UID, and needs nothing.
func Stored(kind *kinds.Kind, object kinds.Object, gaps *unknown.Tree) *unknown.Tree {
	if object.GetUID() != "" {
		return gaps
	}
	for _, field := range []string{"uid", "creationTimestamp", "resourceVersion", "managedFields"} {
		gaps = gaps.With(assigned, "metadata", field)
	}
	if object.GetGeneration() == 0 && countsGenerations(kind) {
		gaps = gaps.With(assigned, "metadata", "generation")
	}
	return complete(object, decoded(kind, object, gaps))
}

// Carry gives an updated object what it cannot change in the old one. It comes before each phase.
func Carry(kind *kinds.Kind, object, old kinds.Object, gaps, oldGaps *unknown.Tree) *unknown.Tree {
	object.SetUID(old.GetUID())
	object.SetResourceVersion(old.GetResourceVersion())
	object.SetCreationTimestamp(old.GetCreationTimestamp())
	object.SetDeletionTimestamp(old.GetDeletionTimestamp())
	object.SetDeletionGracePeriodSeconds(old.GetDeletionGracePeriodSeconds())
	object.SetGeneration(old.GetGeneration())
	for _, field := range []string{"uid", "creationTimestamp", "resourceVersion", "generation"} {
		gaps = gaps.Graft(oldGaps, "metadata", field)
	}
	if kind.StatusIsApart() {
		copyStatus(object, old)
		gaps = gaps.Graft(oldGaps, "status")
	}
	return decoded(kind, object, gaps).With(assigned, "metadata", "managedFields")
}

// Update readies an updated object for the validating phase.
func Update(kind *kinds.Kind, object, old kinds.Object, gaps, oldGaps *unknown.Tree) *unknown.Tree {
	gaps = Carry(kind, object, old, gaps, oldGaps)
	keepAssigned(object, old)
	gaps = complete(object, gaps)
	if !countsGenerations(kind) {
		return gaps
	}
	if gaps.At("spec") != nil || oldGaps.At("spec") != nil {
		return gaps.With(assigned, "metadata", "generation")
	}
	if !equality.Semantic.DeepEqual(desiredState(kind, object), desiredState(kind, old)) {
		object.SetGeneration(old.GetGeneration() + 1)
	}
	return gaps
}

// decoded records the defaults that package defaults does not know.
func decoded(kind *kinds.Kind, object kinds.Object, gaps *unknown.Tree) *unknown.Tree {
	if kind.Plural != "" && !kind.Custom() && !defaults.Cover(kind.GroupVersionKind) {
		return gaps.With(notSimulated, "spec")
	}
	return inherited(object, gaps)
}

func countsGenerations(kind *kinds.Kind) bool {
	groups := []string{"apps", "batch", "policy", "discovery.k8s.io", "scheduling.k8s.io", "admissionregistration.k8s.io",
		"apiextensions.k8s.io", "flowcontrol.apiserver.k8s.io"}
	others := []string{"Pod", "PodTemplate", "ReplicationController", "Ingress", "IngressClass", "NetworkPolicy",
		"DeviceClass", "DeviceTaintRule", "ResourceSlice"}
	return kind.Custom() || slices.Contains(groups, kind.Group) && kind.Kind != "ControllerRevision" || slices.Contains(others, kind.Kind)
}

// desiredState is the part of an object whose change starts a new generation.
func desiredState(kind *kinds.Kind, object kinds.Object) map[string]any {
	plain, _ := kinds.Plain(object) // It was decoded from a map, so it converts back.
	delete(plain, "metadata")
	switch kind.GroupKind().String() {
	case "Deployment.apps":
		plain["annotations"] = object.GetAnnotations()
	case "EndpointSlice.discovery.k8s.io":
		plain["labels"] = object.GetLabels()
	}
	return plain
}

// copyStatus sets an object's status to that of another, or clears it.
func copyStatus(object, from kinds.Object) {
	if schemaless, ok := object.(*unstructured.Unstructured); ok {
		delete(schemaless.Object, "status")
		if source, ok := from.(*unstructured.Unstructured); ok && source.Object["status"] != nil {
			schemaless.Object["status"] = source.DeepCopy().Object["status"]
		}
		return
	}
	status := reflect.ValueOf(object).Elem().FieldByName("Status")
	if !status.IsValid() {
		return
	}
	if status.SetZero(); from != nil {
		status.Set(reflect.ValueOf(from.DeepCopyObject()).Elem().FieldByName("Status"))
	}
}
