package eval

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

const (
	policies = "testdata/policies.yaml"
	denied   = "ValidatingAdmissionPolicy 'replicas' with binding 'in-prod' denied request: "
)

func deployment(name, namespace string, replicas any) string {
	return fmt.Sprintf(`apiVersion: apps/v1
kind: Deployment
metadata: {name: %s, namespace: %q}
spec:
  replicas: %v
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: app}]}}
---
`, name, namespace, replicas)
}

var deployments = deployment("big", "shop", 5) + deployment("small", "shop", 1) + deployment("big", "lab", 5)

type result struct {
	Kind, Namespace, Name, Verdict string
	Reasons                        []string
	File, Operation, Owner         string
	Line                           int
	Decisions                      []struct {
		Policy, Binding, Action, Message string
		Error                            bool
	}
}

func results(t *testing.T, out output) []result {
	t.Helper()
	var report struct{ Results []result }
	require.NoError(t, json.Unmarshal([]byte(out.stdout), &report), out.stderr)
	return report.Results
}

func TestTextReport(t *testing.T) {
	assert.Equal(t, output{status: 1, stdout: `deny     Deployment shop/big (<stdin>:1)
         ` + denied + `at most 3 replicas
         patch: add /metadata/labels {"owner":"shop"}
allow    Deployment lab/big (<stdin>:9)
         patch: add /metadata/labels {"owner":"lab"}
         calls the validating webhook scan.example.com (scanner)
2 objects: 1 allow, 0 warn, 1 deny, 0 unknown
`}, eval(t, deployment("big", "shop", 5)+deployment("big", "", 5), "--policies", policies, "-n", "lab", "-"))
}

func TestJSONReport(t *testing.T) {
	out := eval(t, deployment("small", "", 1)+"{apiVersion: v1, kind: Node, metadata: {name: one}, spce: {}}", "--policies", policies, "-o", "json", "-")
	assert.Equal(t, 0, out.status)
	assert.Equal(t, "warning: <stdin>:9: unknown field \"spce\", which policies do not see\n", out.stderr)
	assert.JSONEq(t, `{"results": [
		{"kind": "Deployment", "namespace": "default", "name": "small", "verdict": "allow", "reasons": [], "webhooks": ["scan.example.com"],
		 "patch": [{"op": "add", "path": "/metadata/labels", "value": {"owner": "default"}}],
		 "file": "<stdin>", "line": 1, "operation": "create", "decisions": []},
		{"kind": "Node", "namespace": "", "name": "one", "verdict": "allow", "reasons": [], "webhooks": [], "patch": [],
		 "file": "<stdin>", "line": 9, "operation": "create", "decisions": []}]}`, out.stdout)
}

func TestOperationsAndUsers(t *testing.T) {
	old := harness.Write(t, t.TempDir(), "old.yaml", deployment("small", "shop", 2))
	for _, c := range []struct {
		args            []string
		verdict, reason string
		status          int
	}{
		{[]string{"--old", old}, "deny", denied + "no scaling down", 1},
		{[]string{"--operation", "update"}, "allow", "", 0},
		{[]string{"--operation", "delete"}, "unknown", "request.userInfo is not known, since no user was given", 0},
		{[]string{"--operation", "delete", "--user", "alice"}, "deny", denied + "only ops may delete", 1},
		{[]string{"--operation", "delete", "--user", "alice", "--group", "ops"}, "allow", "", 0},
	} {
		out := eval(t, deployment("small", "shop", 1), append(c.args, "--policies", policies, "-o", "json", "-")...)
		assert.Equal(t, c.status, out.status, c.args)
		assert.Equal(t, c.verdict, results(t, out)[0].Verdict, c.args)
		assert.Contains(t, strings.Join(results(t, out)[0].Reasons, ""), c.reason, c.args)
	}
}

func TestANamespaceBesideTheObjectsCounts(t *testing.T) {
	out := eval(t, deployment("big", "lab", 5)+"{apiVersion: v1, kind: Namespace, metadata: {name: lab, labels: {env: prod}}}", "--policies", policies, "-o", "json", "-")
	assert.Equal(t, "deny", results(t, out)[0].Verdict)
}

