// Package fields addresses the parts of an object as server-side apply does, and edits who owns them.
package fields

import (
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	smd "sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

// Path leads to a field, a list entry or a set member.
type Path = fieldpath.Path

// Child returns the path of a field below parent.
func Child(parent Path, name string) Path {
	return extend(parent, fieldpath.FieldNameElement(name))
}

func extend(parent Path, step fieldpath.PathElement) Path {
	return append(slices.Clip(parent), step)
}

// Describe spells a path for a message, such as webhooks[name="a"].failurePolicy.
func Describe(path Path) string { return strings.TrimPrefix(path.String(), ".") }

// Under reports whether path is root or lies inside it.
func Under(path, root Path) bool { return len(path) >= len(root) && path[:len(root)].Equals(root) }

// UnderAny reports whether path is [Under] one of the roots.
func UnderAny(path Path, roots []Path) bool {
	return slices.ContainsFunc(roots, func(root Path) bool { return Under(path, root) })
}

// IsEntry reports whether path ends at an entry of a keyed list.
func IsEntry(path Path) bool { return len(path) > 0 && path[len(path)-1].Key != nil }

// Get returns the value at path.
func Get(v any, path Path) (any, bool) {
	for _, step := range path {
		var found bool
		if step.FieldName != nil {
			obj, _ := v.(value.Object)
			v, found = obj[*step.FieldName]
		} else if i := position(v, step); i >= 0 {
			v, found = v.([]any)[i], true
		}
		if !found {
			return nil, false
		}
	}
	return v, true
}

// Has reports whether there is a value at path.
func Has(obj value.Object, path Path) bool {
	_, found := Get(obj, path)
	return found
}

// Set stores v at path, and makes the objects and list entries that lead there.
func Set(obj value.Object, path Path, v any) { set(obj, path, v) }

func set(parent any, path Path, v any) any {
	if len(path) == 0 {
		return v
	}
	step := path[0]
	if step.FieldName != nil {
		obj, ok := parent.(value.Object)
		if !ok {
			obj = value.Object{}
		}
		obj[*step.FieldName] = set(obj[*step.FieldName], path[1:], v)
		return obj
	}
	list, _ := parent.([]any)
	if i := position(list, step); i >= 0 {
		list[i] = set(list[i], path[1:], v)
		return list
	}
	entry := value.Object{}
	if step.Key != nil {
		for _, field := range *step.Key {
			entry[field.Name] = field.Value.Unstructured()
		}
	}
	return append(list, set(entry, path[1:], v))
}

// Remove deletes the value at path, if there is one.
func Remove(obj value.Object, path Path) {
	parentPath, last := path[:len(path)-1], path[len(path)-1]
	parent, _ := Get(obj, parentPath)
	if last.FieldName != nil {
		holder, _ := parent.(value.Object)
		delete(holder, *last.FieldName)
	} else if i := position(parent, last); i >= 0 {
		Set(obj, parentPath, slices.Delete(parent.([]any), i, i+1))
	}
}

// position returns the index of the list entry that step names, or -1.
func position(v any, step fieldpath.PathElement) int {
	list, _ := v.([]any)
	if step.Index != nil {
		if *step.Index >= len(list) {
			return -1
		}
		return *step.Index
	}
	return slices.IndexFunc(list, func(entry any) bool {
		if step.Value != nil {
			return same(entry, *step.Value)
		}
		// An entry may leave part of its key to a default.
		return !slices.ContainsFunc(*step.Key, func(field smd.Field) bool {
			part := value.At[any](entry, field.Name)
			return part != nil && !same(part, field.Value)
		})
	})
}

func same(v any, other smd.Value) bool {
	if _, ok := v.(int64); ok {
		return smd.Equals(smd.NewValueInterface(v), other) // a key's numbers are parsed as floats
	}
	return reflect.DeepEqual(v, other.Unstructured())
}

// Marshal spells a path for the state, as a managedFields entry spells its steps.
func Marshal(path Path) ([]string, error) {
	steps := make([]string, len(path))
	for i, step := range path {
		var err error
		if steps[i], err = fieldpath.SerializePathElement(step); err != nil {
			return nil, err
		}
	}
	return steps, nil
}

// Unmarshal is the inverse of [Marshal].
func Unmarshal(steps []string) (Path, error) {
	path := make(Path, len(steps))
	for i, step := range steps {
		var err error
		if path[i], err = fieldpath.DeserializePathElement(step); err != nil {
			return nil, err
		}
	}
	return path, nil
}
