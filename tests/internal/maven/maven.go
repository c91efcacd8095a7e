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

const versionOption = "-Dk8spolicy.version="

// sdkOptions builds the SDKs if their sources have changed, and returns the options under which Maven finds them.
func sdkOptions(t testing.TB) string {
	t.Helper()
	harness.Prepare(t, "make", "jars")
	options, err := exec.Command(harness.Path("scripts", "maven.sh"), "--options").Output()
	require.NoError(t, err)
	return strings.TrimSpace(string(options))
}

// Use makes the Maven that Pulumi starts for a stack find the checkout's SDKs.
func Use(t testing.TB, stack *harness.Stack) {
	t.Helper()
	options := sdkOptions(t)
	_, version, _ := strings.Cut(options, versionOption)
	stack.Env = append(stack.Env, "MAVEN_OPTS="+options)
	useVersion(t, stack, version)
}

// useVersion overrides the version in the project's pom.xml, which MAVEN_OPTS cannot.
func useVersion(t testing.TB, stack *harness.Stack, version string) {
	t.Helper()
	harness.Write(t, stack.Dir, ".mvn/maven.config", versionOption+version)
}

// Run runs Maven in dir with a 2 GB heap, and returns what it printed. It writes there, so pass a copy.
func Run(t testing.TB, dir string, args ...string) (string, error) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "mvn", append([]string{"--batch-mode", "--no-transfer-progress"}, args...)...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "MAVEN_OPTS="+sdkOptions(t))
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// Install installs a jar as a user would, under a version that lasts as long as the test, and makes a stack use it.
func Install(t testing.TB, stack *harness.Stack, jar string) {
	t.Helper()
	version := rand.Text()
	out, err := Run(t, t.TempDir(), "org.apache.maven.plugins:maven-install-plugin:3.1.4:install-file", "-Dfile="+jar, "-Dversion="+version)
	require.NoError(t, err, out)
	installed := regexp.MustCompile(`Installing .* to (.*` + version + `\.jar)`).FindStringSubmatch(out)
	require.NotNil(t, installed, out)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(filepath.Dir(installed[1]))) })
	Use(t, stack)
	useVersion(t, stack, version)
}
