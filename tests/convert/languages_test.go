package convert_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/sandbox"
	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/maven"
)

// stack is a converted project, and the way in which its language runs it.
type stack struct {
	*harness.Stack
	up func() *harness.Result
	// preview is nil where the runner has none.
	preview func() *harness.Result
}

// sdk is the output of gen.
type sdk struct{ name, dir string }

// opener builds a project, and gives it a stack.
type opener func(t *testing.T, cluster *harness.Cluster, project string, generated []sdk) stack

var openers = map[string]opener{
	"yaml":       openHosted,
	"typescript": openTypeScript,
	"python":     openPython,
	"go":         openGo,
	"java":       openMaven("java"),
	"kotlin":     openMaven("kotlin"),
}

func projectDir(t *testing.T, language string) string {
	if language == "go" {
		return filepath.Join(harness.GoDir(t), "policies")
	}
	return filepath.Join(t.TempDir(), "policies")
}

func openHosted(t *testing.T, cluster *harness.Cluster, project string, _ []sdk) stack {
	s := harness.NewStackIn(t, cluster, project)
	return stack{s, func() *harness.Result { return s.Up() }, func() *harness.Result { return s.Preview() }}
}

func openMaven(language string) opener {
	return func(t *testing.T, cluster *harness.Cluster, project string, generated []sdk) stack {
		for _, pkg := range generated {
			if _, err := os.Stat(filepath.Join(pkg.dir, language, "target")); err != nil {
				out, err := maven.Run(t, filepath.Join(pkg.dir, language), "package", "org.apache.maven.plugins:maven-install-plugin:3.1.4:install")
				require.NoError(t, err, out)
			}
		}
		s := openHosted(t, cluster, project, nil)
		maven.Use(t, s.Stack)
		return s
	}
}

func openTypeScript(t *testing.T, cluster *harness.Cluster, project string, generated []sdk) stack {
	harness.Prepare(t, "make", "nodejs-runner")
	// Node looks in the folder above the project too, which all of a test's temporary folders share.
	modules := filepath.Join(filepath.Dir(t.TempDir()), "node_modules")
	require.NoError(t, os.MkdirAll(filepath.Join(modules, "@example"), 0o777))
	for _, pkg := range generated {
		built, link := t.TempDir(), filepath.Join(modules, "@example", pkg.name)
		require.NoError(t, sandbox.PrepareTypeScript(harness.Path(), filepath.Join(pkg.dir, "nodejs"), built))
		require.NoError(t, os.Symlink(built, link))
	}
	s := harness.NewTypeScriptStack(t, cluster, project)
	return stack{s, func() *harness.Result { return s.Node("up") }, func() *harness.Result { return s.Node("preview") }}
}

func openPython(t *testing.T, cluster *harness.Cluster, project string, generated []sdk) stack {
	harness.Prepare(t, "make", "python-runner")
	tools, site := harness.Path(".tools", "python", "bin"), t.TempDir()
	for _, pkg := range generated {
		harness.Run(t, pkg.dir, filepath.Join(tools, "pip"), "install", "--quiet", "--no-deps", "--no-build-isolation", "--target", site, "./python")
	}
	s := harness.NewStackIn(t, cluster, project)
	s.Env = append(s.Env, "PYTHONPATH="+site)
	return stack{Stack: s, up: func() *harness.Result {
		return s.Run(filepath.Join(tools, "python"), harness.Path("tests", "runners", "python", "run.py"), sandbox.Stack)
	}}
}

const goRunner = `package main

import "github.com/k8spolicy/pulumi-k8spolicy/tests/runners/golang"

func init() { golang.UpAndExit(run) }
`

func openGo(t *testing.T, cluster *harness.Cluster, project string, _ []sdk) stack {
	harness.Run(t, project, "go", "list", "-deps") // The project's own go.mod and go.sum are enough.
	harness.Write(t, project, "runner.go", goRunner)
	harness.Run(t, project, "go", "work", "init", ".", harness.Path())
	harness.Run(t, project, "go", "build", "-ldflags", "-s -w", "-o", "program")
	s := harness.NewStackIn(t, cluster, project)
	return stack{Stack: s, up: func() *harness.Result { return s.Run(filepath.Join(project, "program"), sandbox.Stack) }}
}
