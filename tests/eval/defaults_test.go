package eval

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/k8spolicy/pulumi-k8spolicy/admission"
	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

// A validating webhook is sent the very object that validating policies see, so it shows every default.
func TestPoliciesSeeWhatTheyWouldOnAServer(t *testing.T) {
	s := newServer(t)
	cluster := harness.Load(t, "testdata/cluster.yaml")
	s.create(t, cluster...)
	s.create(t, harness.Parse(t, fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: all},
  webhooks: [{%s, rules: [{apiGroups: ['*'], apiVersions: ['*'], resources: ['*'], operations: ['*']}]}]}`, s.hook("all.example.com")))...)
	engine, err := admission.New(admission.Config{Objects: cluster})
	require.NoError(t, err)
	defer engine.Close()

	same := func(t *testing.T, request admission.Request) {
		request.User = administrator("alice")
		var heard answer
		require.EventuallyWithT(t, func(c *assert.CollectT) {
			heard = s.dryRun(t, request)
			assert.NotNil(c, heard.review, heard.err)
		}, patience, tick)
		var theirs object
		require.NoError(t, json.Unmarshal(heard.review.Object.Raw, &theirs))
		result, err := engine.Evaluate(t.Context(), request)
		require.NoError(t, err)
		assert.Empty(t, cmp.Diff(masked(result.Object, theirs), any(result.Object)), "%s of %s %s (-server +engine)", request.Operation, theirs["kind"], heard.review.Name)
		assert.Equal(t, heard.review.Name, clone(result.Object).GetName())
	}

	t.Run("create and update", func(t *testing.T) {
		for _, o := range harness.Load(t, "testdata/sparse.yaml") {
			same(t, admission.Request{Operation: admission.Create, Object: o})
			stored := clone(s.create(t, o)[0])
			// Some kinds cannot lose what the server added, and the server goes on changing a definition.
			switch stored.GetKind() {
			case "CustomResourceDefinition":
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
