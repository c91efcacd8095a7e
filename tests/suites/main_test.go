// Package suites_test runs `k8spolicy test` and --explain as a user does, on manifests and on Pulumi's output.
package suites_test

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

type output struct {
	status         int
	stdout, stderr string
}

// run runs k8spolicy in a folder, with no kubeconfig within reach.
func run(t testing.TB, dir, line string) output {
	t.Helper()
	cmd := exec.Command(harness.Binary(t, "k8spolicy"), strings.Fields(line)...)
	var stdout, stderr bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, []string{"HOME=" + t.TempDir()}, &stdout, &stderr
	if err := cmd.Run(); err != nil {
		require.ErrorAs(t, err, new(*exec.ExitError))
	}
	return output{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

func (o output) decode(t testing.TB, into any) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(o.stdout), into), o.stderr)
}

// suiteOf returns a suite whose cases are each on one line, from line 5 on.
func suiteOf(policies string, cases ...string) string {
	return "apiVersion: k8spolicy.io/v1\nkind: TestSuite\npolicies: [" + policies + "]\ncases:\n- {" + strings.Join(cases, "}\n- {") + "}\n"
}
