package lint_test

import (
	"encoding/base64"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

// The example makes the same objects in every language.
func TestTheExampleRaisesNothing(t *testing.T) {
	t.Parallel()
	cluster := harness.NewCluster(t)
	cluster.Kubectl(t, "", "apply", "--server-side", "--filename", harness.Path("examples", "baseline.yaml"))
	stack := harness.NewYAMLStack(t, cluster, harness.Read(t, harness.Path("examples", "yaml", "Pulumi.yaml")))
	stack.Pulumi("config", "set", "--secret", "caBundle", base64.StdEncoding.EncodeToString(cluster.Config.CAData)).OK()
	stack.SetConfig("k8spolicy:checks", "error")
	result := stack.Preview("--policy-pack", harness.Binary(t, "pulumi-analyzer-k8spolicy")).OK()
	assert.Empty(t, violations(result))
	assert.NotContains(t, result.Output, "note:")
}
