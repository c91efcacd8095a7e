package bench_test

import (
	"fmt"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

const rollout = `
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: team}, spec: {validations: [{expression: "object.data.team != ''"}],
  matchConstraints: {resourceRules: [{operations: [CREATE, UPDATE], apiGroups: [''], apiVersions: [v1], resources: [configmaps]}]}}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: team}, spec: {policyName: team, validationActions: [%s]}}`

// BenchmarkImpact moves a binding from Audit to Deny. The first 100 objects break its policy.
func BenchmarkImpact(b *testing.B) {
	ours, cluster, dir := harness.Binary(b, "k8spolicy"), harness.NewCluster(b), b.TempDir()
	before, after := harness.Write(b, dir, "old.yaml", fmt.Sprintf(rollout, "Audit")), harness.Write(b, dir, "new.yaml", fmt.Sprintf(rollout, "Deny"))
	command := func(args ...string) *exec.Cmd {
		return exec.Command(ours, append(args, "--cluster", "--kubeconfig", cluster.Kubeconfig)...)
	}
	created := 0
	for _, size := range []int{5_000, 20_000} {
		var writers errgroup.Group
		writers.SetLimit(32)
		for ; created < size; created++ {
			object := &unstructured.Unstructured{Object: map[string]any{
				"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": fmt.Sprint("c", created), "namespace": "default"},
				"data": map[string]any{"team": map[bool]string{true: "shop"}[created >= 100]},
			}}
			writers.Go(func() error { return cluster.Client.Create(b.Context(), object) })
		}
		require.NoError(b, writers.Wait())
		row := fmt.Sprint(size, " live objects")
		compare(contender{"eval of both", func(record recorder) {
			first, second := command("eval", "--policies", before), command("eval", "--policies", after)
			record(row+", s", timed(b, first, 0)+timed(b, second, 1))
			recordPeak(record, row+", MB", second)
		}}, contender{"diff", func(record recorder) { measure(b, record, row, command("diff", before, after), 0) }})
	}
}
