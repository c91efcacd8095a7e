package prepare

import (
	"cmp"
	"context"
	"slices"
	"strings"

	autoscaling "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/kinds"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/strictdecode"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/unknown"
)

// The server's code for the scale subresource is private to each kind's etcd storage.

// scalePaths says where a parent keeps the fields of its Scale.
type scalePaths struct{ replicas, observed, selector []string }

func scalePathsOf(kind *kinds.Kind) scalePaths {
	if kind.Custom == nil {
		return scalePaths{[]string{"spec", "replicas"}, []string{"status", "replicas"}, []string{"spec", "selector"}}
	}
	split := func(path string) []string { return strings.Split(strings.TrimPrefix(path, "."), ".") }
	scale := kind.Custom.Subresources.Scale
	return scalePaths{split(scale.SpecReplicasPath), split(scale.StatusReplicasPath), split(ptr.Deref(scale.LabelSelectorPath, ""))}
}

// ScaleOf returns the Scale of a stored object, and its unknown parts.
func ScaleOf(kind *kinds.Kind, parent kinds.Object, unknowns *unknown.Tree) (*autoscaling.Scale, *unknown.Tree, error) {
	plain, err := kinds.Plain(parent)
	if err != nil {
		return nil, nil, err
	}
	paths := scalePathsOf(kind)
	replicas, _, _ := unstructured.NestedInt64(plain, paths.replicas...)
	observed, _, _ := unstructured.NestedInt64(plain, paths.observed...)
	selector, _, _ := unstructured.NestedFieldNoCopy(plain, paths.selector...)
	scale := &autoscaling.Scale{
		TypeMeta: metav1.TypeMeta{APIVersion: "autoscaling/v1", Kind: "Scale"},
		ObjectMeta: metav1.ObjectMeta{
			Name: parent.GetName(), Namespace: parent.GetNamespace(), UID: parent.GetUID(),
			ResourceVersion: parent.GetResourceVersion(), CreationTimestamp: parent.GetCreationTimestamp(),
		},
		Spec:   autoscaling.ScaleSpec{Replicas: int32(replicas)},
		Status: autoscaling.ScaleStatus{Replicas: int32(observed), Selector: selectorText(kind, selector)},
	}
	var scaleUnknowns *unknown.Tree
	for _, field := range []string{"name", "namespace", "uid", "resourceVersion", "creationTimestamp"} {
		scaleUnknowns = scaleUnknowns.Graft(unknowns, "metadata", field)
	}
	for path, source := range map[[2]string][]string{{"spec", "replicas"}: paths.replicas, {"status", "replicas"}: paths.observed, {"status", "selector"}: paths.selector} {
		if part := unknowns.At(source...); part != nil {
			scaleUnknowns = scaleUnknowns.With(part.AnyWhy(), path[:]...)
		}
	}
	return scale, scaleUnknowns, nil
}

func selectorText(kind *kinds.Kind, value any) string {
	if text, isText := value.(string); isText || value == nil {
		return text
	}
	if kind.Kind == "ReplicationController" {
		value = map[string]any{"matchLabels": value}
	}
	var selector metav1.LabelSelector
	strictdecode.Into(&selector, value, nil)
	if parsed, err := metav1.LabelSelectorAsSelector(&selector); err == nil {
		return parsed.String()
	}
	return ""
}

// StoreScale is [Write.Store] for an Object that is a Scale and an Old that is its parent. The server takes only the
// replicas from the Scale, updates the parent, and shows the validating phase the Scale of the result.
func (w *Write) StoreScale(ctx context.Context) (field.ErrorList, error) {
	plain, err := kinds.Plain(w.Old)
	if err != nil {
		return nil, err
	}
	path := scalePathsOf(w.Kind).replicas
	if err := unstructured.SetNestedField(plain, int64(w.Object.(*autoscaling.Scale).Spec.Replicas), path...); err != nil {
		return nil, err
	}
	scaled, _, err := w.Kind.Decode(plain)
	if err != nil {
		return nil, err
	}
	parent := *w
	parent.Object, parent.Subresource, parent.Unknowns = scaled.(kinds.Object), "", nil
	errs, err := parent.Store(ctx)
	if err != nil {
		return nil, err
	}
	replicas := w.Unknowns.At("spec", "replicas")
	if w.Object, w.Unknowns, err = ScaleOf(w.Kind, parent.Object, w.OldUnknowns); err != nil {
		return nil, err
	}
	w.Unknowns = unknown.Merge(w.Unknowns.Without("spec"), replicas.Under("spec", "replicas"))
	// What is wrong elsewhere in the parent is no fault of this request.
	return slices.DeleteFunc(errs, func(e *field.Error) bool {
		return cmp.Or(replicas, w.OldUnknowns.AtPath(e.Field)) != nil || !strings.HasPrefix(strings.Join(path, "."), strings.TrimPrefix(e.Field, "."))
	}), nil
}
