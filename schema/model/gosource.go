package model

// GoPackage is one version of a group as Go declares it. It stands alone: it has its own copy of each type that
// it uses from another package, except for Kubernetes' own.
type GoPackage struct {
	// Declarations include the exported types that no kind reaches.
	Declarations []GoDeclaration `json:"declarations"`
	Constants    []GoConstant    `json:"constants,omitempty"`
}

// GoDeclaration is a named Go type.
type GoDeclaration struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Markers are comments for controller-gen, each with its leading "+".
	Markers []string `json:"markers,omitempty"`
	// Underlying is nil for a struct.
	Underlying *GoType   `json:"underlying,omitempty"`
	Fields     []GoField `json:"fields,omitempty"`
}

// GoField is one field of a Go struct.
type GoField struct {
	// Name is empty for an embedded field.
	Name        string   `json:"name,omitempty"`
	Description string   `json:"description,omitempty"`
	Markers     []string `json:"markers,omitempty"`
	Type        GoType   `json:"type"`
	// Tag is the whole struct tag.
	Tag string `json:"tag"`
}

// GoType is a Go type expression: a map if it has a Key, a pointer or a slice if it has only an Elem, and
// otherwise a name.
type GoType struct {
	Key     *GoType `json:"key,omitempty"`
	Elem    *GoType `json:"elem,omitempty"`
	Pointer bool    `json:"pointer,omitempty"`
	// Name is predeclared, declared in the same [GoPackage], or declared in Import.
	Name   string `json:"name,omitempty"`
	Import string `json:"import,omitempty"`
	// Copy says how to copy an imported type. It is empty where assignment is enough.
	Copy GoCopy `json:"copy,omitempty"`
}

// GoCopy is the method that copies a value of an imported type.
type GoCopy string

// The methods that Kubernetes' types have.
const (
	// GoCopyInto is for structs.
	GoCopyInto GoCopy = "DeepCopyInto"
	// GoCopyValue is for maps and slices, whose DeepCopyInto would turn nil into empty.
	GoCopyValue GoCopy = "DeepCopy"
)

// GoConstant is a Go constant.
type GoConstant struct {
	Name string `json:"name"`
	// Type is empty for an untyped constant, and otherwise predeclared or declared in the same [GoPackage].
	Type string `json:"type,omitempty"`
	// Value is a Go literal.
	Value string `json:"value"`
}
