// Package value holds Pulumi's values as plain JSON data: maps, slices, strings, booleans, int64 and float64, with
// [Unknown] and [Secret] standing wherever the engine put one. Throughout the provider, a "marked" value still has its
// Secret wrappers, and a "revealed" one has been through [Reveal].
package value

import (
	"maps"
	"slices"
	"strconv"
)

// Object is a JSON object.
type Object = map[string]any

// Unknown is a value that a preview cannot know.
type Unknown struct{}

// Secret wraps a value that must not be shown or stored in clear.
type Secret struct{ Value any }

// Transform copies v from the leaves up, passing each copied value through change.
func Transform(v any, change func(any) any) any {
	switch v := v.(type) {
	case Object:
		out := make(Object, len(v))
		for key, element := range v {
			out[key] = Transform(element, change)
		}
		return change(out)
	case []any:
		out := make([]any, len(v))
		for i, element := range v {
			out[i] = Transform(element, change)
		}
		return change(out)
	case Secret:
		return change(Secret{Transform(v.Value, change)})
	}
	return change(v)
}

// Clone returns a deep copy.
func Clone(obj Object) Object {
	return Transform(obj, func(v any) any { return v }).(Object)
}

// Spell returns a copy with a text in place of each unknown value.
func Spell(obj Object, unknown string) Object {
	return Transform(obj, func(v any) any {
		if v == any(Unknown{}) {
			return unknown
		}
		return v
	}).(Object)
}

// Reveal returns a copy with its secrets unwrapped.
func Reveal(obj Object) Object {
	return Transform(obj, func(v any) any {
		if secret, ok := v.(Secret); ok {
			return secret.Value
		}
		return v
	}).(Object)
}

// Contains reports whether v is, or holds, a value of type T.
func Contains[T any](v any) bool {
	switch v := v.(type) {
	case T:
		return true
	case Secret:
		return Contains[T](v.Value)
	case []any:
		return slices.ContainsFunc(v, Contains[T])
	case Object:
		for _, element := range v {
			if Contains[T](element) {
				return true
			}
		}
	}
	return false
}

// Known returns a copy of a revealed object without its unknowns, and their paths. In a list, nil keeps their place.
func Known(obj Object) (Object, []string) {
	var unknown []string
	var strip func(v any, path string) any
	strip = func(v any, path string) any {
		switch v := v.(type) {
		case Unknown:
			unknown = append(unknown, path[1:])
			return nil
		case []any:
			for i := range v {
				v[i] = strip(v[i], path+"["+strconv.Itoa(i)+"]")
			}
		case Object:
			for _, key := range Keys(v) {
				if v[key] != nil && strip(v[key], path+"."+key) == nil {
					delete(v, key)
				}
			}
		}
		return v
	}
	return strip(Clone(obj), "").(Object), unknown
}

// Keys returns the keys of all the objects, sorted and each once.
func Keys(objects ...Object) []string {
	var keys []string
	for _, obj := range objects {
		keys = slices.AppendSeq(keys, maps.Keys(obj))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// At returns the value of type T under the keys, or T's zero value.
func At[T any](v any, keys ...string) T {
	for _, key := range keys {
		obj, _ := v.(Object)
		v = obj[key]
	}
	found, _ := v.(T)
	return found
}

// Annotation returns one of a Kubernetes object's annotations.
func Annotation(obj Object, name string) string {
	return At[string](obj, "metadata", "annotations", name)
}

// ID returns a Kubernetes object's resource ID: "name" or "namespace/name". It is empty while either is unknown.
func ID(obj any) string {
	name := At[string](obj, "metadata", "name")
	switch namespace := At[any](obj, "metadata", "namespace").(type) {
	case Unknown:
		return ""
	case string:
		if namespace != "" && name != "" {
			return namespace + "/" + name
		}
	}
	return name
}
