// Package maven runs Maven against this checkout's Java and Kotlin SDKs, outside the user's own repository.
// A project asks for them by the version ${k8spolicy.version}.
package maven

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

// Env builds the SDKs if their sources have changed, and returns the environment entry under which Maven finds them.
func Env(t testing.TB) string {
	t.Helper()
	harness.Prepare(t, "make", "jars")
	options, err := exec.Command(harness.Path("scripts", "maven.sh"), "--options").Output()
	require.NoError(t, err)
	return "MAVEN_OPTS=" + strings.TrimSpace(string(options))
}

// Run runs Maven in dir with a 2 GB heap, and returns what it printed. It writes there, so pass a copy.
func Run(t testing.TB, dir string, args ...string) (string, error) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "mvn", append([]string{"--batch-mode", "--no-transfer-progress"}, args...)...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), Env(t))
	out, err := cmd.CombinedOutput()
	return string(out), err
}
