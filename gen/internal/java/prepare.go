package java

import (
	"fmt"
	"maps"

	pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"

	"github.com/k8spolicy/pulumi-k8spolicy/gen/internal/jvm"
	"github.com/k8spolicy/pulumi-k8spolicy/gen/internal/specs"
)

// preparer fits a spec to Pulumi's generator.
type preparer struct {
	spec *pschema.PackageSpec
	held *texts
}

// prepare makes each enum field a string, widens int-or-string, and takes the users' text out of the spec.
func prepare(spec *pschema.PackageSpec, held *texts) {
	p := preparer{spec, held}
	spec.Config.Variables = p.properties(spec.Config.Variables)
	for name, variable := range spec.Config.Variables {
		variable.Secret = false // It would change nothing, but the generator would print a warning.
		spec.Config.Variables[name] = variable
	}
	spec.Provider = p.resource(spec.Provider)
	for token, resource := range spec.Resources {
		spec.Resources[token] = p.resource(resource)
	}
	for token, function := range spec.Functions {
		function.Description = held.comment(function.Description)
		function.Inputs.Properties = p.properties(function.Inputs.Properties)
		maps.Copy(specs.Result(function), p.properties(specs.Result(function)))
		spec.Functions[token] = function
	}
	for token, t := range spec.Types {
		t.ObjectTypeSpec = p.object(t.ObjectTypeSpec)
		members := make([]pschema.EnumValueSpec, len(t.Enum))
		for i, member := range t.Enum {
			members[i] = pschema.EnumValueSpec{
				Name: member.Name, Value: held.literal(fmt.Sprint(member.Value)), DeprecationMessage: held.comment(member.DeprecationMessage),
			}
		}
		if len(members) > 0 {
			t.Enum = members
		}
		spec.Types[token] = t
	}
}

func (p preparer) resource(resource pschema.ResourceSpec) pschema.ResourceSpec {
	resource.ObjectTypeSpec = p.object(resource.ObjectTypeSpec)
	resource.InputProperties = p.properties(resource.InputProperties)
	resource.DeprecationMessage = p.held.comment(resource.DeprecationMessage)
	return resource
}

func (p preparer) object(object pschema.ObjectTypeSpec) pschema.ObjectTypeSpec {
	object.Description = p.held.comment(object.Description)
	object.Properties = p.properties(object.Properties)
	return object
}

// properties returns a new map, since a resource's inputs and outputs may share one.
func (p preparer) properties(properties map[string]pschema.PropertySpec) map[string]pschema.PropertySpec {
	prepared := make(map[string]pschema.PropertySpec, len(properties))
	for name, property := range properties {
		property.Description = p.held.comment(property.Description)
		property.TypeSpec = p.relax(property.TypeSpec)
		prepared[name] = property
	}
	return prepared
}

func (p preparer) relax(t pschema.TypeSpec) pschema.TypeSpec {
	switch {
	case t.Items != nil:
		t.Items = new(p.relax(*t.Items))
	case t.AdditionalProperties != nil:
		t.AdditionalProperties = new(p.relax(*t.AdditionalProperties))
	case len(p.spec.Types[jvm.TypeToken(t)].Enum) > 0:
		return pschema.TypeSpec{Type: "string"}
	case len(t.OneOf) > 0 && jvm.WideIntOrString(*p.spec):
		// The runtime would silently clip an Integer.
		return pschema.TypeSpec{OneOf: []pschema.TypeSpec{{Type: "number"}, {Type: "string"}}}
	}
	return t
}
