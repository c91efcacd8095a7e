package convert_test

import (
	"context"
	"encoding/json"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/blang/semver"
	"github.com/hashicorp/hcl/v2"
	dotnetgen "github.com/pulumi/pulumi-dotnet/pulumi-language-dotnet/v3/codegen"
	gogen "github.com/pulumi/pulumi/pkg/v3/codegen/go"
	nodegen "github.com/pulumi/pulumi/pkg/v3/codegen/nodejs"
	"github.com/pulumi/pulumi/pkg/v3/codegen/pcl"
	pygen "github.com/pulumi/pulumi/pkg/v3/codegen/python"
	pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"
	"github.com/pulumi/pulumi/pkg/v3/importer"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

// served loads the schema that the provider serves, whichever package is asked for.
type served struct{ pkg *pschema.Package }

func (s served) LoadPackage(string, *semver.Version) (*pschema.Package, error) { return s.pkg, nil }

func (s served) LoadPackageV2(context.Context, *pschema.PackageDescriptor) (*pschema.Package, error) {
	return s.pkg, nil
}

type generator func(*pcl.Program) (map[string][]byte, hcl.Diagnostics, error)

// importPrinter returns what `pulumi import` prints of a stack. It runs the generators in process, as their hosts would.
func importPrinter(t *testing.T, imported *harness.Stack) func(*testing.T, generator) string {
	var spec pschema.PackageSpec
	document := imported.Pulumi("package", "get-schema", harness.Binary(t, "pulumi-resource-k8spolicy")).OK().Output
	require.NoError(t, json.Unmarshal([]byte(document), &spec))
	pkg, err := pschema.ImportSpec(spec, nil, pschema.ValidationOptions{})
	require.NoError(t, err)

	var snapshot, objects []*resource.State
	for _, r := range imported.State().Resources {
		state := &resource.State{Type: r.Type, URN: r.URN, ID: r.ID, Custom: r.Custom, Provider: r.Provider, Inputs: resource.NewPropertyMapFromMap(r.Inputs)}
		if snapshot = append(snapshot, state); r.Provider != "" {
			objects = append(objects, state)
		}
	}
	return func(t *testing.T, generate generator) string {
		var printed strings.Builder
		require.NoError(t, importer.GenerateLanguageDefinitions(&printed, served{pkg}, func(w io.Writer, program *pcl.Program) error {
			files, diagnostics, err := generate(program)
			require.False(t, diagnostics.HasErrors(), diagnostics.Error())
			require.Len(t, files, 1)
			for _, source := range files {
				_, _ = w.Write(source)
			}
			return err
		}, objects, snapshot, nil))
		return printed.String()
	}
}

func TestPulumiImportPrintsWorkingCode(t *testing.T) {
	cluster := harness.NewCluster(t, noPolicies)
	serveOCM(t, cluster)
	cluster.Kubectl(t, "", "apply", "-f", "testdata/imported.yaml")
	imported := harness.NewYAMLStack(t, cluster, "name: policies\nruntime: yaml\n")
	adopt := func(args ...string) {
		imported.Run(harness.Binary(t, "k8spolicy"), append([]string{"adopt"}, args...)...).OK()
	}
	adopt("--out", "import.json")
	imported.Pulumi("import", "--file", "import.json", "--yes", "--skip-preview", "--protect=false", "--out", "printed.yaml").OK()
	state := harness.Write(t, t.TempDir(), "state.json", imported.Pulumi("stack", "export").OK().Output)
	printed := importPrinter(t, imported)

	// paste replaces the program of a project that builds, and requires that it describes the imported stack.
	paste := func(t *testing.T, language, file, source string) {
		dir := projectDir(t, language)
		adopt("--lang", language, "--out", dir)
		harness.Write(t, dir, file, source)
		project := openers[language](t, cluster, dir, nil)
		project.Pulumi("stack", "import", "--file", state).OK()
		requireSettled(t, project)
	}
	t.Run("yaml", func(t *testing.T) {
		paste(t, "yaml", "Pulumi.yaml", "name: policies\nruntime: yaml\n"+harness.Read(t, imported.Dir, "printed.yaml"))
	})
	t.Run("typescript", func(t *testing.T) { paste(t, "typescript", "index.ts", printed(t, nodegen.GenerateProgram)) })
	t.Run("python", func(t *testing.T) { paste(t, "python", "__main__.py", printed(t, pygen.GenerateProgram)) })
	t.Run("go", func(t *testing.T) {
		// The runner takes the program from a variable.
		source := strings.Replace(printed(t, gogen.GenerateProgram), "func main() {\n\tpulumi.Run(", "func main() {}\n\nvar run = (", 1)
		paste(t, "go", "main.go", strings.TrimSuffix(source, "}\n"))
	})
	t.Run("csharp names the SDK's classes", func(t *testing.T) {
		classes := regexp.MustCompile(`(K8sPolicy(?:\.\w+)*\.V\d\w*)\.(\w+)`).FindAllStringSubmatch(printed(t, dotnetgen.GenerateProgram), -1)
		require.Greater(t, len(classes), 20)
		declared := csharpClasses(t)
		for _, class := range classes {
			assert.True(t, declared["Pulumi."+class[0]], class[0])
		}
	})
}
