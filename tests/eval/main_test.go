// Package eval tests the admission engine against a real API server, and `k8spolicy eval` as a user runs it.
package eval

import (
	"bytes"
	"errors"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/klog/v2"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

const (
	waitTimeout = 2 * time.Minute
	tick        = 50 * time.Millisecond
)

type object = map[string]any

func TestMain(m *testing.M) {
	klog.SetLogger(klog.Logger{}) // The server's code logs each match condition that fails.
	harness.Main(m)
}

type output struct {
	stdout, stderr string
	status         int
}

// eval runs the command with no kubeconfig within reach.
func eval(t testing.TB, stdin string, args ...string) output {
	t.Helper()
	cmd := exec.Command(harness.Binary(t, "k8spolicy"), append([]string{"eval"}, args...)...)
	cmd.Env = []string{"HOME=" + t.TempDir()}
	var stdout, stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); err != nil {
		_, exited := errors.AsType[*exec.ExitError](err)
		require.True(t, exited, err)
	}
	return output{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}
