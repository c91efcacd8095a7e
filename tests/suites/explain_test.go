package suites_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

func unbound(resource, fields string) string {
	return fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: p}, spec: {
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [%s], operations: [CREATE]}]}, %s}}
---
`, resource, fields)
}

func bound(fields string) string {
	return "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: b}, spec: {policyName: p, validationActions: [Deny], " + fields + "}}\n---\n"
}

// explained returns the output of eval --explain, without the indent that all details have.
func explained(t *testing.T, policies, object, args string) string {
	t.Helper()
	dir := t.TempDir()
	harness.Write(t, dir, "policies.yaml", policies)
	harness.Write(t, dir, "object.yaml", object)
	out := run(t, dir, "eval --explain --policies policies.yaml object.yaml "+args)
	plain := run(t, dir, "eval --policies policies.yaml object.yaml "+args)
	for line := range strings.Lines(plain.stdout) {
		assert.Contains(t, out.stdout, line, "explaining changes nothing")
	}
	return strings.ReplaceAll(out.stdout, "\n         ", "\n") + out.stderr
}

var web = pod("namespace: shop, labels: {tier: gold}", "theirs/side:latest", "hostNetwork: true")

func TestExplainNamesWhatLetARequestBy(t *testing.T) {
	const denies = "validations: [{expression: 'false'}]"
	policy := unbound("pods", denies)
	edited := func(old, replacement string) string { return strings.Replace(policy, old, replacement, 1) + bound("") }
	const podRule = `{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]`
	for policies, want := range map[string]string{
		edited(`[""]`, "[apps]"):                           `the policy's spec.matchConstraints.resourceRules[0].apiGroups: it has ["apps"], and the request has ""`,
		edited("[pods]", "[pod]"):                          `resourceRules[0].resources: it has ["pod"], and the request has "pods"`,
		edited("[v1]", "[v2]"):                             `resourceRules[0].apiVersions: it has ["v2"]`,
		edited("[CREATE]", "[CREATE], scope: Cluster"):     `resourceRules[0].scope: it has "Cluster", and the request has "Namespaced"`,
		edited("[CREATE]", "[CREATE], resourceNames: [a]"): `resourceRules[0].resourceNames: it has ["a"], and the request has "web"`,
		edited("[pods], operations: [CREATE]}", `[nodes], operations: [CREATE]}, `+strings.Replace(podRule, "CREATE", "UPDATE", 1)+"}"): `resourceRules[1].operations: it has ["UPDATE"], and the request has "CREATE"`,

		policy + bound("matchResources: {excludeResourceRules: ["+podRule+"}]}"):          "the binding's spec.matchResources.excludeResourceRules[0]: it excludes the request",
		policy + bound("matchResources: {namespaceSelector: {matchLabels: {env: prod}}}"): "the binding's spec.matchResources.namespaceSelector: it selects env=prod, and the namespace has the labels kubernetes.io/metadata.name=shop",
		policy + bound("matchResources: {objectSelector: {matchLabels: {tier: tin}}}"):    "objectSelector: it selects tier=tin, and the object has the labels tier=gold",

		unbound("pods", "matchConditions: [{name: a, expression: 'true'}, {name: b, expression: object.metadata.name == 'api'}], "+denies) + bound(""):           "the policy's spec.matchConditions[1]: the condition \"b\" is false",
		unbound("pods", "paramKind: {apiVersion: v1, kind: ConfigMap}, "+denies) + bound("paramRef: {name: a, namespace: shop, parameterNotFoundAction: Allow}"): "the binding's spec.paramRef: it finds no ConfigMap, and parameterNotFoundAction is Allow",
	} {
		got := explained(t, policies, web, "")
		assert.Contains(t, got, "policy 'p' with binding 'b' does not match it\n")
		assert.Contains(t, got, want)
	}
	assert.Contains(t, explained(t, policy+bound(""), bound(""), ""), "validatingadmissionpolicybindings.admissionregistration.k8s.io are exempt")
	assert.Contains(t, explained(t, policy, web, ""), "policy 'p' does not match it\n  it has no binding\n")

	all := harness.Read(t, "testdata/policies.yaml")
	assert.Contains(t, explained(t, all, web, "--operation delete"), "policy 'team' with binding 'team' does not match it\n  a mutating policy sees no DELETE\n")
	assert.Contains(t, explained(t, all, pod("namespace: shop", "ours/side:1", ""), ""), `webhook 'exec.example.com' of 'guard' does not match it
  the configuration's webhooks[0].rules[0].resources: it has ["pods/exec"], and the request has "pods"`)
	assert.Contains(t, explained(t, policy+bound(""), "{apiVersion: v1, kind: Pod, metadata: {name: a}}", "--validate"), "the request is denied before this policy runs")
	assert.Contains(t, explained(t, unbound("pods", "paramKind: {apiVersion: v1, kind: ConfigMap}, "+denies)+bound("paramRef: {name: a, parameterNotFoundAction: Deny}"), web, ""),
		"policy 'p' with binding 'b' fails on it\n  the binding's spec.paramRef: no params found")
	assert.Contains(t, explained(t, unbound("pods", "paramKind: {apiVersion: example.com/v1, kind: Limit}, "+denies)+bound("paramRef: {name: a, parameterNotFoundAction: Deny}"), web, ""),
		"policy 'p' with binding 'b' may match it\n  its parameters are not known")
}

