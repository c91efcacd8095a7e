package examples_test

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/sandbox"
	"github.com/k8spolicy/pulumi-k8spolicy/internal/version"
	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/maven"
)

func TestDistInstallsOutsideTheCheckout(t *testing.T) {
	dist := t.TempDir()
	harness.Run(t, harness.Path(), "make", "dist", "DIST="+dist, "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)
	archive := func(program string) string {
		return filepath.Join(dist, program+"-v"+version.Version+"-"+runtime.GOOS+"-"+runtime.GOARCH+".tar.gz")
	}
	runInstalled := func(t *testing.T, example program) {
		hideCheckout(example)
		example.Pulumi("plugin", "install", "resource", "k8spolicy", version.Version, "--file", archive("pulumi-resource-k8spolicy")).OK()
		runExample(t, example)
	}

	t.Run("programs", func(t *testing.T) {
		dir := t.TempDir()
		harness.Run(t, dir, "tar", "-xzf", archive("k8spolicy"))
		harness.Run(t, dir, "./k8spolicy", "lint", harness.Path("examples", "baseline.yaml"))
		require.FileExists(t, filepath.Join(dir, "pulumi-analyzer-k8spolicy"))
	})
	t.Run("npm", func(t *testing.T) {
		runInstalled(t, installedTypeScript(t, filepath.Join(dist, "pulumi-k8spolicy-"+version.Version+".tgz")))
	})
	t.Run("jar", func(t *testing.T) {
		example := hostedProgram(t, harness.Path("examples", "java"))
		maven.Install(t, example.Stack, filepath.Join(dist, "k8spolicy-"+version.Version+".jar"))
		runInstalled(t, example)
	})
	t.Run("wheel", func(t *testing.T) {
		runInstalled(t, installedPython(t, filepath.Join(dist, "pulumi_k8spolicy-"+version.Version+"-py3-none-any.whl")))
	})
}

func TestCloneInstalls(t *testing.T) {
	url := "file://" + commitWorkingTree(t)
	clone, prefix := t.TempDir(), t.TempDir()
	harness.Run(t, clone, "git", "clone", "--quiet", url, ".")

	example := installedPython(t, "git+"+url+"#subdirectory=sdk/python")
	hideCheckout(example)
	example.Run("make", "-C", clone, "install", "PREFIX="+prefix, "JARS=no").OK()
	require.NoError(t, os.RemoveAll(clone))

	example.Run(filepath.Join(prefix, "bin", "k8spolicy"), "--version").OK(version.Version)
	runExample(t, example)
}

// commitWorkingTree returns a new repository that holds the checkout as it is now, committed or not.
func commitWorkingTree(t *testing.T) string {
	repository := t.TempDir()
	harness.Run(t, repository, "git", "init", "--quiet", "--bare")
	git := []string{"--git-dir", repository, "--work-tree", ".", "-c", "user.name=test", "-c", "user.email=test@example.com"}
	harness.Run(t, harness.Path(), "git", append(git, "add", "--all")...)
	harness.Run(t, harness.Path(), "git", append(git, "commit", "--quiet", "--no-gpg-sign", "--no-verify", "--message", "Test")...)
	return repository
}

// hideCheckout keeps Pulumi from taking the plugin in bin/. The Java host is found on PATH, so that cannot be ignored.
func hideCheckout(example program) {
	example.Env = append(example.Env, "PATH="+harness.Path(".tools", "bin")+string(os.PathListSeparator)+os.Getenv("PATH"))
}

// installedPython returns the Python example in a new environment, into which pip has installed one requirement.
func installedPython(t *testing.T, requirement string) program {
	venv := t.TempDir()
	interpreter := filepath.Join(venv, "bin", "python")
	harness.Run(t, venv, pythonTool(t, "python"), "-m", "venv", "--without-pip", ".")
	harness.Run(t, venv, pythonTool(t, "pip"), "--python", interpreter, "install", "--quiet", "--no-compile", requirement)
	return pythonProgramWith(t, harness.Path("examples", "python"), interpreter)
}

// installedTypeScript returns the TypeScript example with packages of its own, among them the tarball.
func installedTypeScript(t *testing.T, tarball string) program {
	harness.Prepare(t, "make", "nodejs-runner")
	dir := harness.CopyOf(t, harness.Path("examples", "typescript"))
	harness.Run(t, dir, "npm", "install", "--no-audit", "--no-fund", "--prefer-offline", "pulumi-k8spolicy@file:"+tarball)
	harness.Run(t, dir, filepath.Join(dir, "node_modules", ".bin", "tsc"))
	// The runner must load the same @pulumi/pulumi as the program.
	harness.Write(t, dir, "run.js", harness.Read(t, sandbox.NodeRunner(harness.Path())))
	stack := harness.NewStackIn(t, harness.Shared(t), dir)
	return program{stack, func() *harness.Result { return stack.Run("node", "run.js", "up", sandbox.Stack) }}
}
