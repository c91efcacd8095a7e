package kinds

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/strictdecode"
)

// Object is a decoded object that has metadata. Only the options of a CONNECT request have none.
type Object interface {
	runtime.Object
	metav1.Object
}

// Of returns the kind that a plain object says it is.
func Of(object map[string]any) schema.GroupVersionKind {
	return (&unstructured.Unstructured{Object: object}).GroupVersionKind()
}

// Typed reports whether the kind's objects are of a k8s.io/api type.
func (k *Kind) Typed() bool {
	return k.Custom == nil && hasGoType(k.GroupVersionKind)
}

// empty returns an object that has only its kind.
func (k *Kind) empty() runtime.Object {
	var object runtime.Object = &unstructured.Unstructured{}
	if k.Typed() {
		object, _ = SchemeOf(k.Group).New(k.GroupVersionKind)
	}
	object.GetObjectKind().SetGroupVersionKind(k.GroupVersionKind)
	return object
}

// DecodeBuiltin decodes and defaults as much of an object as fits. It returns nil for a kind with no Go type.
func DecodeBuiltin(gvk schema.GroupVersionKind, plain map[string]any) (runtime.Object, strictdecode.Faults) {
	if !hasGoType(gvk) {
		return nil, strictdecode.Faults{}
	}
	object := Undefined(gvk, false).empty()
	faults := strictdecode.Into(object, plain, nil)
	object.GetObjectKind().SetGroupVersionKind(gvk)
	SchemeOf(gvk.Group).Default(object)
	return object, faults
}

// Decode does to a plain object what a server does to a request's body, and returns the paths of the fields that
// the kind does not have. The result shares nothing with the plain object.
func (k *Kind) Decode(plain map[string]any) (object runtime.Object, dropped []string, err error) {
	if k.Typed() {
		object, faults := DecodeBuiltin(k.GroupVersionKind, plain)
		if err := faults.Err(); err != nil {
			return nil, nil, err
		}
		// The way through the internal version has effects of its own: a Secret's stringData becomes data.
		internal, err := Internal(object)
		if err != nil {
			return nil, nil, err
		}
		return object, faults.Unlisted, SetFromInternal(object, internal)
	}
	if err := strictdecode.Into(&metav1.ObjectMeta{}, plain["metadata"], field.NewPath("metadata")).Err(); err != nil {
		return nil, nil, err
	}
	copied, err := CopyAsJSON(plain)
	if err == nil && k.Custom != nil {
		dropped, err = k.Custom.Coerce(copied)
	}
	return &unstructured.Unstructured{Object: copied}, dropped, err
}

// CopyAsJSON returns a copy in which the caller's numbers, lists and maps have the few types that unstructured allows.
func CopyAsJSON(plain map[string]any) (copied map[string]any, err error) {
	data, err := json.Marshal(plain)
	if err == nil {
		err = kubejson.Unmarshal(data, &copied)
	}
	return copied, err
}

// Plain returns an object as maps and lists, in the form that CEL sees. The result shares nothing with the object.
func Plain(object runtime.Object) (map[string]any, error) {
	if schemaless, ok := object.(*unstructured.Unstructured); ok {
		return schemaless.DeepCopy().Object, nil
	}
	return runtime.DefaultUnstructuredConverter.ToUnstructured(object)
}
