package printers

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/k8spolicy/pulumi-k8spolicy/gen/internal/jvm"
	kotlinsdk "github.com/k8spolicy/pulumi-k8spolicy/gen/internal/kotlin"
	"github.com/k8spolicy/pulumi-k8spolicy/gen/internal/program"
)

func kotlinProject(p *Project) error {
	if err := mavenProject(p, jvm.Kotlin); err != nil {
		return err
	}
	k := &kotlin{names: reserving("Any Boolean Double Int List Long Map String emptyList emptyMap listOf main mapOf")}
	p.add("src/main/kotlin/Main.kt", k.source(p.Program))
	return nil
}

type kotlin struct {
	names imports
	*methods
}

func (k *kotlin) source(p *program.Program) string {
	run := k.pulumi("Pulumi") + ".run {"
	var statements []string
	if len(p.Secrets) > 0 {
		run, statements = run+" ctx ->", []string{"val config = ctx.config()"}
	}
	var functions strings.Builder
	for _, r := range p.Resources {
		k.methods = methodsOf(r)
		statement := k.call(r.Variable)
		if r.Needed {
			statement = "val " + r.Variable + " = " + statement
		}
		statements = append(statements, statement)
		functions.WriteString(k.function(r.Variable, k.resourceClass(r), k.declaration()))
		for _, part := range k.parts {
			functions.WriteString(k.function(part.name, k.typeName(collectionType(part.Value)), k.value(part.Value)))
		}
	}
	imported := k.names.lines(func(name, target string) string {
		if name != lastPart(target) {
			target += " as " + name
		}
		return "import " + target
	})
	main := run + "\n" + indent(strings.Join(statements, "\n")) + "\n}"
	return fmt.Sprintf("package policies\n\n%s\nfun main() {\n%s\n}\n%s", imported, indent(main), &functions)
}

func (k *kotlin) function(name, result, body string) string {
	var parameters []string
	for _, needed := range k.resource.Needs {
		parameters = append(parameters, needed.Variable+": "+k.resourceClass(needed))
	}
	if len(k.arguments) > len(parameters) {
		parameters = append(parameters, "config: "+k.pulumi("Config"))
	}
	return fmt.Sprintf("\nprivate fun %s%s: %s =\n%s\n", name, group("(", parameters, ")"), result, indent(body))
}

func (k *kotlin) declaration() string {
	r := k.resource
	blocks := []string{block("args", k.setters(r.Inputs))}
	var options []string
	if r.DependsOn != nil {
		options = append(options, group("dependsOn(", variables(r.DependsOn), ")"))
	}
	if r.Import {
		options = append(options, "importId("+kotlinQuote(r.ID)+")")
	}
	if options != nil {
		blocks = append(blocks, block("opts", options))
	}
	function := k.name(r.Package, r.Token, "", kotlinsdk.Function)
	return function + "(" + kotlinQuote(r.ID) + ") {\n" + indent(strings.Join(blocks, "\n")) + "\n}"
}

func block(head string, statements []string) string {
	body := strings.Join(statements, "\n")
	switch line := head + " { " + body + " }"; {
	case body == "":
		return head + " {}"
	case isShort(line):
		return line
	}
	return head + " {\n" + indent(body) + "\n}"
}

func (k *kotlin) pulumi(class string) string {
	return k.names.claim("com.pulumi."+class, lastPart(class), "Pulumi"+lastPart(class))
}

// name imports what the SDK declares for a token, in a package below that of its module.
func (k *kotlin) name(pkg *program.Package, token, below string, spell func(class string) string) string {
	javaPackage, class := jvmPackages(pkg).Locate(token)
	path, _ := pkg.Locate(token)
	name := spell(class)
	return k.names.claim(javaPackage+".kotlin."+below+name, name, versioned(strings.Trim(name, "`"), path))
}

func same(name string) string { return name }

func (k *kotlin) resourceClass(r *program.Resource) string {
	return k.name(r.Package, r.Token, "", same)
}

func (k *kotlin) typeName(t program.Type) string {
	switch t.Form {
	case program.List:
		return "List<" + k.typeName(*t.Elem) + ">"
	case program.Map:
		return "Map<String, " + k.typeName(*t.Elem) + ">"
	case program.Object:
		return k.name(k.resource.Package, t.Token, "inputs.", func(class string) string { return class + "Args" })
	case program.IntOrString:
		return k.pulumi("core.Either") + k.eitherTypes()
	}
	return map[program.Form]string{
		program.String: "String", program.Enum: "String", program.Bool: "Boolean", program.Int: "Int", program.Long: "Long",
		program.Number: "Double", program.Any: "Any?",
	}[t.Form]
}

func (k *kotlin) eitherTypes() string {
	if jvm.WideIntOrString(k.resource.Package.Spec) {
		return "<Long, String>"
	}
	return "<Int, String>"
}

