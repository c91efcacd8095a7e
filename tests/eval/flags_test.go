package eval

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

// policyText is a policy on one resource, such as "apps deployments/scale" or "pods", with a binding of its name.
func policyText(name, action, operation, resource, fields string) string {
	group, plural, grouped := strings.Cut(resource, " ")
	if !grouped {
		group, plural = "", resource
	}
	return fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: %[1]s}, spec: {
  matchConstraints: {resourceRules: [{apiGroups: [%[4]q], apiVersions: ['*'], resources: [%[5]s], operations: [%[3]q]}]}, %[6]s}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: %[1]s}, spec: {policyName: %[1]s, validationActions: [%[2]s]}}
---
`, name, action, operation, group, plural, fields)
}

// requiring is a policy that denies unless an expression holds.
func requiring(operation, resource, expression string) string {
	return policyText("rule", "Deny", operation, resource, fmt.Sprintf("validations: [{expression: %q, message: refused}]", expression))
}

func podText(fields string) string {
	return "{apiVersion: v1, kind: Pod, metadata: {name: web, namespace: shop}, spec: {containers: [{name: app, image: app}], " + fields + "}}\n---\n"
}

func saved(t *testing.T, text string) string {
	return harness.Write(t, t.TempDir(), "saved.yaml", text)
}

// judged runs eval on objects, and returns the verdict of the first.
func judged(t *testing.T, policies, objects string, args ...string) (string, output) {
	t.Helper()
	out := eval(t, objects, append(args, "--policies", saved(t, policies), "-o", "json", "-")...)
	if out.status == 2 {
		return "error", out
	}
	return results(t, out)[0].Verdict, out
}

func TestTheSubresourceFlag(t *testing.T) {
	const (
		scale    = "{apiVersion: autoscaling/v1, kind: Scale, metadata: {name: web, namespace: shop}, spec: {replicas: 9}}"
		eviction = "{apiVersion: policy/v1, kind: Eviction, metadata: {name: web, namespace: shop}}"
		shell    = "{apiVersion: v1, kind: PodExecOptions, command: [sh]}"
	)
	pod, web := saved(t, podText("")), saved(t, deployment("web", "shop", 2))
	debugged := podText("ephemeralContainers: [{name: debug, image: debug}]")
	smallSteps := requiring("UPDATE", "apps deployments/scale", "object.spec.replicas <= oldObject.spec.replicas * 2")
	noShell := requiring("CONNECT", "pods/exec", "request.name != 'web' || object.command[0] != 'sh'")
	noEviction := requiring("CREATE", "pods/eviction", "false")
	noDebugging := requiring("UPDATE", "pods/ephemeralcontainers", "!has(object.spec.ephemeralContainers)")
	for name, c := range map[string]struct {
		policies, body, args, want, says string
	}{
		"scale":                {smallSteps, scale, "--subresource scale --old " + web, "deny", `"operation": "update"`},
		"scale a little":       {smallSteps, strings.Replace(scale, "9", "4", 1), "--subresource scale --old " + web, "allow", `"subresource": "scale"`},
		"same name twice":      {smallSteps, scale, "--subresource scale --old " + pod + " --old " + web, "deny", "refused"},
		"exec":                 {noShell, shell, "--subresource exec --old " + pod, "deny", `"name": "web"`},
		"exec, spelt out":      {noShell, shell, "--subresource exec --operation connect --old " + pod, "deny", `"operation": "connect"`},
		"eviction":             {noEviction, eviction, "--subresource eviction --old " + pod, "deny", `"operation": "create"`},
		"eviction, no parent":  {noEviction, eviction, "--subresource eviction", "deny", "refused"},
		"debugging":            {noDebugging, debugged, "--subresource ephemeralcontainers --old " + pod, "deny", "refused"},
		"status, no parent":    {requiring("UPDATE", "pods/status", "false"), podText(""), "--subresource status", "deny", "refused"},
		"a body alone":         {noEviction, eviction, "", "error", "add --subresource eviction"},
		"a plain update":       {noDebugging, debugged, "--old " + pod, "error", "add --subresource ephemeralcontainers"},
		"another's name":       {smallSteps, strings.Replace(scale, "web", "api", 1), "--subresource scale --old " + web, "error", "--old has no object of this name"},
		"no such subresource":  {smallSteps, scale, "--subresource scale --old " + pod, "error", "scale"},
		"scale with no parent": {smallSteps, scale, "--subresource scale", "error", "<stdin>:1"},
		"two parents": {smallSteps, scale, "--subresource scale --old " + web + " --old " +
			saved(t, strings.Replace(deployment("web", "shop", 2), "Deployment", "ReplicaSet", 1)), "error", "give just one with --old"},
	} {
		verdict, out := judged(t, c.policies, c.body, strings.Fields(c.args)...)
		assert.Equal(t, c.want, verdict, "%s: %v", name, out)
		assert.Contains(t, out.stdout+out.stderr, c.says, name)
	}
	out := eval(t, shell, "--policies", saved(t, noShell), "--subresource", "exec", "--old", pod, "-")
	assert.Contains(t, out.stdout, "deny     PodExecOptions shop/web (connect exec, <stdin>:1)\n")
}

const deployerRole = `{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: editors, namespace: shop},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}, subjects: [{kind: Group, name: editors}]}
---
`

var mayReadSecrets = requiring("CREATE", "pods", "authorizer.group('').resource('secrets').namespace(request.namespace).check('get').allowed()")

func TestTheUserFlags(t *testing.T) {
	onCall := requiring("CREATE", "pods", "request.userInfo.?extra[?'rota'].orValue([]) == ['day', 'night=late']")
	for _, c := range []struct{ policies, objects, args, want string }{
		{onCall, "", "--user kim", "unknown"},
		{onCall, "", "--user kim --user-extra=", "deny"},
		{onCall, "", "--user kim --user-extra rota=day", "deny"},
		{onCall, "", "--user kim --user-extra rota=day --user-extra rota=night=late", "allow"},
		{onCall, "", "--user kim --user-extra rota", "error"},
		{onCall, "", "--user-extra rota=day", "error"},
		{mayReadSecrets, "", "--user kim --group editors", "unknown"},
		{mayReadSecrets, deployerRole, "--user kim --group editors", "unknown"},
		{mayReadSecrets + deployerRole, "", "--user kim --group editors", "allow"},
		{mayReadSecrets + deployerRole, "", "--user kim", "deny"},
		{mayReadSecrets + deployerRole, "", "", "unknown"},
	} {
		verdict, out := judged(t, c.policies, podText("")+c.objects, strings.Fields(c.args)...)
		assert.Equal(t, c.want, verdict, "%s: %v", c.args, out)
	}
}

func TestThePodsFlag(t *testing.T) {
	pinned := requiring("CREATE", "pods", "object.spec.containers.all(c, c.image.contains(':'))")
	verdict, _ := judged(t, pinned, deployment("web", "shop", 1))
	assert.Equal(t, "allow", verdict)
	verdict, out := judged(t, pinned, deployment("web", "shop", 1), "--pods")
	assert.Equal(t, "deny", verdict)
	assert.Equal(t, []string{"its pods: ValidatingAdmissionPolicy 'rule' with binding 'rule' denied request: refused"}, results(t, out)[0].Reasons)
	assert.Contains(t, out.stdout, `"created": "Pod"`)
}

func TestTheValidateFlag(t *testing.T) {
	anything := requiring("CREATE", "pods", "true")
	verdict, out := judged(t, anything, deployment("web", "shop", -1))
	assert.Equal(t, "allow", verdict)
	assert.Contains(t, out.stderr, `warning: <stdin>:5: Deployment "web" is invalid, so --validate would deny it: spec.replicas: Invalid value`)
	verdict, out = judged(t, anything, deployment("web", "shop", -1), "--validate")
	assert.Equal(t, "deny", verdict)
	assert.Contains(t, out.stdout, "spec.replicas: Invalid value")
	assert.Empty(t, out.stderr)
}

func TestTheVersionFlag(t *testing.T) {
	sorted := requiring("CREATE", "pods", "[2, 1].sort() == [1, 2]")
	for version, want := range map[string]string{"": "allow", "1.37": "allow", "1.31": "error", "v1.34.3": "error", "1.99": "allow", "new": "error"} {
		verdict, out := judged(t, sorted, podText(""), "--kubernetes-version", version)
		assert.Equal(t, want, verdict, "%s: %v", version, out)
		assert.Equal(t, version == "1.99", strings.Contains(out.stderr, "so 1.37, the nearest"), out.stderr)
	}
}

func TestDecisions(t *testing.T) {
	const broken = "validations: [{expression: object.spec.nodeName == 'a'}]"
	all := policyText("a-audit", "Audit", "CREATE", "pods", "validations: [{expression: 'false'}]") +
		policyText("b-broken", "Deny", "CREATE", "pods", broken) +
		policyText("c-ignored", "Deny", "CREATE", "pods", "failurePolicy: Ignore, "+broken) +
		policyText("d-unknown", "Deny", "CREATE", "pods", `validations: [{expression: "request.userInfo.username == 'a'"}]`) +
		policyText("e-warn", "Warn", "CREATE", "pods", "validations: [{expression: 'false'}]")
	_, out := judged(t, all, "\n"+podText(""))
	result := results(t, out)[0]
	assert.Equal(t, "<stdin> 2 create", fmt.Sprint(result.File, " ", result.Line, " ", result.Operation))
	var decisions []string
	for i, d := range result.Decisions {
		decisions = append(decisions, fmt.Sprint(d.Policy, " ", d.Action, " ", d.Error))
		assert.Equal(t, d.Policy, d.Binding)
		assert.Equal(t, result.Reasons[i], d.Message)
	}
	assert.Equal(t, []string{"a-audit audit false", "b-broken deny true", "c-ignored allow true", "d-unknown unknown false", "e-warn warn false"}, decisions)

	out = eval(t, podText(""), "--policies", saved(t, all), "--expect", saved(t, "Pod web deny"), "-")
	assert.Equal(t, 0, out.status)
	assert.Contains(t, out.stderr, "the verdict is as expected, but an expression failed")
}

func TestAFolderAsUsersKeepIt(t *testing.T) {
	dir := t.TempDir()
	harness.Write(t, dir, "base/kustomization.yaml", "resources: [web.yaml]")
	harness.Write(t, dir, "base/web.yaml", deployment("web", "lab", 5))
	harness.Write(t, dir, "chart/templates/web.yaml", "name: {{ .Values.name }}")
	for _, env := range []string{"dev", "prod"} {
		harness.Write(t, dir, env+"/namespace.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: lab, labels: {env: "+env+"}}}")
	}
	assert.Equal(t, 2, eval(t, "", "--policies", policies, dir).status)
	out := eval(t, "", "--policies", policies, "--exclude", "templates", dir)
	assert.Equal(t, 1, out.status, "the last Namespace counts")
	assert.Equal(t, fmt.Sprintf(`warning: %[1]s/base/kustomization.yaml:1: skipped a document with no apiVersion and no kind
warning: %[1]s/prod/namespace.yaml:1: Namespace "lab" replaces the one at %[1]s/dev/namespace.yaml:1
`, dir), out.stderr)
}

func TestNamesAreEscaped(t *testing.T) {
	out := eval(t, `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: "a\e[2K\rb"}}`, "--policies", policies, "-")
	assert.Contains(t, out.stdout, "allow    ClusterRole a [2K b (<stdin>:1)\n")
}

func TestManyBadObjectsGiveFewErrors(t *testing.T) {
	out := eval(t, strings.Repeat(deployment("web", "shop", "many"), 1000), "--policies", policies, "-")
	lines := strings.Split(strings.TrimSpace(out.stderr), "\n")
	require.Len(t, lines, 101)
	assert.Equal(t, "and 900 more", lines[100])
}
