// Package maven runs Maven against this checkout's Java and Kotlin SDKs, outside the user's own repository.
// A project asks for them by the version ${k8spolicy.version}.
package maven

import (
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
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

// Install installs a jar as a user would, under a version that lasts as long as the test. It returns what [Env] would.
func Install(t testing.TB, jar string) string {
	t.Helper()
	version := rand.Text()
	out, err := Run(t, t.TempDir(), "org.apache.maven.plugins:maven-install-plugin:3.1.4:install-file", "-Dfile="+jar, "-Dversion="+version)
	require.NoError(t, err, out)
	installed := regexp.MustCompile(`Installing .* to (.*` + version + `\.jar)`).FindStringSubmatch(out)
	require.NotNil(t, installed, out)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(filepath.Dir(installed[1]))) })
	return Env(t) + " -Dk8spolicy.version=" + version
}
