package controller

import (
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"

	ocmv1beta1 "example.com/controller/builtin/goapi/ocm/v1beta1"
	fleetv1 "example.com/controller/gotypes/goapi/fleet/v1"
)

// fill gives everything in value that it can reach some content, so that there is memory to share.
func fill(value reflect.Value, depth int) {
	if !value.CanSet() || depth == 0 {
		return
	}
	switch value.Kind() {
	case reflect.String:
		value.SetString("x")
	case reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		fill(value.Elem(), depth-1)
	case reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		fill(value.Index(0), depth-1)
	case reflect.Map:
		key, elem := reflect.New(value.Type().Key()).Elem(), reflect.New(value.Type().Elem()).Elem()
		fill(elem, depth-1)
		value.Set(reflect.MakeMap(value.Type()))
		value.SetMapIndex(key, elem)
	case reflect.Struct:
		for i := range value.NumField() {
			fill(value.Field(i), depth)
		}
	}
}

// shared returns the paths at which two equal values point to the same memory.
func shared(a, b reflect.Value, path string) (paths []string) {
	switch a.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		if a.IsNil() || a.Type().Elem().Size() == 0 {
			return nil
		}
		if a.Pointer() == b.Pointer() {
			return []string{path}
		}
	}
	switch a.Kind() {
	case reflect.Pointer:
		return shared(a.Elem(), b.Elem(), path)
	case reflect.Slice:
		return shared(a.Index(0), b.Index(0), path+"[0]")
	case reflect.Map:
		key := a.MapKeys()[0]
		return shared(a.MapIndex(key), b.MapIndex(key), path+"[key]")
	case reflect.Struct:
		for i := range a.NumField() {
			paths = append(paths, shared(a.Field(i), b.Field(i), path+"."+a.Type().Field(i).Name)...)
		}
	}
	return paths
}

func TestCopiesShareNoMemory(t *testing.T) {
	types := []reflect.Type{reflect.TypeFor[ocmv1beta1.ViolationContext](), reflect.TypeFor[fleetv1.Logbook]()}
	for _, known := range newScheme(t).AllKnownTypes() {
		if strings.HasPrefix(known.PkgPath(), "example.com/") {
			types = append(types, known)
		}
	}
	require.Greater(t, len(types), 50)
	for _, generated := range types {
		original := reflect.New(generated)
		deepCopy := original.MethodByName("DeepCopy")
		assert.Equal(t, original.Interface(), deepCopy.Call(nil)[0].Interface(), "nil must stay nil")

		fill(original.Elem(), 16)
		copied := deepCopy.Call(nil)[0]
		require.Equal(t, original.Interface(), copied.Interface())
		assert.Empty(t, shared(original, copied, generated.String()))

		assigned := reflect.New(generated)
		assigned.Elem().Set(original.Elem())
		assert.NotEmpty(t, shared(original, assigned, ""), "the check must notice a shallow copy of %s", generated)

		if object, ok := original.Interface().(runtime.Object); ok {
			assert.Empty(t, shared(original, reflect.ValueOf(object.DeepCopyObject()), generated.String()))
		}
	}
}
