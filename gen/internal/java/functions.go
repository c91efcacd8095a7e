package java

import (
	"strings"

	javanames "github.com/pulumi/pulumi-java/pkg/codegen/java/names"
	pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"

	"github.com/k8spolicy/pulumi-k8spolicy/gen/internal/jvm"
	"github.com/k8spolicy/pulumi-k8spolicy/gen/internal/specs"
)

// nameFunctionClasses calls the class of a module's look-ups after its package, as in PolicyFunctions. The generator
// takes the token's module, as in Policy_v1Functions, which stays only where a resource has the better name.
func nameFunctionClasses(sources map[string][]byte, spec pschema.PackageSpec, packages jvm.Packages) error {
	done := map[string]bool{}
	for token := range spec.Functions {
		module := strings.Split(token, ":")[1]
		javaPackage, _ := packages.Locate(token)
		group, _, _ := strings.Cut(packages.Modules[module], ".")
		generated, wanted := javanames.Ident(javanames.Title(module)+"Functions").String(), javanames.Title(group)+"Functions"
		if _, taken := spec.Resources[spec.Name+":"+module+":"+wanted]; taken || done[module] {
			continue
		}
		done[module] = true
		file := sourcePath(javaPackage, generated)
		if err := specs.Replace(sources, file, "public final class "+generated+" {", "public final class "+wanted+" {"); err != nil {
			return err
		}
		sources[sourcePath(javaPackage, wanted)] = sources[file]
		delete(sources, file)
	}
	return nil
}
