package provider_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

func TestNewCredentialsAndSpellingsReplaceNothing(t *testing.T) {
	f := setUp(t)
	f.declare(object("r", configuration("respelled", hook("a")))).Up().OK()
	before := f.live("respelled")
	otherUser, err := f.cluster.KubeconfigFor("second-admin", "system:masters")
	require.NoError(t, err)
	for _, kubeconfig := range []string{string(otherUser), harness.NewProxy(t, f.cluster).Kubeconfig, f.cluster.Kubeconfig} {
		f.SetConfig("k8spolicy:kubeconfig", kubeconfig)
		require.NotContains(t, f.Up().OK().Output, "replace")
		require.Equal(t, before, f.live("respelled"))
		require.IsType(t, map[string]any{}, f.Resource("default").Inputs["kubeconfig"], "it is stored as a secret")
	}
	f.SetConfig("k8spolicy:context", "absent")
	f.Refresh("--run-program=false").OK()
	f.declare(object("r", configuration("respelled", hook("b")))).Up().Fails(`"absent" does not exist`)
}

func TestTheNamespaceComesFromConfigAndAChangeReplaces(t *testing.T) {
	f := setUp(t)
	f.declare(object("r", budget("v1", "wanders", "minAvailable: 1"))).Up().OK()
	f.SetConfig("k8spolicy:namespace", "kube-node-lease")
	f.Up().OK("replace")
	require.Nil(t, f.cluster.Get(t, "policy/v1", "PodDisruptionBudget", "default/wanders"))
	require.NotNil(t, f.cluster.Get(t, "policy/v1", "PodDisruptionBudget", "kube-node-lease/wanders"))
}

func TestAnotherCluster(t *testing.T) {
	f := setUp(t)
	first, second := f.cluster, harness.NewCluster(t)
	holds := func(cluster *harness.Cluster, name string) bool {
		return cluster.Get(t, admissionV1, validating, name) != nil
	}
	host := func(cluster *harness.Cluster) string { return strings.TrimSuffix(cluster.Config.Host, "/") }
	existing := object("r", configuration("travels", hook("a")))
	f.declare(existing).Up().OK()

	f.useKubeconfig(second.Kubeconfig)
	f.Refresh().Fails("acceptCluster")
	f.Destroy().Fails("acceptCluster")
	f.declare(object("new", configuration("premature", hook("a"))), existing).Up().Fails("acceptCluster", host(first), host(second))
	require.False(t, holds(second, "premature"))

	f.SetConfig("k8spolicy:kubeconfig", first.Kubeconfig)
	require.NotContains(t, f.declare(existing).Up().OK().Output, "replace")
	f.SetConfig("k8spolicy:kubeconfig", second.Kubeconfig)
	f.Up().OK("from the cluster at " + host(first) + " to the cluster at " + host(second))
	require.True(t, holds(second, "travels"))
	require.False(t, holds(first, "travels"))

	f.SetConfig("k8spolicy:kubeconfig", nil)
	f.Up().OK()
	f.useKubeconfig(first.Kubeconfig)
	token := acceptAdvice.FindStringSubmatch(f.Up().Fails("acceptCluster").Output)[1]
	f.SetConfig("k8spolicy:acceptCluster", token)
	f.Up().OK()
	require.True(t, holds(first, "travels"))
	f.SetConfig("k8spolicy:acceptCluster", nil)
	f.requireSettled()

	testWrongClusters(t, first, second)

	t.Run("a restart during an update is waited out", func(t *testing.T) {
		g := setUpOn(t, second)
		proxy, restarted := g.viaProxy(), make(chan error, 1)
		proxy.Inject(onFirstWrites(1, afterCommit(func(*http.Request) { go func() { restarted <- second.Restart() }() })))
		g.declare(pair("restart", "1")...).Up() // it may outlast the provider's retries; the next one must converge
		require.NoError(t, <-restarted)
		g.Up().OK()
		g.requirePair("restart", 1)
		g.Destroy().OK()
		require.Empty(t, g.names("restart-"))
	})
}

func TestRenderingNeedsNoCluster(t *testing.T) {
	t.Parallel()
	f := setUpOn(t, nil)
	dir := t.TempDir()
	files := func() []string {
		paths, err := filepath.Glob(filepath.Join(dir, "*", "*"))
		require.NoError(t, err)
		return paths
	}
	f.SetConfig("k8spolicy:renderYamlToDirectory", dir)
	manifest := configuration("rendered", hook("a"))
	f.declare(object("r", manifest), patch("../p", configuration("rendered", "{name: a.example.com, timeoutSeconds: 3}")), list("l", configuration("item", hook("a"))))
	f.Preview().OK()
	require.Empty(t, files())
	f.Up().OK()
	require.Len(t, files(), 3)
	f.requireSettled()

	f.declare(object("renamed", manifest)).Up().OK()
	path := filepath.Join(dir, "1-manifest", "admissionregistration.k8s.io_v1-validatingwebhookconfiguration-default-rendered.yaml")
	require.Equal(t, []string{path}, files())
	require.NoError(t, os.WriteFile(path, []byte("edited"), 0o600))
	f.Up("--refresh").OK()
	require.Equal(t, harness.Object(t, manifest), harness.Object(t, harness.Read(t, path)))
	f.Destroy().OK()
	require.Empty(t, files())
}

func TestEveryRenderedObjectGetsAFile(t *testing.T) {
	t.Parallel()
	f, dir := setUpOn(t, nil), t.TempDir()
	f.SetConfig("k8spolicy:renderYamlToDirectory", dir)
	first := object("first", budget("v1", "api-db, namespace: shop", "minAvailable: 1"))
	f.declare(first).Up().OK()
	f.declare(first, object("second", budget("v1", "db, namespace: shop-api", "minAvailable: 1")), object("long", configuration(strings.Repeat("n", 253), hook("a")))).Up().OK()
	files, err := os.ReadDir(filepath.Join(dir, "1-manifest"))
	require.NoError(t, err)
	require.Len(t, files, 3)
	require.Contains(t, harness.Read(t, dir, "1-manifest", "policy_v1-poddisruptionbudget-shop-api-db.yaml"), "name: api-db")
	f.requireSettled()
}

func TestRenderingALiveStackWarnsOnce(t *testing.T) {
	f := setUp(t)
	f.declare(pair("unrendered", "1")...).Up().OK()
	f.SetConfig("k8spolicy:renderYamlToDirectory", t.TempDir())
	_, diagnostics, _ := strings.Cut(f.Preview().OK().Output, "Diagnostics:")
	require.Equal(t, 1, strings.Count(diagnostics, "deletes every live object"), diagnostics)
}
