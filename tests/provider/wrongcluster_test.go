package provider_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

var acceptAdvice = regexp.MustCompile("acceptCluster to (\\S+) and run `pulumi up`, this once without --refresh")

// gateway puts two clusters behind one address and one certificate authority. A context's token chooses.
type gateway struct {
	t          *testing.T
	kubeconfig string
}

func newGateway(t *testing.T, first, second *harness.Cluster, hidesKubeSystem bool) gateway {
	proxy := harness.NewProxy(t, first)
	toSecond := harness.Forwarder(t, second)
	proxy.Inject(func(w http.ResponseWriter, r *http.Request, toFirst http.Handler) {
		switch {
		case hidesKubeSystem && strings.HasSuffix(r.URL.Path, "/kube-system"):
			http.Error(w, "forbidden", http.StatusForbidden)
		case r.Header.Get(harness.TokenHeader) == "Bearer second":
			toSecond.ServeHTTP(w, r)
		default:
			toFirst.ServeHTTP(w, r)
		}
	})
	g := gateway{t, proxy.Kubeconfig}
	g.use("first")
	return g
}

func (g gateway) use(context string) {
	config, err := clientcmd.LoadFromFile(g.kubeconfig)
	require.NoError(g.t, err)
	config.AuthInfos[context], config.Contexts[context] = &api.AuthInfo{Token: context}, &api.Context{Cluster: "proxy", AuthInfo: context}
	config.CurrentContext = context
	require.NoError(g.t, clientcmd.WriteToFile(*config, g.kubeconfig))
}

func testWrongClusters(t *testing.T, first, second *harness.Cluster) {
	holds := func(cluster *harness.Cluster, name string) bool {
		return cluster.Get(t, admissionV1, validating, name) != nil
	}

	t.Run("a new resource stops with no other to vouch for the cluster", func(t *testing.T) {
		f := setUpOn(t, first)
		f.declare(object("old", configuration("unvouched", hook("a")))).Up().OK()
		f.useKubeconfig(second.Kubeconfig)
		failure := f.declare(object("new", configuration("unvouched", hook("a")))).Up().Fails("acceptCluster")
		require.False(t, holds(second, "unvouched"))
		f.SetConfig("k8spolicy:acceptCluster", acceptAdvice.FindStringSubmatch(failure.Output)[1])
		f.declare(object("old", configuration("unvouched", hook("a"))), object("new", configuration("vouched", hook("a")))).Up().OK()
		require.True(t, holds(second, "unvouched") && holds(second, "vouched"))
		f.requireSettled()
	})

	t.Run("behind one address, a user who cannot read kube-system is stopped", func(t *testing.T) {
		f, g := setUpOn(t, first), newGateway(t, first, second, true)
		f.useKubeconfig(g.kubeconfig)
		f.declare(object("r", configuration("tunnelled", hook("a")))).Up().OK()
		g.use("second")
		f.Destroy().Fails(`(context "first")`, `(context "second")`)
		f.declare(object("renamed", configuration("tunnelled", hook("a")))).Up().Fails("acceptCluster")
		require.False(t, holds(second, "tunnelled"))
		g.use("another name for the first")
		f.Destroy().OK()
		require.False(t, holds(first, "tunnelled"))
	})

	t.Run("behind one address, a change of context replaces", func(t *testing.T) {
		f, g := setUpOn(t, first), newGateway(t, first, second, false)
		g.use("second")
		f.useKubeconfig(g.kubeconfig)
		f.SetConfig("k8spolicy:context", "first")
		f.declare(object("r", configuration("rerouted", hook("a")))).Up().OK()
		f.SetConfig("k8spolicy:context", "second")
		f.Up().OK(`from the context "first" to the context "second"`)
		require.True(t, holds(second, "rerouted") && !holds(first, "rerouted"))
	})
}

func TestACredentialPluginMayTakeItsTimeAndFailsOnce(t *testing.T) {
	f := setUp(t)
	proxy, dir := f.viaProxy(), t.TempDir()
	usePlugin := func(script string) {
		config, err := clientcmd.LoadFromFile(proxy.Kubeconfig)
		require.NoError(t, err)
		config.AuthInfos["proxy"] = &api.AuthInfo{Exec: &api.ExecConfig{
			APIVersion: "client.authentication.k8s.io/v1", InteractiveMode: api.NeverExecInteractiveMode, Command: "sh", Args: []string{"-c", script},
		}}
		require.NoError(t, clientcmd.WriteToFile(*config, proxy.Kubeconfig))
	}
	f.SetConfig("k8spolicy:kubeClientSettings", map[string]any{"timeout": 8})
	f.apply("helm", configuration("logged-in", hook("a")))
	usePlugin(`sleep 11; echo '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "t"}}'`)
	f.declare(object("r", configuration("logged-in", hook("a")))).Preview().Fails("already exists")

	usePlugin(fmt.Sprintf("echo run >> %q; exit 1", filepath.Join(dir, "runs")))
	f.declare(pair("logged-out", "1")...).Up().Fails("getting credentials")
	runs, err := os.ReadFile(filepath.Join(dir, "runs"))
	require.NoError(t, err)
	require.Equal(t, "run\n", string(runs))
}

func TestStacksOfOneNameAreToldApartUnderAnEngineThatGivesNoProviderID(t *testing.T) {
	t.Parallel()
	cluster := harness.Shared(t)
	create := func() error {
		plugin := harness.StartPlugin(t, harness.Binary(t, "pulumi-resource-k8spolicy"), cluster.Kubeconfig)
		plugin.SetUp(t, nil)
		_, err := plugin.Create(t.Context(), &pulumirpc.CreateRequest{
			Urn: "urn:pulumi:dev::test::k8spolicy:" + admissionV1 + ":" + validating + "::r", Properties: harness.Struct(t, harness.Object(t, configuration("no-id", hook("a"))).Object),
		})
		return err
	}
	require.NoError(t, create())
	require.ErrorContains(t, create(), "already exists")
}
