package printers

import (
	"fmt"
	"go/format"
	"path"
	"strconv"
	"strings"

	gogen "github.com/pulumi/pulumi/pkg/v3/codegen/go"
	"golang.org/x/mod/modfile"
	gomodule "golang.org/x/mod/module"

	gosdk "github.com/k8spolicy/pulumi-k8spolicy/gen/internal/golang"
	"github.com/k8spolicy/pulumi-k8spolicy/gen/internal/program"
)

func goProject(p *Project) error {
	requirements, checksums := gosdk.Pins()
	// The prefix keeps the name from being that of a standard package.
	goMod := "module example.com/" + p.Name + "\n" + requirements
	for _, pkg := range p.Packages {
		dir, err := p.sdkPath(pkg, "go")
		if err != nil {
			return err
		}
		module := pkg.Coordinates().GoModule
		version := "v0.0.0"
		if _, major, _ := gomodule.SplitPathVersion(module); major != "" {
			version = gomodule.PathMajorPrefix(major) + ".0.0"
		}
		goMod += fmt.Sprintf("\nrequire %s %s\n\nreplace %[1]s => %[3]s\n", module, version, modfile.AutoQuote(dir))
	}
	p.addProjectFile(" go")
	p.add("go.mod", goMod)
	p.add("go.sum", checksums)
	source := (&golang{packages: reserving("config ctx err main pulumi run")}).source(p.Program)
	formatted, err := format.Source([]byte(strings.ReplaceAll(source, flushLeft, "\n")))
	p.add("main.go", string(formatted))
	return err
}

type golang struct {
	packages imports
	pkg      *program.Package
}

func (g *golang) source(p *program.Program) string {
	var body strings.Builder
	for i, r := range p.Resources {
		assignment := "_, err ="
		if r.Needed {
			assignment = r.Variable + ", err :="
		} else if i == 0 {
			assignment = "_, err :="
		}
		fmt.Fprintf(&body, "%s %s\nif err != nil {\nreturn err\n}\n\n", assignment, g.resource(r))
	}
	const runtime = "github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	imported := strconv.Quote(runtime) + "\n"
	if len(p.Secrets) > 0 {
		imported += strconv.Quote(runtime+"/config") + "\n"
	}
	imported += "\n" + g.packages.lines(func(alias, path string) string { return alias + " " + strconv.Quote(path) })
	return fmt.Sprintf("package main\n\nimport (\n%s)\n\nfunc main() {\npulumi.Run(run)\n}\n\nfunc run(ctx *pulumi.Context) error {\n%sreturn nil\n}\n",
		imported, &body)
}

func (g *golang) resource(r *program.Resource) string {
	g.pkg = r.Package
	alias, name := g.locate(r.Token)
	arguments := []string{"ctx", strconv.Quote(r.ID), multiline("&"+alias+"."+name+"Args{", each(r.Inputs, g.field), "}")}
	if r.DependsOn != nil {
		arguments = append(arguments, group("pulumi.DependsOn([]pulumi.Resource{", variables(r.DependsOn), "})"))
	}
	if r.Import {
		arguments = append(arguments, "pulumi.Import(pulumi.ID("+strconv.Quote(r.ID)+"))")
	}
	return fmt.Sprintf("%s.New%s(%s)", alias, name, strings.Join(arguments, ", "))
}

func (g *golang) locate(token string) (alias, name string) {
	dir, name := g.pkg.Locate(token)
	alias = strings.ReplaceAll(dir, "/", "")
	return g.packages.claim(path.Join(g.pkg.Coordinates().GoModule, g.pkg.Bare(), dir), alias, g.pkg.Bare()+alias), name
}

// typeName is the stem of the names of a type's inputs, to which a list adds Array, and a map Map.
func (g *golang) typeName(t program.Type) string {
	switch t.Form {
	case program.List:
		return g.typeName(*t.Elem) + "Array"
	case program.Map:
		return g.typeName(*t.Elem) + "Map"
	case program.Object:
		alias, name := g.locate(t.Token)
		if _, isResource := g.pkg.Spec.Resources[t.Token]; isResource {
			name += "Type"
		}
		return alias + "." + name
	}
	return "pulumi." + goScalars[t.Form]
}

var goScalars = map[program.Form]string{
	program.String: "String", program.Enum: "String", program.Bool: "Bool", program.Int: "Int", program.Long: "Int", program.Number: "Float64",
}

func (g *golang) field(field program.Entry) string {
	return gogen.Title(field.Name) + ": " + g.input(field)
}

func (g *golang) input(v program.Entry) string {
	switch {
	case v.Form == program.NameOf:
		return v.Resource.Variable + ".Metadata.Name().Elem()"
	case v.Form == program.Config || v.Form == program.Null:
		return g.plain(v)
	case v.Form == program.Enum:
		alias, name := g.locate(v.Type.Token)
		return alias + "." + name + v.Member
	case v.Form == program.Object:
		return group(g.typeName(v.Type)+"Args{", each(v.Value, g.field), "}")
	case v.Form != program.List && v.Form != program.Map:
		return "pulumi." + goScalars[v.Form] + "(" + g.plain(v) + ")"
	case v.Type.Form == program.Any:
		return "pulumi.Any(" + g.plain(v) + ")"
	}
	switch name := g.typeName(v.Type); {
	case name == "pulumi.StringArray" && v.All(program.String):
		return goCollection("pulumi.ToStringArray([]string{", v, g.plain) + ")"
	case name == "pulumi.StringMap" && v.All(program.String):
		return goCollection("pulumi.ToStringMap(map[string]string{", v, g.plain) + ")"
	default:
		return goCollection(name+"{", v, g.input)
	}
}

func goCollection(open string, v program.Entry, print func(program.Entry) string) string {
	return group(open, each(v.Value, func(entry program.Entry) string {
		if v.Form == program.Map {
			return strconv.Quote(entry.Name) + ": " + print(entry)
		}
		return print(entry)
	}), "}")
}

// plain prints a value in Go's own types.
func (g *golang) plain(v program.Entry) string {
	switch v.Form {
	case program.List:
		return goCollection("[]any{", v, g.plain)
	case program.Map:
		return goCollection("map[string]any{", v, g.plain)
	case program.String:
		if isBlock(v.Text()) {
			return "`" + strings.NewReplacer("`", "` + \"`\" + `", "\n", flushLeft).Replace(v.Text()) + "`"
		}
		return strconv.Quote(v.Text())
	case program.Config:
		return "config.RequireSecret(ctx, " + strconv.Quote(v.Text()) + ")"
	case program.Null:
		return "nil"
	}
	return scalar(v.Value)
}
