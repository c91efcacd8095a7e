package generator

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/schema"
	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

// lookups calls the functions of one package, in the engine's place.
type lookups struct {
	*harness.Plugin
	t *testing.T
}

func newLookups(t *testing.T, kubeconfig string, pkg *schema.Package, config object) lookups {
	provider := harness.StartPlugin(t, harness.Binary(t, "pulumi-resource-k8spolicy"), kubeconfig)
	if pkg != nil {
		stored := &pulumirpc.ParameterizeRequest_ParametersValue{Name: pkg.Name, Version: pkg.Version, Value: pkg.Parameter}
		_, err := provider.Parameterize(t.Context(), &pulumirpc.ParameterizeRequest{Parameters: &pulumirpc.ParameterizeRequest_Value{Value: stored}})
		require.NoError(t, err)
	}
	provider.SetUp(t, config)
	return lookups{provider, t}
}

func (l lookups) call(token string, args object, preview bool) (*pulumirpc.InvokeResponse, error) {
	return l.Invoke(l.t.Context(), &pulumirpc.InvokeRequest{Tok: token, Args: harness.Struct(l.t, args), Preview: preview})
}

func (l lookups) result(token string, args object, preview bool) resource.PropertyMap {
	l.t.Helper()
	response, err := l.call(token, args, preview)
	require.NoError(l.t, err)
	require.Empty(l.t, response.GetFailures())
	result, err := plugin.UnmarshalProperties(response.GetReturn(), plugin.MarshalOptions{KeepSecrets: true})
	require.NoError(l.t, err)
	return result
}

const getConfigMap = "k8spolicy:core/v1:getConfigMap"

func TestALookUpSaysNotFoundOnlyForA404OfTheObject(t *testing.T) {
	proxy := harness.NewProxy(t, harness.Shared(t))
	own, missing := newLookups(t, proxy.Kubeconfig, nil, nil), object{"found": false}
	asked := func() int { return strings.Count(strings.Join(proxy.Requests(), " "), "/configmaps/none") }

	assert.Equal(t, missing, own.result(getConfigMap, object{"name": "none", "waitSeconds": 3600}, true).Mappable())
	assert.Equal(t, 1, asked(), "a preview does not wait")
	assert.Equal(t, missing, own.result(getConfigMap, object{"name": "none", "namespace": "nowhere", "waitSeconds": 1}, false).Mappable())
	assert.Greater(t, asked(), 1)

	for _, status := range []int{http.StatusForbidden, http.StatusNotFound} {
		proxy.Inject(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { http.Error(w, "said by a proxy", status) })
		_, err := own.call(getConfigMap, object{"name": "none", "waitSeconds": 3600}, false)
		assert.ErrorContains(t, err, `looking up the ConfigMap "default/none"`, status)
	}
	for want, config := range map[string]object{
		"connection refused":    {"kubeconfig": `{"current-context": "a", "contexts": [{"name": "a", "context": {"cluster": "a"}}], "clusters": [{"name": "a", "cluster": {"server": "` + closedServer() + `"}}]}`},
		"renderYamlToDirectory": {"renderYamlToDirectory": t.TempDir()},
	} {
		_, err := newLookups(t, proxy.Kubeconfig, nil, config).call(getConfigMap, object{"name": "none"}, true)
		assert.ErrorContains(t, err, want)
	}
	for property, args := range map[string]object{"name": {"name": ""}, "waitSeconds": {"name": "a", "waitSeconds": -1}, "namespace": {"name": "a", "namespace": 1}} {
		response, err := own.call(getConfigMap, args, false)
		require.NoError(t, err)
		require.Len(t, response.GetFailures(), 1)
		assert.Equal(t, property, response.GetFailures()[0].GetProperty())
	}
}

func closedServer() string {
	server := httptest.NewServer(nil)
	server.Close()
	return server.URL
}

func TestALookUpWaitsForADefinitionToo(t *testing.T) {
	cluster := harness.Shared(t)
	definition := definitionOf("late.example.com", "Guest", object{"type": "object"})
	definition["metadata"] = object{"name": "guests.late.example.com"}
	text, err := json.Marshal(definition)
	require.NoError(t, err)
	proxy := harness.NewProxy(t, cluster)
	guests := newLookups(t, proxy.Kubeconfig, load(t, schema.Sources{Name: "late", Documents: map[string][]byte{"crd": text}}), nil)
	const getGuest = "late:late.example.com/v1:getGuest"
	assert.False(t, guests.result(getGuest, object{"name": "first"}, false)["found"].BoolValue())

	proxy.Requests()
	answer := make(chan *pulumirpc.InvokeResponse)
	go func() {
		response, err := guests.call(getGuest, object{"name": "first", "waitSeconds": 300}, false)
		assert.NoError(t, err)
		answer <- response
	}()
	require.Eventually(t, func() bool { return len(proxy.Requests()) > 0 }, time.Minute, 10*time.Millisecond)
	install(t, cluster, harness.Write(t, t.TempDir(), "crd.json", string(text)))
	cluster.Kubectl(t, `{"apiVersion": "late.example.com/v1", "kind": "Guest", "metadata": {"name": "first"}}`, "create", "--filename", "-")
	assert.Equal(t, true, (<-answer).GetReturn().AsMap()["found"])
}

func TestASecretsDataComesBackSecret(t *testing.T) {
	cluster := harness.Shared(t)
	cluster.Kubectl(t, `{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "token"}, "stringData": {"key": "hunter2"}}`, "apply", "--filename", "-")
	core, err := published(cluster, "/openapi/v3/api/v1")
	require.NoError(t, err)
	pkg := load(t, schema.Sources{Name: "secrets", Documents: map[string][]byte{"core": core}, Kinds: []string{"Secret"}})
	item := newLookups(t, cluster.Kubeconfig, pkg, nil).result("secrets:core/v1:getSecret", object{"name": "token"}, false)["item"].ObjectValue()

	require.True(t, item["data"].IsSecret())
	assert.Equal(t, object{"key": "aHVudGVyMg=="}, item["data"].SecretValue().Element.Mappable())
	metadata := item["metadata"].ObjectValue()
	assert.True(t, metadata["annotations"].ObjectValue()["kubectl.kubernetes.io/last-applied-configuration"].IsSecret(), "kubectl's copy has the data too")
	assert.Equal(t, "token", metadata["name"].StringValue())
}