func TestExplainFindsTheClause(t *testing.T) {
	for expression, want := range map[string]string{
		"object.metadata.name == 'web' && !object.spec.hostNetwork && false": `
    true: object.spec.hostNetwork
      object.spec.hostNetwork = true
1 object`,
		"has(object.spec.hostPID) || object.metadata.?labels[?'tier'].orValue('') == 'tin'": `
    false: has(object.spec.hostPID)
      object.spec.hostPID = (not set)
    false: object.metadata.?labels[?"tier"].orValue("") == "tin"
      object.metadata.?labels[?"tier"] = "gold"
1 object`,
		"!object.spec.containers.exists(c, ['latest', 'dev'].exists(tag, c.image.endsWith(tag)))": `
    true: c.image.endsWith(tag)
      c is object.spec.containers[1], named "side"
      tag is "latest"
      c.image = "theirs/side:latest"
      tag = "latest"
1 object`,
		"object.spec.hostNetwork ? variables.trusted : true": `
    false: object.metadata.namespace == "kube-system"
      object.metadata.namespace = "shop"
1 object`,
		"object.metadata.labels.all(key, value, value != 'gold')": `
    false: value != "gold"
      value is "gold"
      value = "gold"
1 object`,
		"object.spec.containers.map(c, c.name).exists(name, name == object.metadata.name)": `
    false: object.spec.containers.map(c, c.name).exists(name, name == object.metadata.name)
      object.spec.containers = [{image: "ours/app:1", `,
		"object.spec.containers.all(c, c.name == 'app' || c.securityContext.privileged)": `
    error: c.securityContext.privileged
      c is object.spec.containers[1], named "side"
      c.securityContext.privileged = (not set)
1 object`,
		"object.metadata.uid == 'a'": "spec.validations[0]: unknown: object.metadata.uid ",
	} {
		fields := fmt.Sprintf(`variables: [{name: trusted, expression: "object.metadata.namespace == 'kube-system'"}], validations: [{expression: %q}]`, expression)
		assert.Contains(t, explained(t, unbound("pods", fields)+bound(""), web, ""), want)
	}
}

func TestExplainNamesEachParameterAndEachPatch(t *testing.T) {
	policies := unbound("pods", "paramKind: {apiVersion: v1, kind: ConfigMap}, validations: [{expression: object.spec.containers.size() <= int(params.data.max)}]") +
		bound("paramRef: {selector: {}, namespace: shop, parameterNotFoundAction: Deny}")
	for _, most := range []string{"1", "5"} {
		policies += fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: max-%s, namespace: shop}, data: {max: %[1]q}}\n---\n", most)
	}
	got := explained(t, policies, web, "")
	assert.Contains(t, got, "and the parameter ConfigMap shop/max-1 matches it\n  spec.validations[0]: false\n")
	assert.Contains(t, got, "and the parameter ConfigMap shop/max-5 matches it\n  spec.validations[0]: true\n")

	all := harness.Read(t, "testdata/policies.yaml")
	got = explained(t, all, web, "")
	assert.Contains(t, got, "policy 'team' with binding 'team' matches it\n  spec.mutations[0]: applied\n    add /metadata/labels/team\n")
	assert.Equal(t, 1, strings.Count(got, "policy 'team'"))
	const job = "{apiVersion: batch/v1, kind: Job, metadata: {name: j, namespace: shop}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}"
	assert.Contains(t, explained(t, all, job, "--pods"), "and the parameter ConfigMap shop/registry matches its pods\n")
}

func TestExplainShowsNoValueOfASecret(t *testing.T) {
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: key, namespace: shop}, stringData: {a: hunter2}}\n---\n"
	checks := func(root string) string {
		return strings.ReplaceAll(`variables: [{name: data, expression: ROOT.data}],
  validations: [{expression: "variables.data.all(k, variables.data[k] == '')"}, {expression: "[ROOT.data.a].all(v, v == '')"}]`, "ROOT", root)
	}
	for _, got := range []string{
		explained(t, unbound("secrets", checks("object"))+bound(""), secret, ""),
		explained(t, unbound("pods", "paramKind: {apiVersion: v1, kind: Secret}, "+checks("params"))+bound("paramRef: {name: key, namespace: shop, parameterNotFoundAction: Deny}")+secret, web, ""),
	} {
		assert.Contains(t, got, "variables.data = (secret)")
		assert.NotContains(t, got, "hunter2")
		assert.NotContains(t, got, "aHVudGVyMg")
	}
	got := explained(t, unbound("secrets", `validations: [{expression: "object.metadata.name == 'a' || object.data.a == '' || int(object.data.a) == 1"}]`)+bound(""), secret, "")
	assert.NotContains(t, got, "aHVudGVyMg")
	assert.Contains(t, explained(t, unbound("secrets", `validations: [{expression: "object.metadata.name == 'a'"}]`)+bound(""), secret, ""), `object.metadata.name = "key"`)

	copies := strings.NewReplacer("Validating", "Mutating", "validationActions: [Deny], ", "").Replace(unbound("pods", `reinvocationPolicy: Never, paramKind: {apiVersion: v1, kind: Secret},
  mutations: [{patchType: JSONPatch, jsonPatch: {expression: "[JSONPatch{op: 'add', path: '/spec/schedulerName', value: params.data.a.lowerAscii().replace('=', '')}]"}}]`) +
		bound("paramRef: {name: key, parameterNotFoundAction: Deny}"))
	got = explained(t, copies+secret+unbound("pods", `validations: [{expression: "object.spec.schedulerName == ''"}]`)+bound(""), web, "")
	assert.Contains(t, got, "object.spec.schedulerName = (secret)")
}
