package suites_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

// Each command waits for input that never ends, so only the interrupt can end it.
func TestTheFirstInterruptEndsACommand(t *testing.T) {
	for _, line := range []string{"lint -", "test -", "diff -", "eval --policies testdata/policies.yaml --audit-log -"} {
		cmd := exec.CommandContext(t.Context(), harness.Binary(t, "k8spolicy"), strings.Fields(line)...)
		var out strings.Builder
		cmd.Stdout, cmd.Stderr = &out, &out
		stdin, err := cmd.StdinPipe()
		require.NoError(t, err)
		require.NoError(t, cmd.Start())
		_, err = stdin.Write([]byte(strings.Repeat("\n", 1<<20))) // This is more than a pipe holds, so the command is reading.
		require.NoError(t, err)
		require.NoError(t, cmd.Process.Signal(os.Interrupt))
		require.Error(t, cmd.Wait())
		assert.Equal(t, 130, cmd.ProcessState.ExitCode(), line)
		assert.Equal(t, "error: interrupted\n", out.String(), line)
	}
}

// An unanswered question would hold the command up, before it can be interrupted in good order.
func TestACommandAsksItsTerminalNothing(t *testing.T) {
	out := harness.Run(t, "", "env", "TERM=xterm", "CI=", "python3", "-c", "import pty, sys; pty.spawn(sys.argv[1:])", harness.Binary(t, "k8spolicy"), "--version")
	assert.Regexp(t, `^k8spolicy version \S+\r\n$`, out)
}
