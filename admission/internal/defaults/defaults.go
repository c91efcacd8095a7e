// Package defaults fills in the fields of built-in objects as Kubernetes 1.34 does when it decodes them. The
// server's own code for this is not in any library. Tests compare the result with a real server's.
package defaults

import (
	"encoding/json"
	"reflect"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Apply fills in the defaults of an object of a k8s.io/api type.
func Apply(object runtime.Object) {
	if crd, ok := object.(*apiextensionsv1.CustomResourceDefinition); ok {
		apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(crd)
		return
	}
	visit(reflect.ValueOf(object))
}

// Cover reports whether this package knows what the server puts into the spec of a built-in kind.
func Cover(gvk schema.GroupVersionKind) bool {
	switch gvk.Group {
	case "admissionregistration.k8s.io", "policy":
		return true
	case "resource.k8s.io", "flowcontrol.apiserver.k8s.io", "certificates.k8s.io", "apiregistration.k8s.io":
		return false
	}
	return gvk.Version == "v1" || gvk.Version == "v2"
}

// visit defaults every struct within a value, outer ones first.
func visit(value reflect.Value) {
	switch value.Kind() {
	case reflect.Pointer:
		if !value.IsNil() {
			visit(value.Elem())
		}
	case reflect.Slice:
		if value.Type().Elem().Kind() == reflect.Struct {
			for i := range value.Len() {
				visit(value.Index(i))
			}
		}
	case reflect.Struct:
		if !value.CanSet() {
			return
		}
		if fixed, ok := constants()[value.Type()]; ok {
			fill(value, fixed)
		}
		pointer := value.Addr().Interface()
		derivePod(pointer)
		deriveWorkload(pointer)
		deriveOther(pointer)
		for i := range value.NumField() {
			visit(value.Field(i))
		}
	}
}

// fill gives each unset field of a struct the value that it has in a JSON text.
func fill(value reflect.Value, text string) {
	fixed := reflect.New(value.Type())
	if err := json.Unmarshal([]byte(text), fixed.Interface()); err != nil {
		panic(err) // The texts are constants, and a test parses them all.
	}
	for i := range value.NumField() {
		if field := value.Field(i); field.IsZero() {
			field.Set(fixed.Elem().Field(i))
		}
	}
}

// unset is fill for a pointer to a struct.
func unset(pointer any, text string) {
	fill(reflect.ValueOf(pointer).Elem(), text)
}

var table struct {
	once   sync.Once
	byType map[reflect.Type]string
}

func constants() map[reflect.Type]string {
	table.once.Do(func() {
		table.byType = map[reflect.Type]string{}
		for pointer, text := range constantDefaults() {
			table.byType[reflect.TypeOf(pointer).Elem()] = text
		}
	})
	return table.byType
}
