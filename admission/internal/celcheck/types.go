package celcheck

import (
	"slices"
	"strconv"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	apiservercel "k8s.io/apiserver/pkg/cel"
	"k8s.io/apiserver/pkg/cel/mutation"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

const (
	variablesType = "kubernetes.variables"
	schemaPrefix  = "schema#"
)

// schemaTypes makes CEL types of schemas, one field at a time. Several schemas give their union. Whatever a
// schema leaves open is dynamic; the server's conversion drops such fields, and then reports them as undefined.
type schemaTypes struct {
	matched       []*spec.Schema
	objects       map[string][]*spec.Schema
	variables     map[string]*cel.Type
	moreVariables bool
}

func (t *schemaTypes) declare(schemas []*spec.Schema) *cel.Type {
	switch commonForm(schemas) {
	case "string":
		return cel.StringType
	case "boolean":
		return cel.BoolType
	case "integer":
		return cel.IntType
	case "array":
		return cel.ListType(t.declare(elements(schemas)))
	case "map":
		return cel.MapType(cel.StringType, t.declare(elements(schemas)))
	case "object":
		name := schemaPrefix + strconv.Itoa(len(t.objects))
		t.objects[name] = schemas
		return cel.ObjectType(name)
	default:
		return cel.DynType
	}
}

// Describes reports whether a schema says which fields its objects have.
func Describes(s *spec.Schema) bool {
	return form(s) == "object"
}

// commonForm is empty when the schemas differ in form, or leave it open.
func commonForm(schemas []*spec.Schema) string {
	if len(schemas) == 0 || slices.ContainsFunc(schemas, func(s *spec.Schema) bool { return form(s) != form(schemas[0]) }) {
		return ""
	}
	return form(schemas[0])
}

func form(s *spec.Schema) string {
	open, _ := s.Extensions.GetBool("x-kubernetes-preserve-unknown-fields")
	embedded, _ := s.Extensions.GetBool("x-kubernetes-embedded-resource")
	switch {
	case open || embedded || len(s.Type) != 1 || s.Format == "int-or-string":
		return ""
	case s.Type[0] == "array" && (s.Items == nil || s.Items.Schema == nil):
		return ""
	case s.Type[0] != "object" || len(s.Properties) > 0:
		return s.Type[0]
	case s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil:
		return "map"
	default:
		return ""
	}
}

// elements takes arrays, or maps.
func elements(schemas []*spec.Schema) []*spec.Schema {
	inner := make([]*spec.Schema, len(schemas))
	for i, s := range schemas {
		if form(s) == "array" {
			inner[i] = s.Items.Schema
		} else {
			inner[i] = s.AdditionalProperties.Schema
		}
	}
	return inner
}

func properties(schemas []*spec.Schema, field string) []*spec.Schema {
	if name, ok := apiservercel.Unescape(field); ok {
		field = name
	}
	var found []*spec.Schema
	for _, s := range schemas {
		if property, ok := s.Properties[field]; ok {
			found = append(found, &property)
		}
	}
	return found
}

// lacks reports whether a mutation's type, such as Object.spec.containers, surely has no such field.
func (t *schemaTypes) lacks(typeName, field string) bool {
	steps := strings.Split(typeName, ".")
	if steps[0] != mutation.ObjectTypeName {
		return false
	}
	schemas := t.matched
	for _, step := range steps[1:] {
		if schemas = properties(schemas, step); commonForm(schemas) == "array" {
			schemas = elements(schemas)
		}
	}
	return commonForm(schemas) == "object" && len(properties(schemas, field)) == 0
}

// asVariable keeps as much of a type as the server does, and the types of schemas.
func asVariable(t *cel.Type) *cel.Type {
	switch t.Kind() {
	case types.ListKind:
		return cel.ListType(asVariable(t.Parameters()[0]))
	case types.MapKind:
		return cel.MapType(asVariable(t.Parameters()[0]), asVariable(t.Parameters()[1]))
	case types.StructKind, types.OpaqueKind, types.TypeKind:
		if !strings.HasPrefix(t.TypeName(), schemaPrefix) {
			return cel.DynType
		}
	}
	return t
}

func (t *schemaTypes) option(env *cel.Env) (*cel.Env, error) {
	return cel.CustomTypeProvider(provider{env.CELTypeProvider(), t})(env)
}

// provider puts schemaTypes in front of an environment's own types.
type provider struct {
	types.Provider
	own *schemaTypes
}

func (p provider) FindStructType(name string) (*types.Type, bool) {
	if name == variablesType || p.own.objects[name] != nil {
		return types.NewTypeTypeWithParam(cel.ObjectType(name)), true
	}
	return p.Provider.FindStructType(name)
}

func (p provider) FindStructFieldType(name, field string) (*types.FieldType, bool) {
	switch schemas := p.own.objects[name]; {
	case name == variablesType && p.own.variables[field] != nil:
		return &types.FieldType{Type: p.own.variables[field]}, true
	case name == variablesType:
		return &types.FieldType{Type: cel.DynType}, p.own.moreVariables
	case schemas != nil:
		found := properties(schemas, field)
		return &types.FieldType{Type: p.own.declare(found)}, len(found) > 0
	case p.own.lacks(name, field):
		return nil, false
	default:
		return p.Provider.FindStructFieldType(name, field)
	}
}
