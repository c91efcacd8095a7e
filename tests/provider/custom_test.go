package provider_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/schema"
)

const quotaCRD = "testdata/quota-crd.yaml"

// declareQuota runs a program that uses a package generated from the CRD, as its SDK would.
func (f *fixture) declareQuota(spec string) *fixture {
	pkg, err := schema.FromArgs([]string{quotaCRD, "--name", "quotas"})
	require.NoError(f.t, err)
	return f.declare(object("quota", "{apiVersion: limits.example.com/v1, kind: Quota, metadata: {name: team}, spec: {"+spec+"}}").in(pkg))
}

func TestCustomResourcesAreCheckedWithNoCluster(t *testing.T) {
	t.Parallel()
	f := setUpOn(t, nil)
	f.declareQuota("min: 1, max: 2").Preview().OK()
	f.declareQuota("min: 3, max: 2").Preview().Fails("min must not exceed max")
	f.declareQuota("min: -1, max: 2").Preview().Fails("spec.min")
	f.declareQuota("min: 1, max: 18014398509481984").Preview().Fails("spec.max", "beyond 2^53")

	policy := "{apiVersion: policy.open-cluster-management.io/v1, kind: Policy, metadata: {%s}, spec: {disabled: false, policy-templates: []}}"
	long := strings.Repeat("n", 56)
	f.declare(object("p", fmt.Sprintf(policy, "name: "+long))).Preview().Fails("62")
	name := at(f.declare(object(long, fmt.Sprintf(policy, ""))).Preview().OK().Step(long).New.Inputs, "metadata.name")
	require.Len(t, name, 62-len("default"))
}

func TestCustomResourcesWaitForTheirCRDAndShareOwnership(t *testing.T) {
	f := setUp(t)
	proxy := f.viaProxy()
	live := func() map[string]any {
		return f.cluster.Get(t, "limits.example.com/v1", "Quota", "default/team").Object
	}
	f.declareQuota("min: 0, max: 9007199254740992, tags: [], rules: [{name: a}, {name: b}]").Preview().OK("does not serve limits.example.com/v1")

	missed := make(chan struct{})
	notify := sync.OnceFunc(func() { close(missed) })
	proxy.Inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if server.ServeHTTP(w, r); strings.Contains(r.URL.Path, "limits.example.com") {
			notify()
		}
	})
	up := f.Start("up")
	<-missed
	f.cluster.Kubectl(t, "", "apply", "--filename", quotaCRD)
	up.Wait().OK()
	require.Equal(t, int64(1<<53), at(live(), "spec.max"))
	require.Equal(t, []any{}, at(live(), "spec.tags"))

	f.apply("controller", "{apiVersion: limits.example.com/v1, kind: Quota, metadata: {name: team, namespace: default}, spec: {rules: [{name: a, note: theirs}, {name: b, note: theirs}]}}")
	f.requireSettled()
	step := f.declareQuota("min: 0, max: 9007199254740992, rules: [{name: b, weight: 1}]").Up().OK().Step("quota")
	require.Equal(t, []string{"add spec.rules[0].weight", "delete spec.rules[0]", "delete spec.tags"}, changes(step))
	require.Equal(t, []any{map[string]any{"name": "b", "note": "theirs", "weight": int64(1)}}, at(live(), "spec.rules"))

	f.cluster.Kubectl(t, "", "patch", "quota.limits.example.com", "team", "--type=merge", `--patch={"spec":{"max":9007199254740993}}`)
	f.Refresh().Fails("spec.max", "beyond 2^53")
	f.cluster.Kubectl(t, "", "delete", "--filename", quotaCRD)
	f.Destroy().OK()
}
