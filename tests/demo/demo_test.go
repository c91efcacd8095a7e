// Package demo_test runs the program behind `make demo`, which checks its own steps.
package demo_test

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

// demo returns the command, and a check that it has left no cluster and no state.
func demo(t *testing.T) (*exec.Cmd, func()) {
	harness.Prepare(t, "make", "demo-program")
	scratch := t.TempDir()
	cmd := exec.CommandContext(t.Context(), harness.Path("bin", "demo"))
	cmd.Env = append(os.Environ(), "TMPDIR="+scratch)
	return cmd, func() {
		left, err := filepath.Glob(filepath.Join(scratch, "k8spolicy-*"))
		require.NoError(t, err)
		require.Empty(t, left)
	}
}

func TestDemo(t *testing.T) {
	cmd, requireClean := demo(t)
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.Contains(t, string(output), "Coverage: 100%")
	require.Contains(t, string(output), "newly denied: Deployment default/big")
	_, afterDestroy, _ := strings.Cut(string(output), "Resources:\n    - ")
	require.Contains(t, afterDestroy, "baseline")
	require.NotContains(t, afterDestroy, "image-guard")
	requireClean()
}

func TestDemoCleansUpOnInterrupt(t *testing.T) {
	cmd, requireClean := demo(t)
	output, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if strings.Contains(lines.Text(), "serverside-applied") {
			require.NoError(t, cmd.Process.Signal(os.Interrupt))
		}
	}
	require.EqualError(t, cmd.Wait(), "exit status 1")
	requireClean()
}
