package java

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	javanames "github.com/pulumi/pulumi-java/pkg/codegen/java/names"
	pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"

	"github.com/k8spolicy/pulumi-k8spolicy/gen/internal/jvm"
	"github.com/k8spolicy/pulumi-k8spolicy/gen/internal/specs"
)

// overloadsOf returns the extra setters of each builder, by the path of its source.
//
// Pulumi's generator would type "an enum or a string" as Either, which takes neither an Output<String> nor a list of
// strings, and so breaks programs written for the official SDK. Fields are therefore strings, with these beside them.
func overloadsOf(spec pschema.PackageSpec, packages jvm.Packages) map[string]string {
	overloads := map[string]string{}
	add := func(javaPackage, name string, properties map[string]pschema.PropertySpec) {
		var methods strings.Builder
		for _, field := range slices.Sorted(maps.Keys(properties)) {
			methods.WriteString(overload(spec, packages, field, properties[field]))
		}
		if methods.Len() > 0 {
			overloads[sourcePath(javaPackage, name+"Args")] = methods.String()
		}
	}
	add(packages.Root, "Provider", spec.Provider.InputProperties)
	for token, resource := range spec.Resources {
		javaPackage, name := packages.Locate(token)
		add(javaPackage, name, resource.InputProperties)
	}
	for token := range specs.InputTypes(spec) {
		javaPackage, name := packages.Locate(token)
		add(javaPackage+".inputs", name, spec.Types[token].Properties)
	}
	return overloads
}

// overload returns a field's extra setter, or "". A list's takes at least one value, so an empty call stays unambiguous.
func overload(spec pschema.PackageSpec, packages jvm.Packages, field string, p pschema.PropertySpec) string {
	t, isList := p.TypeSpec, p.Items != nil
	if isList {
		t = *p.Items
	}
	token := jvm.TypeToken(t)
	isEnum := len(spec.Types[token].Enum) > 0
	isLong := t.Type == "number" && specs.Is64Bit(p) || !isList && len(t.OneOf) > 0 && jvm.WideIntOrString(spec)
	var parameters, value string
	switch {
	case isEnum && isList:
		parameters, value = fmt.Sprintf("%s first, %[1]s... rest", enumClass(packages, token)), "Overloads.strings(first, rest, e -> e.getValue())"
	case isEnum:
		parameters, value = enumClass(packages, token)+" value", "value.getValue()"
	case isLong && isList:
		parameters, value = "long first, long... rest", "Overloads.exact("+jvm.Quote(field)+", first, rest)"
	case isLong:
		parameters, value = "long value", "Overloads.exact("+jvm.Quote(field)+", value)"
	default:
		return ""
	}
	setter := javanames.Ident(field).AsProperty().Setter()
	return fmt.Sprintf("        public Builder %s(%s) {\n            return %[1]s(%[3]s);\n        }\n\n", setter, parameters, value)
}

func enumClass(packages jvm.Packages, token string) string {
	javaPackage, name := packages.Locate(token)
	return javaPackage + ".enums." + name
}

// addOverloads puts methods before build(), the last method of an args class's builder.
func addOverloads(sources map[string][]byte, file string, packages jvm.Packages, methods string) error {
	const anImport = "\nimport com.pulumi.core.Output;"
	return errors.Join(
		specs.InsertBeforeLast(sources, file, "        public ", methods),
		specs.InsertBeforeLast(sources, file, anImport, "\nimport "+packages.Root+".Overloads;"),
	)
}
