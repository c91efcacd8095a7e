// Package maven runs Maven against this checkout's Java and Kotlin SDKs, outside the user's own repository.
// A project asks for them by the version ${k8spolicy.version}.
package maven

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/version"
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
	_, built, _ := strings.Cut(options, versionOption)
	stack.Env = append(stack.Env, "MAVEN_OPTS="+options)
	useVersion(t, stack, built)
}

// useVersion overrides the version in the project's pom.xml, which MAVEN_OPTS cannot.
func useVersion(t testing.TB, stack *harness.Stack, wanted string) {
	t.Helper()
	harness.Write(t, stack.Dir, ".mvn/maven.config", versionOption+wanted)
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

// UseRepository makes a stack's Maven download one released artifact of ours from a repository. The local repository
// holds the artifact only as long as the test runs.
func UseRepository(t testing.TB, stack *harness.Stack, url, artifact string) {
	t.Helper()
	options := sdkOptions(t)
	stack.Env = append(stack.Env, "MAVEN_OPTS="+options)
	useVersion(t, stack, version.Version)
	harness.Write(t, stack.Dir, "pom.xml", strings.Replace(harness.Read(t, stack.Dir, "pom.xml"), "<dependencies>",
		"<repositories><repository><id>release</id><url>"+url+"</url>"+
			"<releases><checksumPolicy>fail</checksumPolicy></releases></repository></repositories><dependencies>", 1))
	local := regexp.MustCompile(`-Dmaven.repo.local=(\S+)`).FindStringSubmatch(options)[1]
	forget := func() {
		require.NoError(t, os.RemoveAll(filepath.Join(local, "com", "pulumi", artifact, version.Version)))
	}
	forget()
	t.Cleanup(forget)
}
