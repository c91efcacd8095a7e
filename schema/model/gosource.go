package model

// GoSource is what Go packages say beyond the wire format.
type GoSource struct {
	// Payloads are the exported types that no kind reaches. They may refer to [API.Types], but not the reverse.
	Payloads map[TypeID]*Type `json:"payloads,omitempty"`
	// Declarations has an entry for each named Go type, including those that the wire format does not name.
	Declarations map[TypeID]*GoDeclaration `json:"declarations,omitempty"`
	// Constants are the exported constants of each "group/version".
	Constants map[string][]GoConstant `json:"constants,omitempty"`
}

// GoDeclaration is a named Go type.
type GoDeclaration struct {
	// Fields are a struct's fields in source order, with those of embedded structs in their place.
	Fields []GoField `json:"fields,omitempty"`
	// Underlying is set for other types, in the syntax of [GoField.Type].
	Underlying string `json:"underlying,omitempty"`
	// Shape and Description are set for a type that has no [Type], such as a string with a minimum length.
	Shape       *Shape `json:"shape,omitempty"`
	Description string `json:"description,omitempty"`
}

// GoField is one field of a Go struct.
type GoField struct {
	Name string `json:"name"`
	// Wire is the [Field.Name] of the same field.
	Wire string `json:"wire"`
	// Type is any run of "*", "[]" and "map[string]", and then a predeclared name, a [TypeID] or "path.Name".
	Type string `json:"type"`
	// Tag is the whole struct tag.
	Tag string `json:"tag"`
}

// GoConstant is an exported Go constant.
type GoConstant struct {
	Name string `json:"name"`
	// Type is empty for an untyped constant, and otherwise in the syntax of [GoField.Type].
	Type string `json:"type,omitempty"`
	// Value is a Go literal.
	Value string `json:"value"`
}
