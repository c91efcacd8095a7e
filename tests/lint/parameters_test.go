package lint_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

// readingLimits returns a ConfigMap, and a bound policy on services that takes it.
func readingLimits(data, expression string) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: {name: limits, namespace: default}, data: {" + data + "}}" + separator +
		validating("limits", rule("CREATE", "", "services"), "paramKind: {apiVersion: v1, kind: ConfigMap}, validations: [{expression: \""+expression+"\"}]",
			only("shop")+", paramRef: {name: limits, namespace: default, parameterNotFoundAction: Deny}")
}

func TestAParameterThatBreaksItsPolicy(t *testing.T) {
	t.Parallel()
	having := func(data string) string {
		return program(t, readingLimits(data, "size(object.metadata.name) <= int(params.data.longest)"))
	}
	stack, with := stackOf(t, harness.NewCluster(t), having("longest: '10'"))
	assert.NotContains(t, with(having("longest: '9'")).Preview().OK().Output, "[cel-error]")
	with(having("longets: '10'")).Preview().OK(`the policy "limits": spec.validations[0].expression`, "no such key: longest", "[cel-error]")
	besideSecret := strings.Replace(having("longets: '10', code: CODE"), `"CODE"`, `{"fn::secret": "hunter2"}`, 1)
	with(besideSecret).Preview().OK(`it may quote a secret of ConfigMap "limits"`, "[cel-error]")
	stack.SetConfig("k8spolicy:checks", "error")
	with(having("longest: ten")).Up("--skip-preview").Fails("[cel-error]")
	stack.Destroy().OK("may stop watching ConfigMaps until it restarts")
}

func TestTheCheckerShowsNoSecretThatTheProviderRecorded(t *testing.T) {
	t.Parallel()
	cluster, log := harness.NewAuditedCluster(t, "apiVersion: audit.k8s.io/v1\nkind: Policy\nrules: [{level: RequestResponse, verbs: [patch]}]")
	const overridden = "object.metadata.?annotations.override.orValue('') == params.data.code && size(object.metadata.name) <= int(params.data.longest) && object.spec.clusterIP != ''"
	having := func(longest string) string {
		manifests := readingLimits("code: CODE, longest: '"+longest+"'", overridden) + separator + requiring(rule("CREATE", "", "services"), "QUOTED", "")
		return strings.NewReplacer(`"CODE"`, `{"fn::secret": "hunter2"}`, `"QUOTED"`, `{"fn::secret": "object.metadata.labels.word != 'hunter2'"}`).Replace(program(t, manifests))
	}
	stack, with := stackOf(t, cluster, having("10"))
	assert.NotContains(t, with(having("9")).Preview().OK().Output, "[weakening]", "a secret beside it does not keep a change from being proved")

	service := "{apiVersion: v1, kind: Service, metadata: {name: web, namespace: shop, labels: {word: a}}, spec: {ports: [{port: 80}]}}"
	applyAll(t, cluster, "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}")
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		assert.ErrorContains(c, cluster.Client.Create(t.Context(), harness.Object(t, service), client.DryRunAll), "binding 'limits' denied")
	}, waitTimeout, tick)
	for _, c := range []struct {
		args []string
		says string
	}{
		{[]string{"lint", "--cluster", "-o", "json"}, `"findings"`},
		{[]string{"eval", "--cluster", "--live-policies", "--explain", fileOf(t, service)}, "params.data.code = (secret)"},
		{[]string{"eval", "--audit-log", log, "--policies", fileOf(t, requiring(rule("CREATE", "", "configmaps"), "false", ""))}, "ConfigMap default/limits"},
		{[]string{"eval", "--audit-log", log, "--policies", fileOf(t, requiring(rule("CREATE", "", "configmaps"), "object.data[object.data.code] == ''", ""))}, "withheld"},
	} {
		output := stack.Run(harness.Binary(t, "k8spolicy"), c.args...).Output
		assert.Contains(t, output, c.says, c.args)
		assert.NotContains(t, output, "hunter2", c.args)
	}
}

func TestAKeyAddedToAParameterIsDriftIfItLiftsThePolicy(t *testing.T) {
	t.Parallel()
	cluster := harness.NewCluster(t)
	stack, _ := stackOf(t, cluster, program(t, readingLimits("shortest: '1'", "size(object.metadata.name) <= int(params.data.longest) || 'exempt' in params.data")))
	add := func(key string) {
		cluster.Kubectl(t, "", "patch", "configmap", "limits", "--patch", `{"data": {"`+key+`": "3"}}`)
	}
	add("remark")
	add("longest") // The policy fails without it, so it is only a warning.
	output := stack.Up("--refresh", "--expect-no-changes", "--skip-preview").OK(`data.longest was set by "kubectl-patch"`).Output
	assert.NotContains(t, output, "data.remark")
	add("exempt")
	stack.Up("--refresh", "--skip-preview").Fails(`data.exempt was set by "kubectl-patch"`)
	stack.SetConfig("k8spolicy:enablePatchForce", true)
	stack.Up("--refresh", "--skip-preview").OK()
	assert.Equal(t, object{"shortest": "1", "longest": "3", "remark": "3"}, cluster.Get(t, "v1", "ConfigMap", "default/limits").Object["data"])
}

func TestAServersMessageShowsNoPartOfASecret(t *testing.T) {
	t.Parallel()
	cluster := harness.NewCluster(t)
	quoting := `validations: [{expression: 'false', messageExpression: "object.data.dsn.split('?')[0].upperAscii() + ' needs TLS'"}]`
	applyAll(t, cluster, "{apiVersion: v1, kind: Namespace, metadata: {name: denied}}", "{apiVersion: v1, kind: Namespace, metadata: {name: warned}}",
		validating("denied", rule("CREATE", "", "configmaps"), quoting, only("denied")),
		strings.Replace(validating("warned", rule("CREATE", "", "configmaps"), quoting, only("warned")), "[Deny]", "[Warn]", 1))
	awaitPolicies(t, cluster, "ready")
	in := func(namespace string) string {
		return "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: " + namespace + "}, data: {dsn: {'fn::secret': 'db://app:hunter2@host?tls=off'}}}"
	}
	output := harness.NewYAMLStack(t, cluster, program(t, in("warned"), in("denied"))).Preview().Fails("'warned': [secret] needs TLS", "denied request: [secret] needs TLS").Output
	assert.NotContains(t, strings.ToLower(output), "hunter2")
}
