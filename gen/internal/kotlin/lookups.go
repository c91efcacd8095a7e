package kotlin

import (
	"maps"
	"slices"

	pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"

	"github.com/k8spolicy/pulumi-k8spolicy/gen/internal/specs"
)

// declareLookups puts each kind's look-up beside its resources.
func (g *generator) declareLookups() {
	for _, token := range slices.Sorted(maps.Keys(g.spec.Functions)) {
		pkg, name := g.packages.Locate(token)
		g.declare(pkg+resourcesPackage, func(f *file) { f.lookup(token, name, g.spec.Functions[token]) })
	}
}

func (f *file) lookup(token, name string, function pschema.FunctionSpec) {
	builder := f.code("$LookupBuilder")
	if _, namespaced := function.Inputs.Properties["namespace"]; namespaced {
		builder = f.code("$NamespacedLookupBuilder")
	}
	item := f.outputType(specs.Result(function)["item"].TypeSpec, false)
	f.doc("", function.Description)
	f.line("fun %s(block: %s.() -> $Unit): $Output<$LookupResult<%s>> =", name, builder, item)
	f.line("    $invokeLookup(%s, %s::class.java, %s(), block)", quote(token), item, builder)
}