// setters returns the calls that fill an object's builder.
func (k *kotlin) setters(object *program.Value) []string {
	var calls []string
	for _, field := range object.Entries {
		setter := kotlinsdk.Setter(field.Name)
		switch {
		case k.calls[field.Value] != nil:
			calls = append(calls, k.wholeSetter(setter, field.Value))
		case field.Form == program.Object:
			calls = append(calls, block(setter, k.setters(field.Value)))
		case field.All(program.Object) && !k.movesAny(field.Value): // Blocks add up.
			calls = append(calls, each(field.Value, func(entry program.Entry) string {
				if field.Form == program.Map {
					return block(setter+"("+kotlinQuote(entry.Name)+")", k.setters(entry.Value))
				}
				return block(setter, k.setters(entry.Value))
			})...)
		case isFlat(field.Value) && field.All(program.Enum):
			calls = append(calls, group(setter+"(", each(field.Value, k.member), ")"))
		case isFlat(field.Value) || field.Type.Form == program.Map && field.Type.Elem.Form == program.String && len(field.Entries) > 0:
			calls = append(calls, k.entrySetters(setter, field.Value)...)
		case field.Form == program.Enum:
			calls = append(calls, setter+"("+k.member(field)+")")
		case field.Form == program.List || field.Form == program.Map:
			calls = append(calls, k.wholeSetter(setter, field.Value))
		default:
			calls = append(calls, kotlinCall(setter, k.literal(field.Value)))
		}
	}
	return calls
}

// wholeSetter names its argument for a list of lists of untyped JSON, which would also fit the vararg setter as one item.
func (k *kotlin) wholeSetter(setter string, v *program.Value) string {
	innermost, depth := v.Type, 0
	for ; innermost.Form == program.List; depth++ {
		innermost = *innermost.Elem
	}
	if depth > 1 && innermost.Form == program.Any {
		return setter + "(value = " + k.value(v) + ")"
	}
	return setter + "(" + k.value(v) + ")"
}

// entrySetters keeps a map's secrets apart, since a setter takes either values or outputs.
func (k *kotlin) entrySetters(setter string, v *program.Value) []string {
	var calls []string
	byForm := map[bool][]string{}
	for i, item := range k.entries(v) {
		isSecret := v.Entries[i].Form == program.Config
		byForm[isSecret] = append(byForm[isSecret], item)
	}
	for _, items := range [][]string{byForm[false], byForm[true]} {
		if items != nil {
			calls = append(calls, group(setter+"(", items, ")"))
		}
	}
	return calls
}

func kotlinCall(function, argument string) string {
	if strings.Contains(argument, "\n") {
		return multiline(function+"(", []string{argument}, ")")
	}
	return function + "(" + argument + ")"
}

func (k *kotlin) movesAny(v *program.Value) bool {
	for _, entry := range v.Entries {
		if k.calls[entry.Value] != nil {
			return true
		}
	}
	return false
}

func (k *kotlin) member(v program.Entry) string {
	return k.name(k.resource.Package, v.Type.Token, "enums.", same) + "." + v.Member
}

func (k *kotlin) entries(v *program.Value) []string {
	return each(v, func(entry program.Entry) string {
		if v.Form == program.Map {
			return kotlinQuote(entry.Name) + " to " + k.value(entry.Value)
		}
		return k.value(entry.Value)
	})
}

// value returns an expression of exactly the type that typeName gives.
func (k *kotlin) value(v *program.Value) string {
	switch {
	case k.calls[v] != nil:
		return strings.Join(k.calls[v], " + ")
	case v.Form == program.Object:
		return block(k.typeName(v.Type), k.setters(v))
	case (v.Form == program.List || v.Form == program.Map) && len(v.Entries) == 0:
		return "empty" + k.typeName(collectionType(v)) + "()"
	case v.Form == program.List:
		return group("listOf(", k.entries(v), ")")
	case v.Form == program.Map:
		return group("mapOf(", k.entries(v), ")")
	case v.Type.Form == program.IntOrString && v.Form == program.Int:
		return k.pulumi("core.Either") + ".ofLeft" + k.eitherTypes() + "(" + scalar(v) + ")"
	case v.Type.Form == program.IntOrString:
		return k.pulumi("core.Either") + ".ofRight" + k.eitherTypes() + "(" + k.literal(v) + ")"
	case v.Type.Form == program.Long:
		return scalar(v) + "L"
	}
	return k.literal(v)
}

// startsTemplate matches a "$" that Kotlin would not take as itself.
var startsTemplate = regexp.MustCompile("\\$([{`_\\pL\\p{Nl}])")

func (k *kotlin) literal(v *program.Value) string {
	switch v.Form {
	case program.String, program.Enum:
		if !isBlock(v.Text()) {
			return kotlinQuote(v.Text())
		}
		raw := startsTemplate.ReplaceAllString(v.Text(), "$${'$$'}$1")
		return "\"\"\"\n" + strings.ReplaceAll(raw, `"""`, `""${'"'}`) + "\n\"\"\".trimIndent()"
	case program.NameOf:
		return v.Resource.Variable + ".metadata.applyValue { it.name }"
	case program.Config:
		return "config.requireSecret(" + kotlinQuote(v.Text()) + ")"
	case program.Null:
		return "null"
	}
	return scalar(v)
}

func kotlinQuote(text string) string { return startsTemplate.ReplaceAllString(quote(text), `\$$$1`) }
