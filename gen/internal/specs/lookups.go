package specs

import pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"

// Result returns the properties of what a function returns.
func Result(function pschema.FunctionSpec) map[string]pschema.PropertySpec {
	if function.Outputs != nil {
		return function.Outputs.Properties
	}
	return function.ReturnType.ObjectTypeSpec.Properties
}

// TakeItems changes the type of each look-up's result "item" to string, and returns the real types' tokens by function,
// for the emitter to put back. Otherwise, in the official SDK's layout, the Python and C# generators append "Result" to
// the name of every class that a function reaches.
func TakeItems(spec *pschema.PackageSpec) map[string]string {
	items := map[string]string{}
	for token, function := range spec.Functions {
		properties := Result(function)
		item := properties["item"]
		items[token], item.TypeSpec = LeafToken(item.TypeSpec), pschema.TypeSpec{Type: "string"}
		properties["item"] = item
	}
	return items
}
