package shape

import (
	"reflect"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/apiversions"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/model"
)

// Declared returns a copy of revealed inputs without the nulls and empty values that count as omitted. Sending them
// would store nothing, yet claim the field from whoever fills it in.
func (n Node) Declared(inputs value.Object) value.Object {
	declared := value.Clone(inputs)
	n.eachObject(declared, func(n Node, obj value.Object) {
		for name, v := range obj {
			if n.omits(name, v) {
				delete(obj, name)
			}
		}
	})
	return declared
}

func (n Node) omits(name string, v any) bool {
	field := n.named().Field(name)
	if field == nil {
		return v == nil && n.shape.Form != model.JSON && !n.open() && !n.Field(name).shape.Nullable
	}
	if v == nil {
		return !field.Shape.Nullable
	}
	if name == "caBundle" && v == "" {
		return true
	}
	if !n.native || field.Required {
		return false
	}
	switch v := v.(type) {
	case []any:
		return len(v) == 0
	case value.Object:
		return len(v) == 0 && field.Shape.Form == model.Map
	}
	// In these types only url and path are pointers, which keep an empty string.
	return v == "" && field.Shape.Form == model.String && n.inGroup(apiversions.AdmissionGroup) && name != "url" && name != "path"
}

// Defaulted returns a copy of a revealed object with the defaults that the server is known to apply.
func (n Node) Defaulted(obj value.Object) value.Object {
	defaulted := value.Clone(obj)
	apiversions.Default(defaulted)
	n.eachDefault(defaulted, func(obj value.Object, name string, fallback any) {
		if _, set := obj[name]; !set {
			obj[name] = fallback
		}
	})
	return defaulted
}

// StripDefaults removes, in place, what [Node.Defaulted] would put back.
func (n Node) StripDefaults(obj value.Object) {
	apiversions.StripDefaults(obj)
	n.eachDefault(obj, func(obj value.Object, name string, fallback any) {
		if reflect.DeepEqual(obj[name], fallback) {
			delete(obj, name)
		}
	})
}

// eachDefault visits a custom resource's fields that have a default.
func (n Node) eachDefault(obj value.Object, visit func(parent value.Object, name string, fallback any)) {
	if n.native {
		return
	}
	n.eachObject(obj, func(n Node, obj value.Object) {
		if n.named() == nil || n.native {
			return
		}
		for _, field := range n.named().Fields {
			if fallback := defaultOf(&field); fallback != nil && (n.role != wholeObject || field.Name != "status") {
				visit(obj, field.Name, fallback)
			}
		}
	})
}

func defaultOf(field *model.Field) any {
	var fallback any
	if field == nil || field.Default == nil || json.Unmarshal(field.Default, &fallback) != nil {
		return nil
	}
	return fallback
}

// eachObject visits v's objects, each before those inside it.
func (n Node) eachObject(v any, visit func(Node, value.Object)) {
	switch v := v.(type) {
	case value.Object:
		visit(n, v)
		for name, element := range v {
			n.Field(name).eachObject(element, visit)
		}
	case []any:
		for _, entry := range v {
			n.Elem().eachObject(entry, visit)
		}
	}
}
