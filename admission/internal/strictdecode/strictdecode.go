// Package strictdecode fills API structs from plain objects. Unlike the stock decoders, it goes on after a
// fault and gives the exact path of each.
package strictdecode

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Faults is what did not fit. Such values are left out.
type Faults struct {
	Mistyped field.ErrorList
	// Unlisted are the paths of fields that the struct lacks.
	Unlisted []string
}

// Into decodes the value at a path, which is nil for a whole object, into a pointer.
func Into(target, value any, path *field.Path) Faults {
	var faults Faults
	faults.decode(reflect.ValueOf(target).Elem(), value, path)
	return faults
}

func (f *Faults) decode(target reflect.Value, value any, path *field.Path) {
	if value == nil {
		return
	}
	if target.Kind() == reflect.Pointer {
		target.Set(reflect.New(target.Type().Elem()))
		target = target.Elem()
	}
	if want := f.fill(target, value, path); want != "" {
		f.Mistyped = append(f.Mistyped, field.TypeInvalid(path, field.OmitValueType{}, "must be "+want))
	}
}

// fill returns what the value should have been, if it does not fit.
func (f *Faults) fill(target reflect.Value, value any, path *field.Path) (want string) {
	_, custom := target.Addr().Interface().(json.Unmarshaler)
	if custom || target.Type() == reflect.TypeFor[[]byte]() {
		return throughJSON(target, value)
	}
	switch target.Kind() {
	case reflect.Struct, reflect.Map:
		object, ok := value.(map[string]any)
		if !ok {
			return "an object"
		}
		f.fillObject(target, object, path)
	case reflect.Slice:
		list, ok := value.([]any)
		if !ok {
			return "a list"
		}
		target.Set(reflect.MakeSlice(target.Type(), len(list), len(list)))
		for i, entry := range list {
			f.decode(target.Index(i), entry, path.Index(i))
		}
	default:
		return fillScalar(target, reflect.ValueOf(value))
	}
	return ""
}

func (f *Faults) fillObject(target reflect.Value, object map[string]any, path *field.Path) {
	if target.Kind() == reflect.Map {
		target.Set(reflect.MakeMap(target.Type()))
	}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if target.Kind() == reflect.Map {
			entry := reflect.New(target.Type().Elem()).Elem()
			f.decode(entry, object[key], path.Key(key))
			target.SetMapIndex(reflect.ValueOf(key), entry)
		} else if index, listed := fieldsOf(target.Type())[key]; listed {
			f.decode(target.FieldByIndex(index), object[key], path.Child(key))
		} else {
			f.Unlisted = append(f.Unlisted, path.Child(key).String())
		}
	}
}

func fillScalar(target, value reflect.Value) (want string) {
	switch {
	case target.CanInt():
		whole := value.CanInt() || value.CanFloat() && value.Float() == math.Trunc(value.Float())
		if !whole || target.OverflowInt(value.Convert(reflect.TypeFor[int64]()).Int()) {
			return fmt.Sprintf("an integer of %d bits", target.Type().Bits())
		}
	case target.Kind() == reflect.Bool && value.Kind() != reflect.Bool:
		return "true or false"
	case target.Kind() != value.Kind():
		return "a string"
	}
	target.Set(value.Convert(target.Type()))
	return ""
}

func throughJSON(target reflect.Value, value any) (want string) {
	data, err := json.Marshal(value)
	if err == nil && json.Unmarshal(data, target.Addr().Interface()) == nil {
		return ""
	}
	switch target.Type().Name() {
	case "":
		return "a string in base64"
	case "IntOrString":
		return "an integer or a string"
	default:
		return "a valid " + target.Type().Name()
	}
}

var structFields sync.Map

// fieldsOf maps wire names to field indexes, with embedded structs inlined.
func fieldsOf(t reflect.Type) map[string][]int {
	if cached, ok := structFields.Load(t); ok {
		return cached.(map[string][]int)
	}
	fields := map[string][]int{}
	for f := range t.Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if name != "" {
			fields[name] = f.Index
		} else if f.Anonymous {
			for inner, index := range fieldsOf(f.Type) {
				fields[inner] = slices.Concat(f.Index, index)
			}
		}
	}
	structFields.Store(t, fields)
	return fields
}
