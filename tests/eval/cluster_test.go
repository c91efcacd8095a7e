package eval

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

const clusterObjects = `
{apiVersion: example.com/v1, kind: Octopus, metadata: {name: big, namespace: shop}, spec: {replicas: 3}}
---
{apiVersion: example.com/v1, kind: Octopus, metadata: {name: small, namespace: shop}}
---
{apiVersion: example.com/v1, kind: Octopus, metadata: {name: big, namespace: lab}, spec: {replicas: 3}}
---
{apiVersion: v1, kind: Secret, metadata: {name: key, namespace: shop}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: reader},
 rules: [{apiGroups: [example.com], resources: [octopi, limits], verbs: [list]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: reader},
 roleRef: {kind: ClusterRole, name: reader}, subjects: [{kind: User, name: reader}]}
`

// The parameter and the namespaces' labels are only in the cluster.
var clusterPolicies = registered("v1", "ValidatingAdmissionPolicy", "size", `spec: {paramKind: {apiVersion: example.com/v1, kind: Limit},
  matchConstraints: {namespaceSelector: {matchLabels: {env: prod}}, resourceRules: [`+probeRule+`]},
  validations: [{expression: "object.spec.replicas <= int(params.data.max)", message: too big}]}`) +
	registered("v1", "ValidatingAdmissionPolicyBinding", "size", "spec: {policyName: size, validationActions: [Deny], paramRef: {name: low, parameterNotFoundAction: Deny}}") +
	registered("v1", "ValidatingAdmissionPolicy", "frozen", `spec: {validations: [{expression: "object.metadata.name != 'key-507'", message: frozen}],
  matchConstraints: {resourceRules: [{apiGroups: [''], apiVersions: [v1], resources: [secrets], operations: [UPDATE]}]}}`) +
	registered("v1", "ValidatingAdmissionPolicyBinding", "frozen", "spec: {policyName: frozen, validationActions: [Deny]}")

func TestCluster(t *testing.T) {
	s := newServer(t)
	s.create(t, slices.Concat(harness.Load(t, "testdata/cluster.yaml"), harness.Parse(t, clusterObjects))...)
	for i := range 510 {
		s.create(t, harness.Parse(t, fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: key-%03d, namespace: lab}}", i))...)
	}
	run := func(kubeconfig string, args ...string) output {
		return eval(t, clusterPolicies, append(args, "--policies", "-", "--cluster", "--kubeconfig", kubeconfig)...)
	}

	t.Run("reads in pages and reports denials", func(t *testing.T) {
		kubeconfig, writes := watchedKubeconfig(t, s.Config)
		out := run(kubeconfig)
		assert.Equal(t, output{status: 1, stdout: `deny     Secret lab/key-507
         ValidatingAdmissionPolicy 'frozen' with binding 'frozen' denied request: frozen
deny     Octopus shop/big
         ValidatingAdmissionPolicy 'size' with binding 'size' denied request: too big
514 objects: 512 allow, 0 warn, 2 deny, 0 unknown
`, stderr: "[1/2] secrets: 500 objects\n[1/2] secrets: 511 objects\n[2/2] octopi.example.com: 3 objects\n"}, out)
		assert.Zero(t, writes.Load())
	})

	t.Run("one namespace and operation", func(t *testing.T) {
		out := run(s.Kubeconfig, "-n", "shop", "--operation", "update", "-o", "json")
		assert.Equal(t, 0, out.status)
		assert.Len(t, results(t, out), 3)
	})

	t.Run("judges every kind that a server holds", func(t *testing.T) {
		all := registered("v1", "ValidatingAdmissionPolicy", "all", `spec: {validations: [{expression: "object.metadata.name == ''"}],
  matchConstraints: {resourceRules: [{apiGroups: ['*'], apiVersions: ['*'], resources: ['*'], operations: ['*']}]}}`) +
			registered("v1", "ValidatingAdmissionPolicyBinding", "all", "spec: {policyName: all, validationActions: [Warn]}")
		out := eval(t, all, "--policies", "-", "--cluster", "--kubeconfig", s.Kubeconfig, "-o", "json")
		assert.Equal(t, 0, out.status, out.stderr)
		kinds := map[string]bool{}
		for _, r := range results(t, out) {
			assert.Equal(t, "warn", r.Verdict, r)
			kinds[r.Kind] = true
		}
		assert.Subset(t, kinds, map[string]bool{"APIService": true, "CustomResourceDefinition": true, "FlowSchema": true, "Limit": true, "Service": true})
	})

	t.Run("says what it may not list", func(t *testing.T) {
		kubeconfig, err := s.KubeconfigFor("reader")
		require.NoError(t, err)
		out := run(harness.Write(t, t.TempDir(), "kubeconfig", string(kubeconfig)))
		assert.Equal(t, 0, out.status, out.stderr)
		assert.Contains(t, out.stdout, "unknown  Octopus shop/big\n")
		assert.Contains(t, out.stdout, "namespaceObject.metadata.labels.env is not known")
		assert.Contains(t, out.stdout, "3 objects: 1 allow, 0 warn, 0 deny, 2 unknown\nNot read: namespaces: not allowed\nNot read: secrets: not allowed\n")
	})

	t.Run("fails if it cannot reach the cluster", func(t *testing.T) {
		closed := httptest.NewServer(http.NotFoundHandler())
		closed.Close()
		out := run(kubeconfigAt(t, closed.URL))
		assert.Equal(t, 2, out.status)
		assert.Contains(t, out.stderr, "reading the cluster's API")
	})
}

// watchedKubeconfig leads to the server through a proxy that counts the requests that are not reads.
func watchedKubeconfig(t *testing.T, config *rest.Config) (string, *atomic.Int64) {
	target, err := url.Parse(config.Host)
	require.NoError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(config)
	require.NoError(t, err)
	var writes atomic.Int64
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			writes.Add(1)
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	return kubeconfigAt(t, front.URL), &writes
}

func kubeconfigAt(t *testing.T, address string) string {
	return harness.Write(t, t.TempDir(), "kubeconfig", fmt.Sprintf(`{apiVersion: v1, kind: Config, current-context: test,
  clusters: [{name: test, cluster: {server: %q}}], contexts: [{name: test, context: {cluster: test}}]}`, address))
}
