package kotlin

import (
	"bytes"
	"embed"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"

	"github.com/k8spolicy/pulumi-k8spolicy/gen/internal/jvm"
	"github.com/k8spolicy/pulumi-k8spolicy/gen/internal/specs"
	"github.com/k8spolicy/pulumi-k8spolicy/schema"
)

//go:embed runtime/*.kt
var runtime embed.FS

// runtimePackage is the package that the files in runtime/ are written in.
const runtimePackage = "com.pulumi.k8spolicy.kotlin"

type generator struct {
	pkg      *schema.Package
	spec     pschema.PackageSpec
	packages jvm.Packages
	// declarations holds what each Kotlin package declares. A file is written only once all its names are known.
	declarations map[string][]declaration
}

// declaration is a group of classes that are written together.
type declaration struct {
	classes []string
	write   func(*file)
}

// Generate returns a Maven project.
func Generate(pkg *schema.Package, spec pschema.PackageSpec) (map[string][]byte, error) {
	files, err := jvm.ProjectFiles(spec, pkg.Coordinates().JVMGroup, jvm.Kotlin)
	if err != nil {
		return nil, err
	}
	files["README.md"] = []byte(specs.Readme(pkg))
	g := &generator{pkg: pkg, spec: spec, packages: jvm.NewPackages(spec.Name, pkg.Modules()), declarations: map[string][]declaration{}}
	g.declareResources()
	g.declareLookups()
	g.declareTypes()
	for kotlinPackage, declarations := range g.declarations {
		files[sourcePath(kotlinPackage, fileName(kotlinPackage))] = g.render(kotlinPackage, declarations)
	}
	return files, g.copyRuntime(files)
}

func (g *generator) root() string { return g.packages.Root + ".kotlin" }

func (g *generator) declare(kotlinPackage string, write func(*file), classes ...string) {
	g.declarations[kotlinPackage] = append(g.declarations[kotlinPackage], declaration{classes, write})
}

// declareTypes declares each enum, and each object in the roles that a resource reaches it in.
func (g *generator) declareTypes() {
	inputs, outputs, patchOf := specs.InputTypes(g.spec), specs.OutputTypes(g.spec), patchVariants(g.pkg, g.spec)
	for _, token := range slices.Sorted(maps.Keys(g.spec.Types)) {
		t := g.spec.Types[token]
		pkg, name := g.packages.Locate(token)
		if len(t.Enum) > 0 {
			g.declare(pkg+enumsPackage, func(f *file) { f.enum(name, t) }, name)
			continue
		}
		if inputs[token] {
			g.declare(pkg+inputsPackage, func(f *file) { f.input(name, t.ObjectTypeSpec) }, name+"Args", name+"ArgsBuilder")
		}
		if outputs[token] {
			var conversions []conversion
			for _, c := range []conversion{{"toArgs", token}, {"toPatchArgs", patchOf[token]}} {
				if inputs[c.input] {
					conversions = append(conversions, c)
				}
			}
			g.declare(pkg+outputsPackage, func(f *file) { f.output(name, t.ObjectTypeSpec, conversions) }, name)
		}
	}
}

// patchVariants maps the token of each object to that of its variant in Patch resources.
func patchVariants(pkg *schema.Package, spec pschema.PackageSpec) map[string]string {
	patchOf := map[string]string{}
	var pair func(plain, patch map[string]pschema.PropertySpec)
	pair = func(plain, patch map[string]pschema.PropertySpec) {
		for name, property := range plain {
			if token := specs.LeafToken(property.TypeSpec); token != "" && patchOf[token] == "" {
				patchOf[token] = specs.LeafToken(patch[name].TypeSpec)
				pair(spec.Types[token].Properties, spec.Types[patchOf[token]].Properties)
			}
		}
	}
	for _, kind := range pkg.API.Kinds {
		pair(spec.Resources[pkg.Token(kind, schema.Plain)].Properties, spec.Resources[pkg.Token(kind, schema.Patch)].Properties)
	}
	return patchOf
}

func (g *generator) copyRuntime(files map[string][]byte) error {
	names, err := fs.Glob(runtime, "runtime/*")
	if err != nil {
		return err
	}
	for _, name := range names {
		source, err := runtime.ReadFile(name)
		if err != nil {
			return err
		}
		source = bytes.Replace(source, []byte(runtimePackage), []byte(g.root()), 1)
		files[sourcePath(g.root(), path.Base(name))] = append([]byte(header), source...)
	}
	return nil
}

func sourcePath(kotlinPackage, name string) string {
	return path.Join("src/main/kotlin", strings.ReplaceAll(kotlinPackage, ".", "/"), name)
}

func fileName(kotlinPackage string) string {
	if role := strings.TrimPrefix(path.Ext(kotlinPackage), "."); role != "kotlin" {
		return capitalize(role) + ".kt"
	}
	return "Resources.kt"
}
