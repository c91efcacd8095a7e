package golang_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/gen"
	"github.com/k8spolicy/pulumi-k8spolicy/schema"
)

func generate(t *testing.T, sources schema.Sources) gen.Files {
	t.Helper()
	pkg, err := schema.Load(sources)
	require.NoError(t, err)
	files, err := gen.Generate(pkg, []string{"go"})
	require.NoError(t, err)
	return files
}

func TestRequirementsAreThoseOfThisModule(t *testing.T) {
	own, err := os.ReadFile("../../../go.mod")
	require.NoError(t, err)
	pins, err := os.ReadFile("pins/go.mod.txt")
	require.NoError(t, err)
	requirement := regexp.MustCompile(`(?m)^\t(\S+) (v\S+)`)
	versions := map[string]string{}
	for _, match := range requirement.FindAllStringSubmatch(string(own), -1) {
		versions[match[1]] = match[2]
	}
	require.Contains(t, string(pins), "github.com/pulumi/pulumi/sdk/v3 ")
	for _, match := range requirement.FindAllStringSubmatch(string(pins), -1) {
		if version, shared := versions[match[1]]; shared {
			assert.Equal(t, version, match[2], "%s: run make go-sdk-pins generate", match[1])
		}
	}
}

func TestAdmissionPackagesAvoidWhatIsSlowToCompile(t *testing.T) {
	files := generate(t, schema.Sources{Groups: []string{"admissionregistration.k8s.io"}})
	assert.Contains(t, string(files["go/k8spolicy/meta/v1/pulumiTypes.go"]), "//go:noinline\nfunc (o ManagedFieldsEntryOutput) FieldsV1() pulumi.Output {")
	assert.False(t, strings.Contains(string(files["go/k8spolicy/meta/v1/pulumiTypes.go"]), `/internal"`))
	for name, content := range files {
		assert.False(t, strings.Contains(string(content), "pulumi.AnyOutput"), name)
	}
}

// Pulumi's generator declares a collection's types only where it sees a use, and differently for inputs and outputs.
func TestEveryNestingOfCollectionsCompiles(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles a generated SDK")
	}
	root, err := json.Marshal(object(map[string]any{"spec": nestings("in"), "status": nestings("out")}))
	require.NoError(t, err)
	files := generate(t, schema.Sources{Name: "nests", Documents: map[string][]byte{"crd.yaml": fmt.Appendf(nil, `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: nests.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Nest, plural: nests}
  versions:
    - {name: v1, served: true, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: %s}}
`, root)}})
	dir := t.TempDir()
	require.NoError(t, files.Write(dir))

	out, err := exec.Command("../../../scripts/compile-go.sh", filepath.Join(dir, "go")).CombinedOutput()
	require.NoError(t, err, "%s", out)
}

func object(properties map[string]any) map[string]any {
	return map[string]any{"type": "object", "properties": properties}
}

// nestings returns an object with a field for each sort of value in each nesting. No two share an object type.
func nestings(side string) map[string]any {
	properties := map[string]any{}
	for _, nesting := range []string{"", "L", "M", "LL", "LM", "ML", "MM", "LML"} {
		for name, shape := range map[string]map[string]any{
			"int":    {"type": "integer", "format": "int64"},
			"enum":   {"type": "string", "enum": []string{"A", "B"}},
			"port":   {"x-kubernetes-int-or-string": true},
			"json":   {"x-kubernetes-preserve-unknown-fields": true},
			"object": object(map[string]any{side + nesting: map[string]any{"type": "boolean"}}),
		} {
			for _, holder := range nesting {
				if holder == 'L' {
					shape = map[string]any{"type": "array", "items": shape}
				} else {
					shape = map[string]any{"type": "object", "additionalProperties": shape}
				}
			}
			properties[name+nesting] = shape
		}
	}
	return object(properties)
}
