package pulumi

import (
	"cmp"
	"strings"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/csharp"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/internal/names"
)

// Coordinates are those that were given for a package, with the default for npm and for Python's import name.
type Coordinates struct {
	NPMName, PythonModule, GoModule, PluginURL string
}

// officialLayout lays an SDK out as the official Kubernetes SDK is.
const officialLayout = "kubernetes20"

// GoModule returns the module that "k8spolicy gen" writes for a package by default.
func GoModule(name string) string { return "github.com/k8spolicy/pulumi-" + name + "/sdk/go" }

// languages tells Pulumi's own generators where each module is: "pulumi import" prints code by it, and
// "pulumi package add" makes SDKs by it. So in Go and C# it describes this project's SDK for the plugin's own package,
// and for any other the SDK that Pulumi makes.
func (p Package) languages() map[string]any {
	paths, dotted := Modules(p.Names), map[string]string{}
	for module, path := range paths {
		dotted[module] = strings.ReplaceAll(path, "/", ".")
	}
	return map[string]any{
		"nodejs": map[string]any{"moduleToPackage": paths, "compatibility": officialLayout, "respectSchemaVersion": true, "packageName": p.Coordinates.NPMName},
		// In the official layout, this generator would rename every class that a function returns.
		"python": map[string]any{"moduleNameOverrides": paths, "respectSchemaVersion": true, "packageName": p.Coordinates.PythonModule},
		"go":     p.goOptions(paths),
		"java":   map[string]any{"packages": dotted},
		"csharp": p.csharpOptions(paths),
	}
}

func (p Package) goOptions(paths map[string]string) map[string]any {
	options := map[string]any{"moduleToPackage": paths, "respectSchemaVersion": true}
	module, root := p.Coordinates.GoModule, strings.ReplaceAll(p.Name, "-", "")
	if p.Parameter == nil {
		module = cmp.Or(module, GoModule(p.Name))
	}
	if module != "" {
		options["modulePath"], options["importBasePath"] = module, module+"/"+root
	} else { // This is Pulumi's own choice.
		module = "example.com/pulumi-" + p.Name + "/sdk/go"
		if major, _, _ := strings.Cut(p.Version, "."); major != "0" && major != "1" {
			module += "/v" + major
		}
	}
	// Without an alias, the program generator imports a group's folder in place of its version's.
	aliases := map[string]string{}
	for _, path := range paths {
		aliases[module+"/"+root+"/"+path] = strings.ReplaceAll(path, "/", "")
	}
	options["packageImportAliases"] = aliases
	return options
}

func (p Package) csharpOptions(paths map[string]string) map[string]any {
	if p.Parameter == nil {
		return map[string]any{"namespaces": csharp.Namespaces(p.Name, paths), "compatibility": officialLayout, "respectSchemaVersion": true}
	}
	titled := map[string]string{}
	for module, path := range paths {
		group, version, _ := strings.Cut(path, "/")
		titled[module] = names.Pascal(group) + "." + names.Pascal(version)
	}
	return map[string]any{"namespaces": titled, "respectSchemaVersion": true}
}
