package diff

import (
	"reflect"
	"slices"

	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/fields"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/shape"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

// Observation is what a refresh knows about an object.
type Observation struct {
	// Live is the object now, and Previous is the object as last seen.
	Live, Previous value.Object
	// Owns reports whether this resource still manages a path.
	Owns func(fields.Path) bool
}

// Project returns the inputs as they now stand in the cluster. Only declared fields are looked at, so what others
// have added never enters the inputs, and a value that still holds keeps the program's spelling.
func Project(node shape.Node, inputs, declared value.Object, seen Observation) value.Object {
	projected, effective := value.Clone(inputs), node.Defaulted(declared)
	fields.Walk(node, declared, func(part fields.Part) bool {
		live, present := fields.Get(seen.Live, part.Path)
		switch {
		case !present && !fields.Has(seen.Previous, part.Path) && !fields.IsEntry(part.Path) && isEmpty(part.Value):
			// The server never stored it.
		case !present && !part.Leaf() && !fields.IsEntry(part.Path):
			return true
		case !present:
			fields.Remove(projected, part.Path)
		case !part.Leaf():
			followOrder(projected, part, live)
			return true
		case drifted(part, effective, live, seen):
			fields.Set(projected, part.Path, live)
		}
		return false
	})
	return projected
}

func drifted(part fields.Part, effective value.Object, live any, seen Observation) bool {
	if !part.Node.Atomic(part.Value) {
		return false // an empty object, whose fields are anyone's
	}
	if want, _ := fields.Get(effective, part.Path); Equivalent(part.Node, want, live) {
		return false
	}
	// A value that we wrote and nobody has touched differs only in the server's spelling, as quantities do.
	previous, _ := fields.Get(seen.Previous, part.Path)
	return !reflect.DeepEqual(previous, live) || !seen.Owns(part.Path)
}

func isEmpty(v any) bool {
	switch v := v.(type) {
	case value.Object:
		return len(v) == 0
	case []any:
		return len(v) == 0
	}
	return v == nil || reflect.ValueOf(v).IsZero()
}

// followOrder sorts a keyed list of the inputs as the live one is sorted.
func followOrder(projected value.Object, part fields.Part, live any) {
	liveList, isList := live.([]any)
	if !isList || !part.Node.Ordered() {
		return
	}
	current, _ := fields.Get(projected, part.Path)
	list, _ := current.([]any)
	entries, order := part.Node.Index(list), part.Node.Identities(liveList)
	var sorted []any
	for _, identity := range slices.Concat(order, part.Node.Identities(list)) {
		if entry, declared := entries[identity]; declared {
			sorted = append(sorted, entry)
			delete(entries, identity)
		}
	}
	copy(list, sorted)
}
