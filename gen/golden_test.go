package gen_test

import (
	"encoding/base64"
	"flag"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/gen"
	"github.com/k8spolicy/pulumi-k8spolicy/schema"
)

var update = flag.Bool("update", false, "rewrite the golden SDKs")

// Each golden file has an SDK's build files and the definition's own code. Of the files that are the same in every
// package, and so are in sdk/ too, it has only the names. The same goes for Patch and List.
func TestGoldenSDKs(t *testing.T) {
	pkg, err := schema.Load(schema.Sources{
		Name: "golden", Paths: []string{"testdata/golden/crd.yaml"}, Version: "2.1.0",
		Coordinates: schema.Coordinates{
			NPMName: "@acme/golden", PythonName: "acme-golden", JVMGroup: "com.acme", GoModule: "example.com/golden/v2", PluginURL: "https://example.com/plugins",
		},
	})
	require.NoError(t, err)
	shown := regexp.MustCompile(`(?i)oddones|types/(input|output)\.ts|package\.json|plugin\.json|pyproject|pom\.xml|csproj|README`)
	variant := regexp.MustCompile(`(?i)patch|list`)
	for _, language := range gen.Languages() {
		files, err := gen.Generate(pkg, []string{language})
		require.NoError(t, err)
		delete(files, "schema.json")
		var text strings.Builder
		for _, name := range slices.Sorted(maps.Keys(files)) {
			text.WriteString("-- " + name + " --\n")
			if language == "goapi" || shown.MatchString(name) && !variant.MatchString(path.Base(name)) {
				text.WriteString(strings.TrimSuffix(string(files[name]), "\n") + "\n")
			}
		}
		// How it compresses depends on the release of Go.
		got := strings.ReplaceAll(text.String(), base64.StdEncoding.EncodeToString(pkg.Parameter), "PARAMETER")
		file := "testdata/golden/" + language + ".txt"
		if *update {
			require.NoError(t, os.WriteFile(file, []byte(got), 0o644))
		}
		want, err := os.ReadFile(file)
		require.NoError(t, err)
		assert.Equal(t, string(want), got, "if the change is meant, run go test ./gen -run Golden -update")
	}
}
