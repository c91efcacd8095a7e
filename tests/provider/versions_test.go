package provider_test

import (
	"fmt"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

func TestUnservedVersionsKeepTheirMeaning(t *testing.T) {
	f := setUp(t)
	f.SetConfig("k8spolicy:enforcementWaitSeconds", 0)
	const rules = "matchConstraints: {resourceRules: [{apiGroups: [none.example.com], apiVersions: [v1], operations: [CREATE], resources: [things]}]}"
	program := func(extra ...string) *fixture {
		return f.declare(
			object("hooks", inVersion("v1beta1", configuration("beta", hook("a", append(extra, "admissionReviewVersions: null")...)))),
			object("budget", budget("v1beta1", "beta", "minAvailable: 1, selector: {}")),
			object("binding", inVersion("v1alpha1", "{apiVersion: "+admissionV1+", kind: ValidatingAdmissionPolicyBinding, metadata: {name: alpha}, "+
				"spec: {policyName: absent, validationActions: [Deny], paramRef: {name: p}}}")),
			object("newer", "{apiVersion: "+admissionV1+", kind: MutatingAdmissionPolicy, metadata: {name: newer}, spec: {"+rules+
				", reinvocationPolicy: Never, mutations: [{patchType: JSONPatch, jsonPatch: {expression: '[JSONPatch{op: \"remove\", path: \"/x\"}]'}}]}}"),
		)
	}
	program().Up().OK()
	for path, want := range map[string]any{"failurePolicy": "Ignore", "matchPolicy": "Exact", "timeoutSeconds": int64(30), "admissionReviewVersions[0]": "v1beta1"} {
		require.Equal(t, want, f.field("beta", "webhooks[0]."+path))
	}
	require.Equal(t, "Exists", at(f.cluster.Get(t, "policy/v1", "PodDisruptionBudget", "default/beta").Object, "spec.selector.matchExpressions[0].operator"))
	require.Equal(t, "Deny", at(f.cluster.Get(t, admissionV1, "ValidatingAdmissionPolicyBinding", "alpha").Object, "spec.paramRef.parameterNotFoundAction"))
	require.NotNil(t, f.cluster.Get(t, admissionV1+"beta1", "MutatingAdmissionPolicy", "newer"))
	outputs := f.Resource("budget").Outputs
	require.Equal(t, "policy/v1beta1", outputs["apiVersion"])
	require.Equal(t, map[string]any{}, at(outputs, "spec.selector"))
	f.requireSettled()

	f.edit("mesh", "beta", "a", "failurePolicy: Fail")
	program("timeoutSeconds: 3").Up().OK()
	require.Equal(t, "Fail", f.field("beta", "webhooks[0].failurePolicy"))
	require.Equal(t, "Exact", f.field("beta", "webhooks[0].matchPolicy"))

	program("sideEffects: null").Preview().Fails("webhooks[0].sideEffects", "None or NoneOnDryRun")
	f.declare(object("psp", "{apiVersion: policy/v1beta1, kind: PodSecurityPolicy, metadata: {name: gone}}")).Preview().Fails("Pod Security admission")
	f.Destroy().OK()
	require.Nil(t, f.live("beta"))
}

func TestChangingTheVersionUpdatesInPlaceAndWarns(t *testing.T) {
	t.Parallel()
	for name, cluster := range map[string]func(testing.TB) *harness.Cluster{"current": harness.Shared, "1.21": harness.SharedOld} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := setUpOn(t, cluster(t))
			program := func(version string) *fixture {
				alias := func(group, kind string) pulumi.ResourceOption { // as the SDKs send it
					return pulumi.Aliases([]pulumi.Alias{{Type: pulumi.String(fmt.Sprintf("k8spolicy:%s/v1beta1:%s", group, kind))}})
				}
				return f.declare(
					object("hooks", inVersion(version, configuration("moved", hook("a"))), alias("admissionregistration.k8s.io", validating)),
					object("budget", budget(version, "moved", "minAvailable: 1, selector: {}"), alias("policy", "PodDisruptionBudget")),
				)
			}
			program("v1beta1").Up().OK()
			uid := f.live("moved").GetUID()
			result := program("v1").Up().OK("failurePolicy changes meaning", "from Ignore to Fail", "every pod in the namespace")
			require.Equal(t, apitype.OpUpdate, result.Step("budget").Op)
			require.Equal(t, uid, f.live("moved").GetUID())
			require.Equal(t, "Fail", f.field("moved", "webhooks[0].failurePolicy"))
			require.Equal(t, map[string]any{}, at(f.cluster.Get(t, "policy/v1", "PodDisruptionBudget", "default/moved").Object, "spec.selector"))
			f.requireSettled()
		})
	}
}
