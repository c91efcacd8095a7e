package importing

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// ParameterKind returns the kind of an admission policy's parameters. It is empty if the policy takes none.
func ParameterKind(policy map[string]any) schema.GroupKind {
	paramKind := child(policy, "spec", "paramKind")
	apiVersion, _ := paramKind["apiVersion"].(string)
	kind, _ := paramKind["kind"].(string)
	return schema.FromAPIVersionAndKind(apiVersion, kind).GroupKind()
}

// Parameter is a binding's paramRef. With no namespace, each request's own is searched.
type Parameter struct {
	Name      string                `json:"name"`
	Namespace string                `json:"namespace"`
	Selector  *metav1.LabelSelector `json:"selector"`
}

// ParameterOf returns a binding's paramRef. One that is absent or malformed selects nothing.
func ParameterOf(binding map[string]any) Parameter {
	var p Parameter
	if runtime.DefaultUnstructuredConverter.FromUnstructured(child(binding, "spec", "paramRef"), &p) != nil {
		return Parameter{}
	}
	return p
}

// Selects reports whether an object of the right kind may be the parameter. One with no namespace may be in any.
func (p Parameter) Selects(candidate metav1.Object) bool {
	if namespace := candidate.GetNamespace(); p.Namespace != "" && namespace != "" && namespace != p.Namespace {
		return false
	}
	if p.Name != "" {
		return p.Name == candidate.GetName()
	}
	selector, err := metav1.LabelSelectorAsSelector(p.Selector)
	return err == nil && selector.Matches(labels.Set(candidate.GetLabels()))
}
