package pinned

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/manifest"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/internal/graph"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/internal/jsonschema"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/internal/openapi"
)

func TestBuiltinIsFresh(t *testing.T) {
	merged, err := Merged()
	require.NoError(t, err)
	committed, err := os.ReadFile("../../builtin.json")
	require.NoError(t, err)
	require.True(t, string(merged) == string(committed), "schema/builtin.json is stale: run make builtin")
}

// A newly captured server may bring a value that enumFields lacks.
func TestEnumsAgreeWithServers(t *testing.T) {
	documents, err := manifest.Read([]string{"specs"}, nil)
	require.NoError(t, err)
	served, err := openapi.Read(documents, jsonschema.Options{})
	require.NoError(t, err)
	marked, err := openapi.Read(documents, jsonschema.Options{})
	require.NoError(t, err)
	markEnums(marked)
	compared := 0
	for id, object := range served.Types {
		for _, field := range object.Fields {
			theirs := served.Types[graph.Leaf(&field.Shape).Ref]
			if theirs == nil || theirs.Enum == nil {
				continue
			}
			ours := marked.Types[graph.Leaf(&marked.Types[id].Field(field.Name).Shape).Ref].Enum
			if module, _ := id.Split(); module == "admissionregistration.k8s.io/v1" && field.Name == "sideEffects" {
				ours = append(ours, "Some", "Unknown")
			}
			assert.ElementsMatch(t, theirs.Enum, ours, "%s.%s", id, field.Name)
			compared++
		}
	}
	assert.Greater(t, compared, 20)
}
