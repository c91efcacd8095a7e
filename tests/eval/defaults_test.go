package eval

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/k8spolicy/pulumi-k8spolicy/admission"
	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

func TestPoliciesSeeWhatTheyWouldOnAServer(t *testing.T) {
	s := newOracle(t)
	engine := newEngine(t, s.given)
	same := func(t *testing.T, request admission.Request) {
		request.User = users[0]
		var heard answer
		require.EventuallyWithT(t, func(c *assert.CollectT) {
			heard = s.dryRun(t, request)
			assert.NotNil(c, heard.seen, heard.err)
		}, waitTimeout, tick)
		result, err := engine.Evaluate(t.Context(), request)
		require.NoError(t, err)
		sameObject(t, result.Object, heard)
		assert.Empty(t, result.Invalid)
		assert.Equal(t, heard.seen.Name, clone(result.Object).GetName())
	}

	t.Run("create and update", func(t *testing.T) {
		for _, o := range harness.Load(t, "testdata/sparse.yaml") {
			same(t, admission.Request{Operation: admission.Create, Object: o})
			stored := clone(s.create(t, o)[0])
			// Some kinds cannot lose what the server added, and the server goes on changing a definition.
			switch stored.GetKind() {
			case "CustomResourceDefinition", "APIService":
				continue
			case "Pod", "Job", "PersistentVolumeClaim":
				o = stored.Object
			}
			changed := clone(o)
			changed.SetResourceVersion(stored.GetResourceVersion())
			require.NoError(t, unstructured.SetNestedField(changed.Object, "yes", "metadata", "annotations", "changed"))
			same(t, admission.Request{Operation: admission.Update, Object: changed.Object, OldObject: stored.Object})
		}
	})

	t.Run("corpus", func(t *testing.T) {
		files, err := filepath.Glob(harness.Corpus(t, "verdicts", "*", "objects.yaml"))
		require.NoError(t, err)
		require.NotEmpty(t, files)
		for _, file := range files {
			for _, o := range harness.Load(t, file) {
				moved := clone(o)
				moved.SetNamespace("default")
				unstructured.RemoveNestedField(moved.Object, "spec", "serviceAccountName") // The server has no such account.
				same(t, admission.Request{Operation: admission.Create, Object: moved.Object})
			}
		}
	})
}
