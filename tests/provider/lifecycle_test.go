package provider_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

func TestYAMLProjectUnderPlainPulumi(t *testing.T) {
	t.Parallel()
	cluster := harness.Shared(t)
	stack := harness.NewYAMLStack(t, cluster, `
name: plain
runtime: yaml
resources:
  budget:
    type: k8spolicy:policy/v1:PodDisruptionBudget
    properties:
      metadata: {name: from-yaml}
      spec: {minAvailable: 50%, selector: {matchLabels: {app: web}}}
outputs:
  namespace: ${budget.metadata.namespace}
`)
	stack.Pulumi("up", "--yes").OK("k8spolicy targets the context", strings.TrimSuffix(cluster.Config.Host, "/"))
	require.Equal(t, "50%", at(cluster.Get(t, "policy/v1", "PodDisruptionBudget", "default/from-yaml").Object, "spec.minAvailable"))
	require.Equal(t, map[string]any{"namespace": "default"}, stack.Outputs())
	stack.Destroy().OK()
	require.Nil(t, cluster.Get(t, "policy/v1", "PodDisruptionBudget", "default/from-yaml"))
}

func TestAutoNaming(t *testing.T) {
	f := setUp(t)
	f.declare(object("Auto_Named Hook!", configuration("", hook("a")))).Up().OK()
	names := f.names("auto-named-hook-")
	require.Len(t, names, 1)
	f.declare(object("Auto_Named Hook!", configuration("", hook("b")))).Up().OK()
	require.Equal(t, "b.example.com", f.field(names[0], "webhooks[0].name"))
	f.Up("--replace", "**Hook!").OK()
	require.Len(t, f.names("auto-named-hook-"), 1)
	require.Nil(t, f.live(names[0]))

	f.SetConfig("pulumi:autonaming", map[string]any{"pattern": "team-${name}"})
	f.declare(object("patterned", configuration("", hook("a")))).Up().OK()
	require.NotNil(t, f.live("team-patterned"))
	f.SetConfig("pulumi:autonaming", map[string]any{"mode": "disabled"})
	f.declare(object("unnamed", configuration("", hook("a")))).Preview().Fails("auto-naming is disabled")
}

func TestCreateRefusesAnExistingObject(t *testing.T) {
	f := setUp(t)
	f.apply("helm", configuration("taken", hook("a")))
	before := f.live("taken")
	for _, hooks := range []string{hook("a"), hook("a", "clientConfig: {url: 'https://127.0.0.1:9/other'}")} {
		f.declare(object("r", configuration("taken", hooks))).Up().Fails("already exists", `import: "taken"`, validating+"Patch")
	}
	f.Preview().Fails("already exists")
	f.Destroy().OK()
	require.Equal(t, before, f.live("taken"))
}

func TestRenamesAndReplacementsNeverLoseTheObject(t *testing.T) {
	f := setUp(t)
	manifest := configuration("kept", hook("a"))
	f.declare(object("first", manifest)).Up().OK()
	uid := f.live("kept").GetUID()
	f.declare(object("second", manifest)).Up().Fails("give it an alias")
	require.Equal(t, uid, f.live("kept").GetUID())

	twin := setUpOn(t, f.cluster)
	twin.declare(object("first", manifest)).Up().Fails("already exists")

	f.declare(object("first", configuration("kept", hook("b")))).Up("--replace", "**first").OK("taken over in place")
	require.Equal(t, uid, f.live("kept").GetUID())
	require.Len(t, f.field("kept", "webhooks"), 1)

	f.declare(object("first", manifest, pulumi.DeleteBeforeReplace(true))).Preview("--replace", "**first").OK()
	f.Up("--replace", "**first").OK()
	require.NotEqual(t, uid, f.live("kept").GetUID())
	f.Destroy().OK()
	require.Nil(t, f.live("kept"))
}

func TestASuccessorOfTheSameNameIsNotOurs(t *testing.T) {
	f := setUp(t)
	f.declare(object("a", configuration("successor-a", hook("a"))), object("b", configuration("successor-b", hook("a")))).Up().OK()
	for _, name := range []string{"successor-a", "successor-b"} {
		f.remove(name)
		f.apply("stranger", configuration(name, hook("theirs")))
	}
	f.declare(object("a", configuration("successor-a", hook("b"))), object("b", configuration("successor-b", hook("a")))).Up().Fails("someone has replaced")
	f.Refresh("--target", "**::a").OK("someone else's")
	f.Destroy().OK("successor-b is left in place")
	for _, name := range []string{"successor-a", "successor-b"} {
		require.Equal(t, "theirs.example.com", f.field(name, "webhooks[0].name"))
	}
}

