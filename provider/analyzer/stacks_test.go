package analyzer_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	ours     = "k8spolicy:admissionregistration.k8s.io/v1:"
	official = "kubernetes:admissionregistration.k8s.io/v1:"
)

func lockouts(name string) []string {
	return []string{"lockout-self " + name, "lockout-system " + name}
}

func webhook(failurePolicy string) resource {
	return resource{name: "hook", token: official + "ValidatingWebhookConfiguration", inputs: `metadata: {name: hook}, webhooks: [{
		name: a.example.com, sideEffects: None, admissionReviewVersions: [v1], failurePolicy: ` + failurePolicy + `,
		clientConfig: {caBundle: UNKNOWN, service: {namespace: hooks, name: guard}},
		rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}]}]`}
}

func policyOn(group, plural, fields string) resource {
	return resource{name: "policy", token: ours + "ValidatingAdmissionPolicy", inputs: fmt.Sprintf(`metadata: {name: p}, spec: {
		matchConstraints: {resourceRules: [{operations: [CREATE], apiGroups: [%q], apiVersions: [v1], resources: [%s]}]}, %s}`, group, plural, fields)}
}

func binding(action, fields string) resource {
	return resource{
		name: "binding", token: official + "ValidatingAdmissionPolicyBinding",
		inputs: fmt.Sprintf("metadata: {name: b}, spec: {policyName: p, validationActions: [%s], %s}", action, fields),
	}
}

func deployment(replicas, image string) resource {
	return resource{name: "web", token: "kubernetes:apps/v1:Deployment", inputs: fmt.Sprintf(`apiVersion: apps/v1, kind: Deployment,
		metadata: {name: web, namespace: shop}, spec: {replicas: %s, selector: {matchLabels: {app: web}},
		template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: %s}]}}}`, replicas, image)}
}

var (
	fewReplicas = policyOn("apps", "deployments", "validations: [{expression: object.spec.replicas <= 3, message: too many replicas}]")
	deny        = binding("Deny", "")
)

func TestWorkloadsAreJudgedByTheStacksPolicies(t *testing.T) {
	got := analyze(t, deployment("5", "UNKNOWN"), fewReplicas, deny)
	require.Equal(t, []string{"admission-denied web"}, got.short())
	assert.Equal(t, "Deployment shop/web: The server would deny it: ValidatingAdmissionPolicy 'p' with binding 'b' denied request: too many replicas",
		got[0].GetMessage())
	assert.Empty(t, analyze(t, deployment("3", "UNKNOWN"), fewReplicas, deny))
	assert.Equal(t, []string{"admission-warned web"}, analyze(t, deployment("5", "a"), fewReplicas, binding("Warn", "")).short())
	assert.Equal(t, []string{"admission-unknown web"}, analyze(t, deployment("UNKNOWN", "a"), fewReplicas, deny).short())
	assert.Equal(t, []string{"policy-unbound policy"}, analyze(t, deployment("5", "a"), fewReplicas).short())
}

func TestPodsOfAWorkloadAreJudged(t *testing.T) {
	pinned := policyOn("", "pods", `validations: [{expression: has(object.metadata.ownerReferences)},
		{expression: "object.spec.containers.all(c, !c.image.endsWith(':latest'))"}]`)
	got := analyze(t, deployment("1", "'web:latest'"), pinned, deny)
	require.Equal(t, []string{"admission-denied web"}, got.short())
	assert.Contains(t, got[0].GetMessage(), "would deny its pods")
	assert.Empty(t, analyze(t, deployment("1", "'web:1'"), pinned, deny))
	assert.Equal(t, []string{"admission-unknown web"}, analyze(t, deployment("1", "UNKNOWN"), pinned, deny).short())
}

func TestNamespacesAndParametersMayBeRead(t *testing.T) {
	limit := policyOn("apps", "deployments",
		"paramKind: {apiVersion: v1, kind: ConfigMap}, validations: [{expression: object.spec.replicas <= int(params.data.max)}]")
	bound := binding("Deny", "paramRef: {name: limits, namespace: shop, parameterNotFoundAction: Deny}, "+
		"matchResources: {namespaceSelector: {matchLabels: {env: prod}}}")
	limits := resource{name: "limits", token: "kubernetes:core/v1:ConfigMap", outputs: "metadata: {name: limits, namespace: shop}, data: {max: '3'}"}
	shop := resource{name: "shop", token: "kubernetes:core/v1:Namespace", outputs: "metadata: {name: shop, labels: {env: prod}}"}
	web := deployment("5", "a")

	assert.Equal(t, []string{"admission-denied web"}, analyze(t, web, limit, bound, limits, shop).short())
	assert.Equal(t, []string{"admission-unknown web"}, analyze(t, web, limit, bound, limits).short())
	assert.Equal(t, []string{"binding-dangling binding", "admission-unknown web"}, analyze(t, web, limit, bound, shop).short())
	web.inputs, web.outputs = "", web.inputs
	assert.Empty(t, analyze(t, web, limit, bound, limits, shop))
}

