package kinds

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/defaults"
	"github.com/k8spolicy/pulumi-k8spolicy/internal/apiversions"
)

// Object is a decoded object: a k8s.io/api type for a built-in kind, or else *unstructured.Unstructured.
type Object interface {
	runtime.Object
	metav1.Object
}

// Of returns the kind that a plain object says it is.
func Of(object map[string]any) schema.GroupVersionKind {
	return (&unstructured.Unstructured{Object: object}).GroupVersionKind()
}

func hasGoType(gvk schema.GroupVersionKind) bool {
	return gvk == CRD() || scheme.Scheme.Recognizes(gvk)
}

// empty returns an object that has only its kind.
func (k *Kind) empty() Object {
	var object Object = &unstructured.Unstructured{}
	if k.GroupVersionKind == CRD() {
		object = &apiextensionsv1.CustomResourceDefinition{}
	} else if made, err := scheme.Scheme.New(k.GroupVersionKind); err == nil && k.custom == nil {
		if withMetadata, ok := made.(Object); ok {
			object = withMetadata
		}
	}
	object.GetObjectKind().SetGroupVersionKind(k.GroupVersionKind)
	return object
}

// Decode does to a plain object what a server does to a request's body, and returns the paths of the fields that
// the kind does not have. It takes the map over.
func (k *Kind) Decode(plain map[string]any) (Object, []string, error) {
	object := k.empty()
	if _, schemaless := object.(*unstructured.Unstructured); !schemaless {
		apiversions.Default(plain)
		dropped, err := Unmarshal(plain, object)
		if err == nil {
			defaults.Apply(object)
		}
		return object, dropped, err
	}
	// Going through JSON turns the caller's numbers, lists and maps into the few types that unstructured allows.
	var normal map[string]any
	if _, err := Unmarshal(plain, &normal); err != nil {
		return nil, nil, err
	}
	if _, err := Unmarshal(map[string]any{"metadata": normal["metadata"]}, &metav1.PartialObjectMetadata{}); err != nil || k.custom == nil {
		return &unstructured.Unstructured{Object: normal}, nil, err
	}
	dropped, err := k.custom.coerce(normal)
	return &unstructured.Unstructured{Object: normal}, dropped, err
}

// Plain returns an object as maps and lists, in the form that CEL sees. The result shares nothing with the object.
func Plain(object runtime.Object) (map[string]any, error) {
	if schemaless, ok := object.(*unstructured.Unstructured); ok {
		return schemaless.DeepCopy().Object, nil
	}
	return runtime.DefaultUnstructuredConverter.ToUnstructured(object)
}