func TestSecretsMaskOnlyTheirLeaf(t *testing.T) {
	f := setUp(t)
	const url = "https://127.0.0.1:9/hunter2hunter2"
	secret := func(url string) string { return hook("b", "clientConfig: {url: 'secret:"+url+"'}") }
	requireHidden := func(result *harness.Result) {
		t.Helper()
		state, err := json.Marshal(f.State())
		require.NoError(t, err)
		require.NotContains(t, result.Output+string(state), "hunter2")
	}
	f.declare(object("r", configuration("secret", hook("a"), hook("b", "clientConfig: {url: '"+url+"'}")))).Up().OK()
	requireHidden(f.declare(object("r", configuration("secret", secret(url), hook("a")))).Up().OK())
	require.Equal(t, url, f.field("secret", "webhooks[0].clientConfig.url"))

	f.apply("copier", "{apiVersion: "+admissionV1+", kind: "+validating+", metadata: {name: secret, annotations: {copy: 'see "+url+"'}}}")
	f.edit("rotator", "secret", "b", "clientConfig: {url: '"+url+"/rotated'}")
	requireHidden(f.Refresh("--diff").OK())
	outputs := f.Resource("r").Outputs
	require.Equal(t, sig.Secret, at(outputs, "webhooks[0].clientConfig.url").(map[string]any)[sig.Key])
	require.Equal(t, "None", at(outputs, "webhooks[0].sideEffects"))
	require.Equal(t, "https://127.0.0.1:9/a", at(outputs, "webhooks[1].clientConfig.url"))

	invalid := object("bad", configuration("secret-bad", hook("a", "namespaceSelector: {matchLabels: {a: 'secret:hunter2 is no label'}}")))
	requireHidden(f.declare(invalid).Up().Fails("namespaceSelector"))
	f.SetConfig("k8spolicy:checks", "off")
	requireHidden(f.Up().Fails("namespaceSelector", "[secret]"))
	f.declare(object("named", configuration("'secret:hunter2'", hook("a")))).Preview().Fails("becomes the resource's ID")
}

func TestPreviewWithUnknownsWritesNothing(t *testing.T) {
	f := setUp(t)
	f.declare(object("r", configuration("unknowns", hook("a", "sideEffects: 'unknown:None'", "clientConfig: {url: 'unknown:https://127.0.0.1:9/'}"))))
	require.Equal(t, apitype.OpCreate, f.Preview().OK().Step("r").Op)
	require.Nil(t, f.live("unknowns"))
	f.Up().OK()
	require.Equal(t, []string{"update webhooks[0].clientConfig.url", "update webhooks[0].sideEffects"}, changes(f.Preview().OK().Step("r")))
}

func TestChecksRunWithoutACluster(t *testing.T) {
	t.Parallel()
	f := setUpOn(t, nil)
	blocked := object("r", budget("v1", "offline", "maxUnavailable: 0, selector: {}"))
	f.declare(blocked).Preview().OK("the server was not asked", "pdb-blocks-drain")
	f.Up().Fails("cannot reach the cluster")
	f.SetConfig("k8spolicy:checks", "error")
	f.Preview().Fails("pdb-blocks-drain")
	f.SetConfig("k8spolicy:checks", nil)
	f.declare(object("r", configuration("offline", hook("a", "matchConditions: [{name: c, expression: '1 +'}]")))).Preview().Fails("cel-invalid")
	f.SetConfig("k8spolicy:checks", "off")
	f.Preview().OK()
	f.SetConfig("k8spolicy:checks", "loud")
	f.Preview().Fails("must be one of warn, error, off")
}

func TestWaitForAndTimeouts(t *testing.T) {
	f := setUp(t)
	waiting := func(seconds string) declaration {
		return object("r", budget("v1", "waits, annotations: {pulumi.com/timeoutSeconds: '"+seconds+"', pulumi.com/waitFor: 'jsonpath={.status.expectedPods}=3'}", "minAvailable: 1"))
	}
	f.declare(waiting("5")).Up().Fails("waiting for jsonpath={.status.expectedPods}=3", "timed out")
	live := f.cluster.Get(t, "policy/v1", "PodDisruptionBudget", "default/waits")
	require.NoError(t, f.cluster.Client.Status().Patch(context.Background(), live, client.RawPatch(types.MergePatchType, []byte(`{"status":{"expectedPods":3}}`))))
	f.declare(waiting("60")).Up().OK()

	f.declare(object("r", budget("v1", "waits, annotations: {pulumi.com/timeoutSeconds: '5', pulumi.com/skipAwait: 'true', "+
		"pulumi.com/waitFor: condition=Never, pulumi.com/deletionPropagationPolicy: Foreground}", "minAvailable: 1"))).Up().OK()
	f.Destroy().Fails("foregroundDeletion") // there is no garbage collector
	f.cluster.Kubectl(t, "", "patch", "pdb", "waits", "--type=merge", `--patch={"metadata":{"finalizers":null}}`)
	f.Destroy().OK()
}
