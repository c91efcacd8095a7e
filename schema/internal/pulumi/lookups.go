package pulumi

import "github.com/k8spolicy/pulumi-k8spolicy/schema/model"

// addLookup declares the function that reads one object of a kind, if there is one.
func (b *builder) addLookup(kind model.Kind) {
	scalar := func(name, description string) propertySpec {
		return propertySpec{typeSpec: typeSpec{Type: name}, Description: description}
	}
	inputs := map[string]propertySpec{
		"name":        scalar("string", "The object's name."),
		"waitSeconds": scalar("integer", "How long to wait for the object to appear. A preview never waits."),
	}
	if kind.Namespaced {
		inputs["namespace"] = scalar("string", "The object's namespace. The default is the provider's.")
	}
	b.spec.Functions[b.tokens(kind).Lookup] = functionSpec{
		Description: "Looks up one " + kind.Name + ", which may be missing.",
		Inputs:      objectSpec{Type: "object", Properties: inputs, Required: []string{"name"}},
		Outputs: objectSpec{Type: "object", Required: []string{"found"}, Properties: map[string]propertySpec{
			"found": scalar("boolean", "Whether the object exists."),
			"item":  {typeSpec: b.named(kind.Type, false), Description: "The object, if it was found."},
		}},
	}
}