func TestExpect(t *testing.T) {
	const rows = "Deployment\tbig\tdeny\nDeployment\tsmall\tallow\nDeployment\tbig\tallow\n"
	for name, c := range map[string]struct {
		rows, says string
		status     int
	}{
		"met":            {rows, "Every verdict is as expected", 0},
		"as saved":       {"\ufeffkind\tname\tverdict\r\n# a comment\r\n\r\n" + strings.ReplaceAll(rows, "\n", "\r\n"), "Every verdict", 0},
		"by namespace":   {"Deployment lab/big allow\nDeployment shop/big deny\nDeployment small allow", "Every verdict", 0},
		"wrong verdict":  {strings.Replace(rows, "small\tallow", "small\twarn", 1), "expected.tsv:2: Deployment small: expected warn, got allow", 1},
		"missing object": {rows + "Pod\tgone\tallow\n", "expected.tsv:4: Pod gone: expected allow, but there is no such object", 1},
		"missing row":    {"Deployment\tbig\tdeny\n", "<stdin>:9: Deployment shop/small: no row expects its verdict, allow", 1},
		"bad verdict":    {"Deployment\tbig\tdenied\n", `expected.tsv:1: a verdict is allow, warn, deny or unknown, not "denied"`, 2},
		"short row":      {rows + "big\tdeny\n", "expected.tsv:4: a row is a kind, a name and a verdict", 2},
		"empty":          {"", "expects nothing", 2},
	} {
		out := eval(t, deployments, "--policies", policies, "--expect", harness.Write(t, t.TempDir(), "expected.tsv", c.rows), "-")
		assert.Equal(t, c.status, out.status, name)
		assert.Contains(t, out.stdout+out.stderr, c.says, name)
	}
}

func editedPolicies(t *testing.T, old, replacement string) string {
	text := harness.Read(t, policies)
	require.Contains(t, text, old)
	return harness.Write(t, t.TempDir(), "edited.yaml", strings.Replace(text, old, replacement, 1))
}

func TestUnusableInput(t *testing.T) {
	for _, c := range []struct {
		stdin, says string
		args        []string
	}{
		{deployments, "--policies is required", []string{"-"}},
		{deployments, "give either", []string{"--policies", policies}},
		{deployments, "--live-policies goes with --cluster", []string{"--live-policies", "-"}},
		{deployments, "goes with --subresource", []string{"--policies", policies, "--operation", "connect", "-"}},
		{deployments, "for the objects in files", []string{"--policies", policies, "--subresource", "status", "--cluster"}},
		{"", "standard input holds no Kubernetes object", []string{"--policies", policies, "-"}},
		{"# Source: chart\n---\n", "standard input holds no Kubernetes object", []string{"--policies", policies, policies, "-"}},
		{deployments, "only once", []string{"--policies", "-", "-"}},
		{deployments, "--group goes with --user", []string{"--policies", policies, "--group", "ops", "-"}},
		{deployments, "found no admission policy", []string{"--policies", "-", policies}},
		{deployments, "absent.yaml: no such file", []string{"--policies", "absent.yaml", "-"}},
		{deployment("a", "shop", "many"), `<stdin>:5: Deployment "a": spec.replicas: must be an integer of 32 bits`, []string{"--policies", policies, "-"}},
		{"replicas: 3", "<stdin>:1: a Kubernetes object needs apiVersion and kind", []string{"--policies", policies, "-"}},
		{deployments, "edited.yaml:9: ", []string{"--policies", editedPolicies(t, "object == null ||", "object == ||"), "-"}},
		{deployments, "edited.yaml:7: ", []string{"--policies", editedPolicies(t, `["*"]`, "[create]"), "-"}},
		{deployments, `edited.yaml:23: ValidatingAdmissionPolicyBinding "in-prod": unknown field "spec.matchResource"`, []string{"--policies", editedPolicies(t, "matchResources", "matchResource"), "-"}},
	} {
		out := eval(t, c.stdin, c.args...)
		assert.Equal(t, 2, out.status, c.says)
		assert.Contains(t, out.stderr, c.says)
		assert.Empty(t, out.stdout, c.says)
	}
}

func TestWarnsOfWhatTakesNoEffect(t *testing.T) {
	out := eval(t, deployments, "--policies", policies, "--policies", editedPolicies(t, "policyName: replicas", "policyName: replica"), "-")
	assert.Equal(t, 0, out.status)
	assert.Contains(t, out.stderr, `edited.yaml:16: ValidatingAdmissionPolicyBinding "in-prod" replaces the one at `+policies+":16")
	assert.Contains(t, out.stderr, `edited.yaml:20: the binding's policy "replica" was not given`)
	assert.Contains(t, out.stderr, `ValidatingAdmissionPolicy "replicas" has no binding`)
}

func TestWarnsOfMistakesInTheContext(t *testing.T) {
	namespace := harness.Write(t, t.TempDir(), "namespace.yaml", "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: spare\n  lables: {env: prod}\n")
	out := eval(t, deployments, "--policies", policies, "--policies", namespace, "--old", namespace, "-")
	assert.Contains(t, out.stderr, `namespace.yaml:5: unknown field "metadata.lables"`)
	assert.Contains(t, out.stderr, "--old has no object with the kind, namespace and name")
}

func TestCorpusVerdicts(t *testing.T) {
	controls, err := filepath.Glob(harness.Corpus(t, "verdicts", "*"))
	require.NoError(t, err)
	verdicts := 0
	for _, control := range controls {
		out := eval(t, "", "--policies", filepath.Join(control, "policy.yaml"), "--expect", filepath.Join(control, "expected.tsv"),
			"-o", "json", filepath.Join(control, "objects.yaml"))
		assert.Equal(t, 0, out.status, out.stderr)
		verdicts += len(results(t, out))
	}
	assert.Equal(t, 307, verdicts)
}
