package kotlin

import (
	"maps"
	"slices"

	pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"

	"github.com/k8spolicy/pulumi-k8spolicy/gen/internal/jvm"
	"github.com/k8spolicy/pulumi-k8spolicy/gen/internal/specs"
)

// The Kotlin packages below a module's Java package.
const (
	resourcesPackage = ".kotlin"
	inputsPackage    = ".kotlin.inputs"
	outputsPackage   = ".kotlin.outputs"
	enumsPackage     = ".kotlin.enums"
)

// field is a property with what its object says of it.
type field struct {
	pschema.PropertySpec
	name     string
	required bool
	is64Bit  bool
}

// fieldsOf returns the properties in order of name.
func fieldsOf(properties map[string]pschema.PropertySpec, required []string) []field {
	var fields []field
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		p := properties[name]
		fields = append(fields, field{p, name, slices.Contains(required, name), specs.Is64Bit(p)})
	}
	return fields
}

func requiredNames(fields []field) []string {
	var names []string
	for _, field := range fields {
		if field.required {
			names = append(names, field.name)
		}
	}
	return names
}

// nullable adds the field's question mark to a type.
func (field field) nullable(kotlinType string) string {
	if field.required {
		return kotlinType
	}
	return kotlinType + "?"
}

// element returns what a list or a map holds, or nil for any other type.
func element(t pschema.TypeSpec) *pschema.TypeSpec {
	if t.Items != nil {
		return t.Items
	}
	return t.AdditionalProperties
}

func isJSON(t pschema.TypeSpec) bool { return t.Ref != "" && jvm.TypeToken(t) == "" }

// objectToken returns the token of the object that t refers to, or "".
func (g *generator) objectToken(t pschema.TypeSpec) string {
	if token := jvm.TypeToken(t); len(g.spec.Types[token].Enum) == 0 {
		return token
	}
	return ""
}

func (f *file) class(token, rolePackage, suffix string) string {
	pkg, name := f.packages.Locate(token)
	return f.ref(pkg+rolePackage, name+suffix)
}

// collection returns the list or map t, holding the given type. Only JSON values may be null in it.
func (f *file) collection(t pschema.TypeSpec, held string) string {
	if isJSON(*element(t)) {
		held += "?"
	}
	if t.Items != nil {
		return f.code("$List<%s>", held)
	}
	return f.code("$Map<$String, %s>", held)
}

// outputType reads an enum as a string, since a newer server may have more values.
func (f *file) outputType(t pschema.TypeSpec, is64Bit bool) string {
	switch {
	case element(t) != nil:
		return f.collection(t, f.outputType(*element(t), is64Bit))
	case f.objectToken(t) != "":
		return f.class(jvm.TypeToken(t), outputsPackage, "")
	case isJSON(t):
		return f.code("$Any")
	case len(t.OneOf) > 0 && jvm.WideIntOrString(f.spec):
		return f.code("$Either<$Long, $String>")
	case len(t.OneOf) > 0:
		return f.code("$Either<$Int, $String>")
	case t.Type == "number" && is64Bit:
		return f.code("$Long")
	case t.Type == "number":
		return f.code("$Double")
	case t.Type == "integer":
		return f.code("$Int")
	case t.Type == "boolean":
		return f.code("$Boolean")
	}
	return f.code("$String")
}

// inputTypes returns every type that a setter takes for t, the usual one first.
func (f *file) inputTypes(t pschema.TypeSpec, is64Bit bool) []string {
	token := jvm.TypeToken(t)
	switch {
	case element(t) != nil:
		types := f.inputTypes(*element(t), is64Bit)
		for i, held := range types {
			types[i] = f.collection(t, held)
		}
		return types
	case f.objectToken(t) != "":
		return []string{f.class(token, inputsPackage, "Args")}
	case token != "":
		return []string{f.code("$String"), f.class(token, enumsPackage, "")}
	case len(t.OneOf) > 0 && jvm.WideIntOrString(f.spec):
		return []string{f.code("$Int"), f.code("$String"), f.outputType(t, is64Bit), f.code("$Long")}
	case len(t.OneOf) > 0:
		return []string{f.code("$Int"), f.code("$String"), f.outputType(t, is64Bit)}
	case is64Bit:
		return []string{f.code("$Long"), f.code("$Int")}
	}
	return []string{f.outputType(t, is64Bit)}
}
