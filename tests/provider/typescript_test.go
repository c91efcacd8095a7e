package provider_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

func TestLifecycleFromTypeScript(t *testing.T) {
	t.Parallel()
	for version, failurePolicy := range map[string]string{"v1": "Fail", "v1beta1": "Ignore"} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			cluster := harness.Shared(t)
			if version == "v1beta1" {
				cluster = harness.SharedOld(t)
			}
			f := &fixture{harness.NewTypeScriptStack(t, cluster, "testdata/lifecycle"), t, cluster}
			f.apply("helm", configuration("existing-ts", hook("theirs")))
			existing := f.live("existing-ts")
			for key, value := range map[string]string{"version": version, "name": "ts-first", "timeout": "3", "existing": "existing-ts"} {
				f.SetConfig("lifecycle:"+key, value)
			}
			mutating := func(name string) any { return cluster.Get(t, admissionV1, "MutatingWebhookConfiguration", name) }

			f.Node("up").OK()
			created := f.live("ts-first")
			require.Equal(t, "admissionregistration.k8s.io/"+version, created.GetManagedFields()[0].APIVersion)
			require.NotNil(t, mutating("ts-first"))
			require.Equal(t, map[string]any{
				"apiVersion": "admissionregistration.k8s.io/" + version, "failurePolicy": failurePolicy, "existingWebhook": "theirs.example.com",
			}, f.Outputs())

			require.NotContains(t, f.Node("up").OK("unchanged").Output, " updated")
			require.Equal(t, created, f.live("ts-first"))

			f.SetConfig("lifecycle:timeout", "4")
			f.Node("up").OK("2 updated")
			require.Equal(t, created.GetUID(), f.live("ts-first").GetUID())
			require.EqualValues(t, 4, f.field("ts-first", "webhooks[0].timeoutSeconds"))

			f.SetConfig("lifecycle:name", "ts-second")
			f.Node("up").OK("2 replaced")
			require.Equal(t, []string{"ts-second"}, f.names("ts-"))

			f.edit("operator", "ts-second", "a", "timeoutSeconds: 9")
			f.Refresh().OK("1 updated")
			require.EqualValues(t, 9, at(f.Resource("validating").Inputs, "webhooks[0].timeoutSeconds"))

			f.SetConfig("lifecycle:existing", "absent-ts")
			f.SetConfig("lifecycle:timeout", "9")
			f.Node("preview").Fails("'absent-ts' does not exist")

			f.Destroy().OK()
			require.Empty(t, f.names("ts-"))
			require.Nil(t, mutating("ts-second"))
			require.Equal(t, existing, f.live("existing-ts"))
		})
	}
}
