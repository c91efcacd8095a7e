// Package generator tests what gen writes by compiling it, and by running it against a real cluster.
package generator

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"testing"

	pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"
	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/gen"
	"github.com/k8spolicy/pulumi-k8spolicy/schema"
	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

const awkward = "testdata/awkward.yaml"

func TestMain(m *testing.M) { harness.Main(m) }

// compiled are the languages that can be built without NuGet.
var compiled = []string{"nodejs", "python", "go", "goapi", "java", "kotlin"}

func load(t *testing.T, sources schema.Sources) *schema.Package {
	t.Helper()
	pkg, err := schema.Load(sources)
	require.NoError(t, err)
	return pkg
}

// validSpec returns the package's schema, which Pulumi must accept without a warning.
func validSpec(t *testing.T, pkg *schema.Package) (spec pschema.PackageSpec) {
	t.Helper()
	text, err := pkg.Schema()
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &spec))
	_, diagnostics, err := pschema.BindSpec(spec, pschema.NewCachedLoader(nil), pschema.ValidationOptions{})
	require.NoError(t, errors.Join(err, errors.Join(diagnostics.Errs()...)))
	require.Empty(t, diagnostics)
	return spec
}

// generate returns the folder of one language's SDK.
func generate(t *testing.T, pkg *schema.Package, language string) string {
	t.Helper()
	files, err := gen.Generate(pkg, []string{language})
	require.NoError(t, err)
	dir := t.TempDir()
	if language == "go" {
		dir = harness.GoDir(t)
	}
	require.NoError(t, files.Write(dir))
	return filepath.Join(dir, language)
}

func compile(t *testing.T, dir, language string) {
	t.Helper()
	switch language {
	case "nodejs":
		linkNodeModules(t, dir)
		harness.Run(t, dir, tsc())
	case "java", "kotlin":
		harness.Run(t, dir, harness.Path("scripts", "maven.sh"), "compile")
	default:
		harness.Run(t, dir, harness.Path("scripts", "compile-"+language+".sh"), dir)
	}
}

func tsc() string { return harness.Path("node_modules", ".bin", "tsc") }

// linkNodeModules gives a folder the checkout's packages, the built-in SDK among them.
func linkNodeModules(t *testing.T, dir string) {
	t.Helper()
	harness.Prepare(t, "make", "nodejs-runner")
	require.NoError(t, os.Symlink(harness.Path("node_modules"), filepath.Join(dir, "node_modules")))
}
