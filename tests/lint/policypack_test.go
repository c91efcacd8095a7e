package lint_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

func TestPolicyPackInPreview(t *testing.T) {
	project := harness.Read(t, "testdata/stack/Pulumi.yaml")
	pack := harness.Binary(t, "pulumi-analyzer-k8spolicy")
	for name, cluster := range map[string]*harness.Cluster{"no cluster": nil, "a cluster": harness.Shared(t)} {
		t.Run(name, func(t *testing.T) {
			stack := harness.NewYAMLStack(t, cluster, project)
			stack.SetConfig("k8spolicy:checks", "off")
			result := stack.Preview("--policy-pack", pack).Fails(
				"[advisory]  lockout-self", "its own Service hooks/guard",
				"[advisory]  pdb-overlap", "[advisory]  binding-dangling",
				"[mandatory]  admission-denied", "PodDisruptionBudget default/strict: The server would deny it",
				"[advisory]  admission-unknown", "PodDisruptionBudget default/later")
			assert.NotContains(t, result.Output, "hunter2")
			assert.NotContains(t, result.Output, "policy-unbound")

			levels := harness.Write(t, t.TempDir(), "levels.json", `{"all": "disabled", "admission-denied": "advisory"}`)
			result = stack.Preview("--policy-pack", pack, "--policy-pack-config", levels).OK("[advisory]  admission-denied")
			assert.NotContains(t, result.Output, "lockout-self")
		})
	}
}

func TestPolicyPackJudgesAGeneratedPackage(t *testing.T) {
	project := harness.Read(t, "testdata/workloads/Pulumi.yaml")
	stack := harness.NewYAMLStack(t, nil, project)
	apps := harness.Shared(t).Kubectl(t, "", "get", "--raw", "/openapi/v3/apis/apps/v1")
	harness.Write(t, stack.Dir, "apps.json", apps)
	provider := harness.Binary(t, "pulumi-resource-k8spolicy")
	stack.Run(harness.Path(".tools", "bin", "pulumi"), "--non-interactive", "package", "add", provider, "--", "apps.json", "--name", "workloads").OK()

	result := stack.Preview("--policy-pack", harness.Binary(t, "pulumi-analyzer-k8spolicy")).Fails(
		"[mandatory]  admission-denied  (workloads:apps/v1:Deployment: web)", "would deny its pods", "pin the image")
	assert.NotContains(t, result.Output, "admission-unknown")
}
