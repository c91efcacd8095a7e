package kotlin

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"

	"github.com/k8spolicy/pulumi-k8spolicy/gen/internal/jvm"
)

// resource is a resource or the provider.
type resource struct {
	pschema.ResourceSpec
	class string
	// argsName is the stem of the names of the args class and its builder.
	argsName string
	// typeName is the token or, for the provider, the package's name.
	typeName   string
	isProvider bool
}

func (g *generator) declareResources() {
	g.declare(g.root(), (*file).packageInfo)
	class := capitalize(strings.ReplaceAll(g.spec.Name, "-", "")) + "Provider"
	g.declareResource(g.root(), resource{g.spec.Provider, class, "Provider", g.spec.Name, true})
	for _, token := range slices.Sorted(maps.Keys(g.spec.Resources)) {
		pkg, name := g.packages.Locate(token)
		g.declareResource(pkg+resourcesPackage, resource{g.spec.Resources[token], name, name, token, false})
	}
}

func (g *generator) declareResource(kotlinPackage string, r resource) {
	g.declare(kotlinPackage, func(f *file) {
		f.resourceFunction(r)
		f.resourceClass(r)
		f.resourceArgs(r)
	}, r.class, r.class+"ResourceBuilder", r.argsName+"Args", r.argsName+"ArgsBuilder")
}

// packageInfo writes what the runtime and the resources need to know of the package.
func (f *file) packageInfo() {
	f.line("internal const val PACKAGE_NAME = %s", quote(f.spec.Name))
	f.line("internal const val PACKAGE_VERSION = %s", quote(f.spec.Version))
	url := "null"
	if f.spec.PluginDownloadURL != "" {
		url = quote(f.spec.PluginDownloadURL)
	}
	f.line("internal val PLUGIN_URL: $String? = %s\n", url)
	p := f.spec.Parameterization
	if p == nil {
		f.line("internal fun packageRef(): $CompletableFuture<$String>? = null")
		return
	}
	f.line("private val parameter = arrayOf(\n%s,\n).joinToString(\"\")\n", jvm.ParameterLiterals(p))
	f.line("/** Tells the engine which plugin serves this package, and with what parameter. The runtime asks once per run. */")
	f.line("internal fun packageRef(): $CompletableFuture<$String> =")
	f.line(`    $Deployment.getInstance().registerPackage(%s, %s, PLUGIN_URL.orEmpty(), PACKAGE_NAME, PACKAGE_VERSION, parameter)`,
		quote(p.BaseProvider.Name), quote(p.BaseProvider.Version))
}

func (f *file) describeResource(r resource) {
	f.doc("", r.Description)
	if r.DeprecationMessage != "" {
		f.line("@$Deprecated(%s)", quote(r.DeprecationMessage))
	}
}

func (f *file) resourceFunction(r resource) {
	f.line("typealias %sResourceBuilder = $ResourceBuilder<%sArgsBuilder>\n", r.class, r.argsName)
	f.describeResource(r)
	f.line("inline fun %s(name: $String, block: %sResourceBuilder.() -> $Unit = {}): %[2]s {", functionName(r.class), r.class)
	f.line("    val builder = $ResourceBuilder(name, %sArgsBuilder())", r.argsName)
	f.line("    block(builder)")
	f.line("    return %s(builder.resourceName, %sArgs(builder.encodeArgs(%s)), builder.optionsBuilder)", r.class, r.argsName, quote(r.class))
	f.line("}\n")
}

// resourceClass leaves each exported field to Pulumi's base constructor: an initializer would run later and undo it.
func (f *file) resourceClass(r resource) {
	base, args := f.code("$CustomResource"), r.argsName+"Args?"
	if r.isProvider {
		base, args = f.code("$ProviderResource"), r.argsName+"Args"
	}
	outputs := fieldsOf(r.Properties, r.Required)
	f.describeResource(r)
	f.line("class %s @$PublishedApi internal constructor(name: $String, args: %s, options: $OptionsBuilder) :", r.class, args)
	f.line("    %s(%s, name, args, options.$withDefaults(%s), false, $packageRef()) {", base, quote(r.typeName), defaultOptions(r, outputs))
	for _, field := range outputs {
		f.line("    @$Export(name = %s, refs = [$Any::class]) private lateinit var _%s: $Output<$Any?>", quote(field.name), field.name)
		f.doc("    ", field.Description)
		f.line("    val %s: $Output<%s> get() = _%s.$decoded(%s)\n",
			identifier(field.name, "Companion", "childResources", "remote"), f.fieldType(field), field.name, quote(field.name))
	}
	if !r.isProvider {
		f.line("    companion object : $Lookup<%s>() {", r.class)
		f.line("        override fun read(name: $String, options: $OptionsBuilder): %s = %[1]s(name, null, options)", r.class)
		f.line("    }")
	}
	f.line("}\n")
}

func defaultOptions(r resource, outputs []field) string {
	var aliases, secrets, arguments []string
	for _, alias := range r.Aliases {
		aliases = append(aliases, alias.Type)
	}
	for _, field := range outputs {
		if field.Secret {
			secrets = append(secrets, field.name)
		}
	}
	if len(aliases) > 0 {
		arguments = append(arguments, "aliases = listOf("+quoteAll(aliases)+")")
	}
	if len(secrets) > 0 {
		arguments = append(arguments, "secrets = listOf("+quoteAll(secrets)+")")
	}
	return strings.Join(arguments, ", ")
}

// resourceArgs declares a field for each input, because Pulumi's runtime reads top-level inputs in no other way.
func (f *file) resourceArgs(r resource) {
	inputs := fieldsOf(r.InputProperties, r.RequiredInputs)
	f.line("/** The inputs of [%s], as a resource transformation sees them. */", r.class)
	f.line("class %sArgs @$PublishedApi internal constructor(private val values: $Map<$String, $Any?>) : $ResourceArgs() {", r.argsName)
	for _, field := range inputs {
		value := "values[" + quote(field.name) + "]"
		if field.Const != nil {
			value = quote(fmt.Sprint(field.Const))
		} else if field.Secret {
			value = f.code("$markSecret(%s)", value)
		}
		f.line("    @$Import(name = %s) private val _%s: $Any? = %s", quote(field.name), field.name, value)
	}
	f.line("\n    /** Returns these inputs, as changed by [block]. */")
	f.line("    fun copy(block: %[1]sArgsBuilder.() -> $Unit): %[1]sArgs = %[1]sArgs($amend(%[2]s, values, %[1]sArgsBuilder(), block))", r.argsName, quote(r.class))
	f.line("}\n")
	f.builder(r.argsName, f.code("$ArgsBuilder"), inputs)
}
