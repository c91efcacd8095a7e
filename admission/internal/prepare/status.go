package prepare

import (
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/kinds"
)

func statusOf(typed any) reflect.Value {
	return reflect.ValueOf(typed).Elem().FieldByName("Status")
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
	if status := statusOf(object); status.IsValid() {
		if status.SetZero(); from != nil {
			status.Set(statusOf(from.DeepCopyObject()))
		}
	}
}

// overlayStatus sets the fields of a built-in object's status that another's has.
func overlayStatus(object, from kinds.Object) {
	status := statusOf(object)
	if status.Kind() != reflect.Struct {
		return
	}
	for i := range status.NumField() {
		if given := statusOf(from).Field(i); !given.IsZero() {
			status.Field(i).Set(given)
		}
	}
}
