package generator

import (
	"context"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/k8spolicy/pulumi-k8spolicy/schema"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/model"
	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

func published(cluster *harness.Cluster, path string) ([]byte, error) {
	client := discovery.NewDiscoveryClientForConfigOrDie(cluster.Config).RESTClient()
	return client.Get().AbsPath(path).SetHeader("Accept", "application/json").DoRaw(context.Background())
}

func install(t *testing.T, cluster *harness.Cluster, paths ...string) {
	t.Helper()
	for _, path := range paths {
		cluster.Kubectl(t, "", "apply", "--server-side", "--filename", path)
	}
	cluster.Kubectl(t, "", "wait", "--for=condition=Established", "--timeout=3m", "customresourcedefinitions", "--all")
}

func TestAnyGroupOfAServerGenerates(t *testing.T) {
	cluster := harness.Shared(t)
	whole, err := published(cluster, "/openapi/v2")
	require.NoError(t, err)
	fromFile, fromCluster := t.TempDir(), t.TempDir()
	genOK(t, harness.Write(t, t.TempDir(), "swagger.json", string(whole)), "--group", "apps", "--out", fromFile)
	genOK(t, "--cluster", "--kubeconfig", cluster.Kubeconfig, "--group", "apps", "--lang", "nodejs", "--out", fromCluster)
	for _, dir := range []string{fromFile, fromCluster} {
		text := harness.Read(t, dir, "schema.json")
		assert.Contains(t, text, `"k8spolicy:apps/v1:DeploymentPatch"`)
		assert.Contains(t, text, `"k8spolicy:core/v1:PodSpec"`)
		assert.NotContains(t, text, ":Scale\"")
		assert.NotContains(t, text, "core/v1:ServiceSpec")
	}
	compile(t, filepath.Join(fromCluster, "nodejs"), "nodejs")

	// The definition of a schema refers to itself.
	recursive := load(t, schema.Sources{Documents: map[string][]byte{"v2": whole}, Groups: []string{"apiextensions.k8s.io"}})
	compile(t, generate(t, recursive, "go"), "go")

	status, out := genCommand(t, "", "--cluster", "--kubeconfig", cluster.Kubeconfig, "--group", "aps", "--out", fromFile)
	assert.Equal(t, 2, status)
	assert.Regexp(t, `unknown group "aps": the cluster has .*apps`, out)
}

// outline returns the shape of each field that a type reaches, by its path and without the types' names.
func outline(api *model.API, id model.TypeID, path string, into map[string]any) map[string]any {
	into[path+"{}"] = []any{api.Types[id].Open, api.Types[id].Enum}
	for _, field := range api.Types[id].Fields {
		shape, forms := field.Shape, []model.Form{field.Shape.Form}
		for shape.Elem != nil {
			shape = *shape.Elem
			forms = append(forms, shape.Form)
		}
		into[path+"."+field.Name] = []any{field.Property(), forms, field.Shape.MergeKeys, string(field.Default)}
		if shape.Ref != "" && !strings.HasPrefix(string(shape.Ref), "meta/") {
			outline(api, shape.Ref, path+"."+field.Name, into)
		}
	}
	return into
}

func TestAClusterDescribesCustomResourcesAsTheirFilesDo(t *testing.T) {
	const group = "awkward.example.com"
	cluster := harness.Shared(t)
	install(t, cluster, awkward)
	fromFiles := load(t, schema.Sources{Paths: []string{awkward}, Groups: []string{group}})
	var fromCluster *schema.Package
	// The server publishes a definition some time after it serves it.
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		sources := schema.Sources{Documents: map[string][]byte{}}
		var err error
		for _, version := range []string{"v1", "v1-old"} {
			sources.Documents[version], err = published(cluster, "/openapi/v3/apis/"+group+"/"+version)
			require.NoError(c, err)
		}
		fromCluster, err = schema.Load(sources)
		require.NoError(c, err)
		require.Len(c, fromCluster.API.Kinds, len(fromFiles.API.Kinds))
	}, 3*time.Minute, 250*time.Millisecond)
	for i, want := range fromFiles.API.Kinds {
		got := fromCluster.API.Kinds[i]
		assert.Equal(t, []any{want.Type, want.Plural, want.Namespaced}, []any{got.Type, got.Plural, got.Namespaced})
		assert.Equal(t, outline(fromFiles.API, want.Type, "", object{}), outline(fromCluster.API, got.Type, "", object{}))
		assert.NotEmpty(t, got.Validation)
		assert.NotContains(t, string(got.Validation), "#/components")
	}
}

func TestTheServerRefusesTheDeprecatedReason(t *testing.T) {
	spec := validSpec(t, load(t, schema.Sources{Groups: []string{"admissionregistration.k8s.io"}}))
	reasons := spec.Types["k8spolicy:admissionregistration.k8s.io/v1:ValidationReason"].Enum
	require.Len(t, reasons, 4)
	for _, reason := range reasons {
		policy := harness.Object(t, `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: reason}, spec: {
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]},
  validations: [{expression: "true", reason: `+reason.Value.(string)+`}]}}`)
		err := harness.Shared(t).Client.Create(t.Context(), policy, client.DryRunAll)
		assert.Equal(t, reason.DeprecationMessage != "", err != nil, "%s: %v", reason.Value, err)
	}
}
