package dotnet

import (
	"github.com/pulumi/pulumi/pkg/v3/codegen/cgstrings"
	pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

// Property returns the C# name of a property of the class.
func Property(class, name string) string {
	properties := map[string]pschema.PropertySpec{name: {}}
	if nameProperties(class, properties) == nil && properties[name].Language != nil {
		name += "_"
	}
	return cgstrings.UppercaseFirst(name)
}

// EnumMember returns the C# name of a member of the enum.
func EnumMember(enum, name string) string {
	members := []pschema.EnumValueSpec{{Name: name}}
	nameEnumMembers(enum, members)
	return members[0].Name
}
