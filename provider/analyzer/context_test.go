package analyzer_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func configured(t *testing.T, context string) (pulumirpc.AnalyzerClient, error) {
	client := dial(t)
	_, err := client.Configure(t.Context(), &pulumirpc.ConfigureAnalyzerRequest{PolicyConfig: map[string]*pulumirpc.PolicyConfig{
		"context": {EnforcementLevel: pulumirpc.EnforcementLevel_MANDATORY, Properties: properties(t, context)},
	}})
	return client, err
}

// among analyzes a stack with the given text as a file of context.
func among(t *testing.T, text string, resources ...resource) diagnostics {
	path := filepath.Join(t.TempDir(), "context.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	client, err := configured(t, fmt.Sprintf("paths: [%q]", path))
	require.NoError(t, err)
	return deploy(t, client, resources...)
}

func manifestOf(apiVersion, kind, fields string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, %s}\n---\n", apiVersion, kind, fields)
}

const registration = "admissionregistration.k8s.io/v1"

func TestFilesAreContext(t *testing.T) {
	limit := policyOn("apps", "deployments", `paramKind: {apiVersion: v1, kind: ConfigMap},
		validations: [{expression: object.spec.replicas <= int(params.data.max), messageExpression: "'at most ' + params.data.max + params.data.?unit.orValue('').substring(0, 0)"}]`)
	bound := binding("Deny", "paramRef: {name: limits, namespace: shop, parameterNotFoundAction: Deny}")
	policy := manifestOf(registration, "ValidatingAdmissionPolicy", limit.inputs)
	limits := manifestOf("v1", "ConfigMap", "metadata: {name: limits, namespace: shop}, data: {max: '3'}")
	web := deployment("5", "a")

	assert.Equal(t, []string{"admission-denied web"}, among(t, policy+limits, web, bound).short())
	assert.Equal(t, []string{"binding-dangling binding", "admission-unknown web"}, among(t, policy, web, bound).short())
	assert.Empty(t, among(t, policy+manifestOf("apps/v1", "Deployment", web.inputs[len("apiVersion: apps/v1, kind: Deployment,"):])+limits, bound), "context is not judged")

	raised := resource{name: "limits", token: "kubernetes:core/v1:ConfigMap", inputs: "metadata: {name: limits, namespace: shop}, data: {max: '9'}"}
	assert.Empty(t, among(t, policy+limits, web, bound, raised), "the stack replaces a file's object")
	raised.token += "Patch"
	assert.Empty(t, among(t, policy+limits, web, bound, raised), "a patch applies to a file's object")

	hidden := resource{name: "limits", token: "kubernetes:core/v1:ConfigMap", inputs: "metadata: {name: limits, namespace: shop}, data: {max: '3', unit: {SECRET, value: hunter2}}"}
	got := among(t, policy, web, bound, hidden)
	require.Len(t, got, 1)
	assert.Contains(t, got[0].GetMessage(), "withheld", "a file's policy can read the stack's secrets")
}

func TestUnusableContext(t *testing.T) {
	for context, want := range map[string]string{
		"path: [a]":        `unknown field "path"`,
		"cluster: 'yes'":   "takes paths, cluster and kubeContext",
		"kubeContext: dev": `goes with "cluster": true`,
	} {
		_, err := configured(t, context)
		assert.ErrorContains(t, err, want)
	}
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "absent"))
	pending := deployment("1", "a")
	pending.provider = "kubeconfig: UNKNOWN"
	for _, c := range []struct {
		context    string
		resource   resource
		rule, says string
	}{
		{"paths: [absent]", deployment("1", "a"), "context", "absent: no such file"},
		{"cluster: true", deployment("1", "a"), "context", "no cluster is configured"},
		{"cluster: true", pending, "context-partial", "not known yet"},
	} {
		client, err := configured(t, c.context)
		require.NoError(t, err)
		got := deploy(t, client, c.resource)
		require.Equal(t, []string{c.rule + " "}, got.short(), c.context)
		assert.Contains(t, got[0].GetMessage(), c.says)
	}
	got := among(t, manifestOf(registration, "ValidatingAdmissionPolicy", "metadata: {name: q}, spec: {validations: 3}"), deployment("5", "a"), fewReplicas, deny)
	require.Equal(t, []string{"context ", "admission-denied web"}, got.short())
	assert.Contains(t, got[0].GetMessage(), "context.yaml:1")
}

// pulumi policy analyze shows the pack every resource of the state. One that is read has no inputs there.
func TestAReadResourceIsNotJudged(t *testing.T) {
	read := fewReplicas
	read.inputs, read.outputs = " ", fewReplicas.inputs
	assert.Equal(t, []string{"admission-denied web"}, analyze(t, read, deny, deployment("5", "a")).short())
}
