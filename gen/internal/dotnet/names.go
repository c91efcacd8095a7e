package dotnet

import (
	"encoding/json"
	"slices"

	dotnet "github.com/pulumi/pulumi-dotnet/pulumi-language-dotnet/v3/codegen"
	"github.com/pulumi/pulumi/pkg/v3/codegen/cgstrings"
	pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"

	"github.com/k8spolicy/pulumi-k8spolicy/gen/internal/specs"
)

// nameMembers appends "_" to each property and enum member whose C# name its class already uses. A member cannot
// have the name of its class, for one.
func nameMembers(spec *pschema.PackageSpec) error {
	for token, definition := range spec.Types {
		nameEnumMembers(specs.TokenName(token), definition.Enum)
		if err := nameProperties(specs.TokenName(token), definition.Properties); err != nil {
			return err
		}
	}
	for token, resource := range spec.Resources {
		if err := nameProperties(specs.TokenName(token), resource.Properties); err != nil {
			return err
		}
		if err := nameProperties(specs.TokenName(token), resource.InputProperties); err != nil {
			return err
		}
	}
	return nil
}

func nameProperties(class string, properties map[string]pschema.PropertySpec) error {
	reserved := []string{class, class + "Args", "Utilities", "MakeArgs", "MakeResourceOptions"}
	for name, property := range properties {
		member := cgstrings.UppercaseFirst(name)
		if !slices.Contains(reserved, member) {
			continue
		}
		options, err := json.Marshal(dotnet.CSharpPropertyInfo{Name: member + "_"})
		if err != nil {
			return err
		}
		property.Language = map[string]pschema.RawMessage{"csharp": options}
		properties[name] = property
	}
	return nil
}

func nameEnumMembers(class string, members []pschema.EnumValueSpec) {
	for i, member := range members {
		if slices.Contains([]string{class, "Equals", "GetHashCode", "ToString", "StringComparison"}, member.Name) {
			members[i].Name += "_"
		}
	}
}
