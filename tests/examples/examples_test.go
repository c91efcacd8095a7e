// Package examples_test proves each SDK by compiling, installing and running programs that use it.
package examples_test

import (
	"encoding/base64"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// The examples create objects of the same names, so they run one after the other.
func TestExamplesLeaveTheSameObjects(t *testing.T) {
	for _, example := range []struct {
		name string
		open func(t *testing.T, project string) program
	}{
		{"typescript", typeScriptProgram},
		{"kotlin", mavenProgram},
		{"java", mavenProgram},
		{"python", pythonProgram},
		{"go", goProgram},
		{"yaml", hostedProgram},
	} {
		t.Run(example.name, func(t *testing.T) {
			runExample(t, example.open(t, harness.Path("examples", example.name)))
		})
	}
}

// runExample takes any version of the example up and down, and checks the cluster at both ends.
func runExample(t *testing.T, example program) {
	cluster := harness.Shared(t)
	baseline := harness.Object(t, harness.Read(t, harness.Path("examples", "baseline.yaml")))
	cluster.Apply(t, "installer", baseline)
	before := live(t, baseline.Object)

	bundle := base64.StdEncoding.EncodeToString(cluster.Config.CAData)
	require.NotEmpty(t, bundle)
	example.Pulumi("config", "set", "--secret", "caBundle", bundle).OK()
	expected := harness.Parse(t, strings.ReplaceAll(harness.Read(t, "testdata/objects.yaml"), "${caBundle}", bundle))

	t.Cleanup(func() {
		example.Destroy().OK()
		for _, object := range expected {
			if identityOf(object) == identityOf(baseline.Object) {
				assert.Equal(t, before, live(t, object), "destroy undoes the Patch and keeps its target")
			} else {
				assert.Nil(t, live(t, object))
			}
		}
	})
	example.up().OK()

	for _, object := range expected {
		assert.Equal(t, object, live(t, object))
	}
	// Neither value is in the program: one is a server default, the other comes from the baseline.
	assert.Equal(t, map[string]any{"guardPort": 443.0, "baselineFailurePolicy": "Ignore"}, example.Outputs())

	state, err := json.Marshal(example.State())
	require.NoError(t, err)
	assert.NotContains(t, string(state), bundle)
	assert.Contains(t, string(state), `"/validate"`, "only the secret is encrypted")
}

type identity struct{ apiVersion, kind, id string }

func identityOf(object map[string]any) identity {
	wrapped := unstructured.Unstructured{Object: object}
	id := strings.TrimPrefix(wrapped.GetNamespace()+"/"+wrapped.GetName(), "/")
	return identity{wrapped.GetAPIVersion(), wrapped.GetKind(), id}
}

// live returns the cluster's version of an object without what differs from run to run, or nil if there is none.
func live(t *testing.T, object map[string]any) map[string]any {
	t.Helper()
	wanted := identityOf(object)
	found := harness.Shared(t).Get(t, wanted.apiVersion, wanted.kind, wanted.id)
	if found == nil {
		return nil
	}
	delete(found.Object, "status")
	for _, field := range []string{"annotations", "creationTimestamp", "generation", "managedFields", "resourceVersion", "uid"} {
		unstructured.RemoveNestedField(found.Object, "metadata", field)
	}
	return found.Object
}
