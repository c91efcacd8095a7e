package bench_test

import (
	"fmt"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

// BenchmarkStack times what reads a whole stack or cluster: a preview, the policy pack, and the commands.
func BenchmarkStack(b *testing.B) {
	ours, pack, cluster := harness.Binary(b, "k8spolicy"), harness.Binary(b, "pulumi-analyzer-k8spolicy"), harness.NewCluster(b)
	specs, parameter := realPolicies(b, cluster)
	withCluster := harness.Write(b, b.TempDir(), "levels.json", `{"all": "advisory", "context": {"cluster": true}}`)
	stack := provider{pkg: "k8spolicy", binary: harness.Binary(b, "pulumi-resource-k8spolicy")}.newStack(b, cluster)
	stack.SetConfig("k8spolicy:enforcementWaitSeconds", 0)
	compare(contender{"k8spolicy", func(record recorder) {
		for _, count := range []int{12, 120} {
			row := func(name string) string { return fmt.Sprintf("%d policies and bindings: %s", count, name) }
			preview := func(name string, flags ...string) {
				record(row(name+", s"), seconds(func() { stack.Preview(flags...).OK() }))
			}
			command := func(name string, args ...string) {
				cmd := exec.Command(ours, args...)
				cmd.Env = stack.Env
				measure(b, record, row(name), cmd, 0, 1)
			}
			stack.Program = policyLibrary("k8spolicy", count, specs, parameter, false)
			preview("first preview")
			preview("first preview with the pack", "--policy-pack", pack)
			stack.Up().OK()
			preview("preview of no change")
			preview("the same with the pack", "--policy-pack", pack)
			preview("the same with the cluster as context", "--policy-pack", pack, "--policy-pack-config", withCluster)
			saved := stack.Preview("--json", "--show-sames").OK().Output
			require.Contains(b, saved, "control-0")
			command("diff of a saved preview", "diff", harness.Write(b, b.TempDir(), "preview.json", saved))
			command("lint --cluster", "lint", "--cluster")
			command("adopt", "adopt", "--lang", "typescript", "--out", b.TempDir())
			stack.Destroy().OK()
		}
	}})
}
