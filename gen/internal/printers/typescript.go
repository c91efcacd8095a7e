package printers

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/k8spolicy/pulumi-k8spolicy/gen/internal/program"
)

func typeScriptProject(p *Project) error {
	dependencies := map[string]string{}
	for _, pkg := range p.Packages {
		switch {
		case pkg.Dir == "": // By its name alone, npm would fetch whatever a stranger has published.
			p.Steps = append(p.Steps, fmt.Sprintf("npm install RELEASE/%s-%s.tgz", pkg.Coordinates().NPMName, pkg.Spec.Version))
		case pkg.Clone != "":
			dependencies[pkg.Coordinates().NPMName] = "file:" + filepath.ToSlash(filepath.Join(pkg.Clone, "bin", pkg.Coordinates().NPMName+".tgz"))
			p.Steps = append(p.Steps, "make -C "+Shell(pkg.Clone)+" nodejs-sdk")
		default:
			dir, err := p.sdkPath(pkg, "nodejs")
			if err != nil {
				return err
			}
			dependencies[pkg.Coordinates().NPMName] = "file:" + dir
			p.Steps = append(p.Steps, "(cd "+Shell(dir)+" && npm install)")
		}
	}
	p.Steps = append(p.Steps, "npm install")
	p.addProjectFile(" nodejs", "/bin/", "/node_modules/")
	p.add("index.ts", typeScriptSource(p.Program))
	if err := p.addTemplate("tsconfig.json", "tsconfig.json.tmpl", nil); err != nil {
		return err
	}
	return p.addTemplate("package.json", "package.json.tmpl", map[string]any{"Name": p.Name, "SDKs": dependencies})
}

func typeScriptSource(p *program.Program) string {
	var source strings.Builder
	if len(p.Secrets) > 0 {
		source.WriteString("import * as pulumi from \"@pulumi/pulumi\";\n")
	}
	for _, pkg := range p.Packages {
		fmt.Fprintf(&source, "import * as %s from %s;\n", pkg.Bare(), quote(pkg.Coordinates().NPMName))
	}
	if len(p.Secrets) > 0 {
		source.WriteString("\nconst config = new pulumi.Config();\n")
	}
	for _, r := range p.Resources {
		source.WriteString("\n")
		if r.Needed {
			fmt.Fprintf(&source, "const %s = ", r.Variable)
		}
		arguments := []string{quote(r.ID), multiline("{", each(r.Inputs, typeScriptField), "}")}
		var options []string
		if r.DependsOn != nil {
			options = append(options, "dependsOn: "+group("[", variables(r.DependsOn), "]"))
		}
		if r.Import {
			options = append(options, "import: "+quote(r.ID))
		}
		if options != nil {
			arguments = append(arguments, group("{ ", options, " }"))
		}
		path, class := r.Package.Locate(r.Token)
		fmt.Fprintf(&source, "new %s.%s.%s(%s);\n", r.Package.Bare(), strings.ReplaceAll(path, "/", "."), class, strings.Join(arguments, ", "))
	}
	return source.String()
}

var (
	identifier      = regexp.MustCompile(`^[A-Za-z]\w*$`)
	templateLiteral = strings.NewReplacer(`\`, `\\`, "`", "\\`", "${", `\${`, "\n", flushLeft)
)

func typeScriptField(field program.Entry) string {
	if identifier.MatchString(field.Name) {
		return field.Name + ": " + typeScriptValue(field)
	}
	return quote(field.Name) + ": " + typeScriptValue(field)
}

func typeScriptValue(v program.Entry) string {
	switch v.Form {
	case program.Object, program.Map:
		return group("{ ", each(v.Value, typeScriptField), " }")
	case program.List:
		items := each(v.Value, typeScriptValue)
		if len(items) == 1 && v.All(program.Object, program.Map) {
			return "[" + items[0] + "]"
		}
		return group("[", items, "]")
	case program.String, program.Enum:
		switch {
		case v.Form == program.String && v.Type.Form == program.Enum:
			return quote(v.Text()) + " as any"
		case isBlock(v.Text()):
			return "`\\" + flushLeft + templateLiteral.Replace(v.Text()) + "`"
		}
		return quote(v.Text())
	case program.NameOf:
		return v.Resource.Variable + ".metadata.name"
	case program.Config:
		return "config.requireSecret(" + quote(v.Text()) + ")"
	case program.Null:
		return "null"
	}
	return scalar(v.Value)
}
