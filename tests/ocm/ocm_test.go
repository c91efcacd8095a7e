// Package ocm runs the built-in Open Cluster Management kinds through the real engine.
package ocm

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

const group = "policy.open-cluster-management.io"

type object = map[string]any

func TestMain(m *testing.M) { harness.Main(m) }

// declare registers a resource with no SDK, as only then can a program be wrong in these ways.
func declare(ctx *pulumi.Context, kind, name string, metadata, spec object) error {
	var resource struct{ pulumi.CustomResourceState }
	return ctx.RegisterResource("k8spolicy:"+group+"/"+kind, name, pulumi.ToMap(object{"metadata": metadata, "spec": spec}), &resource)
}

func policySpec() object { return object{"disabled": false, "policyTemplates": []any{}} }

func TestPreviewChecksWithNoCluster(t *testing.T) {
	stack := harness.NewStack(t, nil)
	preview := func(kind, name string, spec object) *harness.Result {
		stack.Program = func(ctx *pulumi.Context) error {
			return declare(ctx, kind, "subject", object{"namespace": "default", "name": name}, spec)
		}
		return stack.Preview()
	}
	preview("v1:Policy", strings.Repeat("a", 62-len("default")), policySpec()).OK()
	preview("v1:Policy", strings.Repeat("a", 63-len("default")), policySpec()).Fails("62")
	preview("v1beta1:PolicyAutomation", "a", object{
		"policyRef": "a", "mode": "often", "automationDef": object{"name": "a", "secret": "b", "policyViolationsLimit": -1},
	}).Fails("often", "policyViolationsLimit")
}

// serveAnything installs a kind with no schema, which stands for a hub of any later release.
func serveAnything(t *testing.T, cluster *harness.Cluster, version, kind, plural string) {
	t.Helper()
	cluster.Apply(t, "hub", harness.Object(t, fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[4]s.%[1]s}
spec:
  group: %[1]s
  scope: Namespaced
  names: {kind: %[3]s, plural: %[4]s}
  versions:
    - {name: %[2]s, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`, group, version, kind, plural)))
	cluster.Kubectl(t, "", "wait", "--for=condition=Established", "--timeout=120s", "crd", plural+"."+group)
}

func TestNewerHub(t *testing.T) {
	cluster := harness.Shared(t)
	serveAnything(t, cluster, "v1", "Policy", "policies")
	serveAnything(t, cluster, "v1beta1", "PolicySet", "policysets")
	longName := strings.Repeat("long", 20)
	set := object{"policies": []any{"a"}, "exclusions": []any{object{"policyName": "a", "clusterNames": []any{"east"}}}}
	stack := harness.NewStack(t, cluster)
	stack.Program = func(ctx *pulumi.Context) error {
		if err := declare(ctx, "v1:Policy", longName, object{"namespace": "default"}, policySpec()); err != nil {
			return err
		}
		return declare(ctx, "v1beta1:PolicySet", "set", object{"namespace": "default", "name": "set"}, set)
	}
	stack.Up().OK()
	assert.Equal(t, set, cluster.Get(t, group+"/v1beta1", "PolicySet", "default/set").Object["spec"])

	policy := cluster.Get(t, group+"/v1", "Policy", string(stack.Resource(longName).ID))
	require.NotNil(t, policy)
	assert.LessOrEqual(t, len(policy.GetNamespace()+policy.GetName()), 62)
	assert.Equal(t, object{"disabled": false, "policy-templates": []any{}}, policy.Object["spec"])

	cluster.Kubectl(t, "", "patch", "policies."+group, policy.GetName(), "--type=merge",
		"--patch", `{"status": {"status": [{"remainingBindings": [{"placementBinding": "a"}]}]}}`)
	stack.Refresh().OK()
	stack.Preview("--expect-no-changes").OK()
}
