package kinds

import (
	"fmt"
	"reflect"
	"sync"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/install"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	apiregistration "k8s.io/kube-aggregator/pkg/apis/apiregistration/install"
	"k8s.io/kubernetes/pkg/api/legacyscheme"

	// Each adds a group's types, defaults and conversions to legacyscheme.
	_ "k8s.io/kubernetes/pkg/apis/admissionregistration/install"
	_ "k8s.io/kubernetes/pkg/apis/apiserverinternal/install"
	_ "k8s.io/kubernetes/pkg/apis/apps/install"
	_ "k8s.io/kubernetes/pkg/apis/authentication/install"
	_ "k8s.io/kubernetes/pkg/apis/authorization/install"
	_ "k8s.io/kubernetes/pkg/apis/autoscaling/install"
	_ "k8s.io/kubernetes/pkg/apis/batch/install"
	_ "k8s.io/kubernetes/pkg/apis/certificates/install"
	_ "k8s.io/kubernetes/pkg/apis/coordination/install"
	_ "k8s.io/kubernetes/pkg/apis/core/install"
	_ "k8s.io/kubernetes/pkg/apis/discovery/install"
	_ "k8s.io/kubernetes/pkg/apis/events/install"
	_ "k8s.io/kubernetes/pkg/apis/extensions/install"
	_ "k8s.io/kubernetes/pkg/apis/flowcontrol/install"
	_ "k8s.io/kubernetes/pkg/apis/lifecycle/install"
	_ "k8s.io/kubernetes/pkg/apis/networking/install"
	_ "k8s.io/kubernetes/pkg/apis/node/install"
	_ "k8s.io/kubernetes/pkg/apis/policy/install"
	_ "k8s.io/kubernetes/pkg/apis/rbac/install"
	_ "k8s.io/kubernetes/pkg/apis/resource/install"
	_ "k8s.io/kubernetes/pkg/apis/scheduling/install"
	_ "k8s.io/kubernetes/pkg/apis/storage/install"
	_ "k8s.io/kubernetes/pkg/apis/storagemigration/install"
)

// extensions is the scheme of the two groups that kube-apiserver serves through delegates.
var extensions = sync.OnceValue(func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	apiextensions.Install(scheme)
	apiregistration.Install(scheme)
	return scheme
})

// SchemeOf returns the server's scheme for a built-in group.
func SchemeOf(group string) *runtime.Scheme {
	if group == DefinitionKind.Group || group == "apiregistration.k8s.io" {
		return extensions()
	}
	return legacyscheme.Scheme
}

func hasGoType(gvk schema.GroupVersionKind) bool {
	return gvk.Version != runtime.APIVersionInternal && SchemeOf(gvk.Group).Recognizes(gvk)
}

// Internal returns a built-in object in the unversioned type that the server's own code takes. The two share memory.
// Any other object is returned as it is.
func Internal(object runtime.Object) (runtime.Object, error) {
	if _, schemaless := object.(*unstructured.Unstructured); schemaless || object == nil {
		return object, nil
	}
	group := object.GetObjectKind().GroupVersionKind().Group
	return SchemeOf(group).UnsafeConvertToVersion(object, runtime.InternalGroupVersioner)
}

// SetFromInternal replaces the content of an object, which keeps its version.
func SetFromInternal(object, internal runtime.Object) error {
	if object == internal {
		return nil
	}
	gvk := object.GetObjectKind().GroupVersionKind()
	converted := reflect.New(reflect.TypeOf(object).Elem())
	if err := SchemeOf(gvk.Group).Convert(internal, converted.Interface(), nil); err != nil {
		return err
	}
	reflect.ValueOf(object).Elem().Set(converted.Elem())
	object.GetObjectKind().SetGroupVersionKind(gvk)
	return nil
}

// InV1 returns a built-in object of any version in the v1 type of its kind, which must be T. The two share memory.
func InV1[T any](object runtime.Object) (*T, error) {
	if same, ok := any(object).(*T); ok {
		return same, nil
	}
	gvk := object.GetObjectKind().GroupVersionKind()
	if !hasGoType(gvk) {
		return nil, fmt.Errorf("%s has no version %q", gvk.Kind, gvk.Version)
	}
	internal, err := Internal(object)
	if err != nil {
		return nil, err
	}
	converted := new(T)
	out := any(converted).(runtime.Object)
	out.GetObjectKind().SetGroupVersionKind(gvk.GroupKind().WithVersion("v1"))
	return converted, SetFromInternal(out, internal)
}

// AsV1 is [InV1] for an object that [DecodeBuiltin] returned, whose conversion cannot fail.
func AsV1[T any](object runtime.Object) *T {
	converted, _ := InV1[T](object)
	return converted
}