func TestABrokenPolicyHidesNoOther(t *testing.T) {
	broken := policyOn("apps", "deployments", "validations: [{expression: '1 +'}]")
	broken.name, broken.inputs = "broken", "metadata: {name: q, annotations: {k8spolicy.io/accept: policy-unbound}}"+broken.inputs[len("metadata: {name: p}"):]
	bound := resource{name: "other", token: deny.token, inputs: "spec: {policyName: q, validationActions: [Deny]}"}
	assert.Equal(t, []string{"cel-invalid broken", "admission-denied web"}, analyze(t, deployment("5", "a"), broken, bound, fewReplicas, deny).short())
}

func TestPatches(t *testing.T) {
	patch := resource{
		name: "patch", token: ours + "ValidatingWebhookConfigurationPatch",
		inputs: "metadata: {name: hook}, webhooks: [{name: a.example.com, failurePolicy: Fail}]",
	}
	assert.Empty(t, analyze(t, webhook("Ignore")))
	assert.Empty(t, analyze(t, patch))
	assert.Equal(t, lockouts("hook"), analyze(t, patch, webhook("Ignore")).short())

	patch.outputs = "metadata: {name: hook, uid: u}" + webhook("Fail").inputs[len("metadata: {name: hook}"):]
	assert.Equal(t, lockouts("patch"), analyze(t, patch).short())

	scale := resource{name: "scale", token: "kubernetes:apps/v1:DeploymentPatch", inputs: "metadata: {name: web, namespace: shop}, spec: {replicas: 9}"}
	assert.Equal(t, []string{"admission-denied web"}, analyze(t, deployment("1", "a"), scale, fewReplicas, deny).short())
}

func TestLists(t *testing.T) {
	budget := func(name string) string {
		return "{metadata: {name: " + name + ", namespace: shop}, spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}}"
	}
	list := resource{name: "budgets", token: "k8spolicy:policy/v1:PodDisruptionBudgetList", inputs: "items: [" + budget("a") + "," + budget("b") + "]"}
	assert.Equal(t, []string{"pdb-overlap budgets", "pdb-overlap budgets"}, analyze(t, list, deployment("2", "a")).short())

	bindings := resource{name: "bindings", token: ours + "ValidatingAdmissionPolicyBindingList", inputs: "items: UNKNOWN"}
	assert.Equal(t, []string{"admission-unknown bindings"}, analyze(t, fewReplicas, bindings).short())
}

func TestGeneratedPackages(t *testing.T) {
	web := deployment("5", "a")
	web.token = "workloads:apps/v1:Deployment"
	assert.Equal(t, []string{"admission-denied web"}, analyze(t, web, fewReplicas, deny).short())
	web.token = "cloud:run/v1:Deployment"
	release := resource{name: "chart", token: "kubernetes:helm.sh/v3:Release", inputs: "chart: web"}
	assert.Empty(t, analyze(t, web, release, fewReplicas, deny))

	definition := resource{name: "crd", token: "kubernetes:apiextensions.k8s.io/v1:CustomResourceDefinition", inputs: `metadata: {name: widgets.example.com},
		spec: {group: example.com, scope: Cluster, names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true, storage: true,
		schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, x_kubernetes_preserve_unknown_fields: true,
		required: [max-size], properties: {max-size: {type: integer}}}}}}}]}`}
	small := policyOn("example.com", "widgets", `validations: [{expression: "object.spec['max-size'] + object.spec.extra < 5"}]`)
	widget := func(extra string) resource {
		return resource{name: "widget", token: "widgets:example.com/v1:Widget", inputs: `apiVersion: example.com/v1, kind: Widget,
			metadata: {name: w}, spec: {maxSize: 2, additionalFields: {extra: ` + extra + "}}"}
	}
	assert.Empty(t, analyze(t, widget("2"), definition, small, deny))
	assert.Equal(t, []string{"admission-denied widget"}, analyze(t, widget("3"), definition, small, deny).short())
}

func TestClustersAreKeptApart(t *testing.T) {
	in := func(config string, r resource) resource {
		r.provider = config
		return r
	}
	web, denied := deployment("5", "a"), []string{"admission-denied web"}
	assert.Equal(t, denied, analyze(t, web, in("kubeconfig: UNKNOWN", fewReplicas), deny).short())
	assert.Equal(t, denied, analyze(t, in("context: a", web), in("context: a", fewReplicas), in("context: a", deny), in("context: b", webhook("Ignore"))).short())
	assert.Empty(t, analyze(t, in("context: b", web), in("context: a", fewReplicas), in("context: a", deny)))
}

func TestSecretsAreJudgedAndNeverShown(t *testing.T) {
	const secret = "{SECRET, value: hunter2-registry/web}"
	telling := policyOn("apps", "deployments", `validations: [{expression: "object.spec.template.spec.containers[0].image == 'a'",
		messageExpression: "object.spec.template.spec.containers[0].image.substring(0, 7)"}]`)
	garbled := policyOn("apps", "deployments", "validations: [{expression: {SECRET, value: hunter2 == 1}}]")
	for want, got := range map[string]diagnostics{
		"withheld, because they could show": analyze(t, deployment("1", secret), telling, deny),
		"too many replicas":                 analyze(t, deployment("5", secret), fewReplicas, deny),
		"withheld, because the value":       analyze(t, garbled, deny),
		"webhooks[0].failurePolicy":         analyze(t, webhook("{SECRET, value: hunter2}")),
	} {
		require.Len(t, got, 1, want)
		assert.Contains(t, got[0].GetMessage(), want)
		assert.NotContains(t, got[0].GetMessage(), "hunter2")
	}
}
