package specs

import (
	pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

// TakeEnums makes a plain string of every use of an enum, and removes and returns the enums, by token.
func TakeEnums(spec *pschema.PackageSpec) map[string]pschema.ComplexTypeSpec {
	enums := map[string]pschema.ComplexTypeSpec{}
	for token, definition := range spec.Types {
		if definition.Enum != nil {
			enums[token] = definition
			delete(spec.Types, token)
		}
	}
	rewriteLeaves(spec, func(_ pschema.PropertySpec, leaf *pschema.TypeSpec) {
		if _, isEnum := enums[LeafToken(*leaf)]; isEnum {
			*leaf = pschema.TypeSpec{Type: "string"}
		}
	})
	return enums
}
