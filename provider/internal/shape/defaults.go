package shape

import (
	"maps"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/importing"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

// Declared returns a copy of a resource's revealed inputs without the nulls and empty values that count as omitted.
func (n Node) Declared(inputs value.Object) value.Object {
	declared := value.Clone(inputs)
	if n.role == listResource {
		maps.DeleteFunc(declared, func(_ string, v any) bool { return v == nil })
	}
	n.eachWholeObject(declared, n.objectType().StripEmpty)
	return declared
}

// Defaulted returns a copy of a revealed resource with the defaults that the server is known to apply.
func (n Node) Defaulted(obj value.Object) value.Object {
	defaulted := value.Clone(obj)
	n.eachWholeObject(defaulted, n.objectType().Default)
	return defaulted
}

// Imported returns the minimal inputs that describe a live object.
func (n Node) Imported(live value.Object) value.Object { return n.objectType().Inputs(live) }

func (n Node) objectType() importing.Type { return importing.TypeOf(n.api, n.shape.Ref) }

// eachWholeObject visits a List's items, or else the object itself.
func (n Node) eachWholeObject(obj value.Object, visit func(value.Object)) {
	if n.role != listResource {
		visit(obj)
		return
	}
	for _, item := range value.At[[]any](obj, "items") {
		if item, ok := item.(value.Object); ok {
			visit(item)
		}
	}
}
