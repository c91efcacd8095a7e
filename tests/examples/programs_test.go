package examples_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/sandbox"
	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/maven"
)

// program is a stack of a copied project, and the way in which its language updates it.
type program struct {
	*harness.Stack
	up func() *harness.Result
}

// hostedProgram runs under the plain pulumi command, with a language host.
func hostedProgram(t *testing.T, project string) program {
	stack := harness.NewStackIn(t, harness.Shared(t), harness.CopyOf(t, project))
	return program{stack, func() *harness.Result { return stack.Up() }}
}

// mavenProgram is a hosted program whose Maven finds the checkout's SDKs.
func mavenProgram(t *testing.T, project string) program {
	example := hostedProgram(t, project)
	maven.Use(t, example.Stack)
	return example
}

func typeScriptProgram(t *testing.T, project string) program {
	stack := harness.NewTypeScriptStack(t, harness.Shared(t), project)
	return program{stack, func() *harness.Result { return stack.Node("up") }}
}

func pythonProgram(t *testing.T, project string) program {
	return pythonProgramWith(t, project, pythonTool(t, "python"))
}

func pythonProgramWith(t *testing.T, project, interpreter string) program {
	stack := harness.NewStackIn(t, harness.Shared(t), harness.CopyOf(t, project))
	runner := harness.Path("tests", "runners", "python", "run.py")
	return program{stack, func() *harness.Result { return stack.Run(interpreter, runner, sandbox.Stack) }}
}

// pythonTool returns a program from the environment that holds the checkout's Python SDK.
func pythonTool(t *testing.T, name string) string {
	harness.Prepare(t, "make", "python-runner")
	return harness.Path(".tools", "python", "bin", name)
}

const goRunner = `package main

import "github.com/k8spolicy/pulumi-k8spolicy/tests/runners/golang"

func init() { golang.UpAndExit(run) }
`

func goProgram(t *testing.T, project string) program {
	return goProgramWith(t, project, harness.Path("sdk", "go"))
}

// goProgramWith compiles a project whose program is the function run, together with the runner.
func goProgramWith(t *testing.T, project, sdk string) program {
	dir := goProject(t, project, sdk)
	harness.Write(t, dir, "runner.go", goRunner)
	harness.Run(t, dir, "go", "build", "-ldflags", "-s -w", "-o", "program")
	stack := harness.NewStackIn(t, harness.Shared(t), dir)
	return program{stack, func() *harness.Result { return stack.Run(filepath.Join(dir, "program"), sandbox.Stack) }}
}

// goProject copies a project into a workspace with an SDK and this module, so that it needs no download.
func goProject(t *testing.T, project, sdk string) string {
	dir := harness.GoDir(t)
	require.NoError(t, os.CopyFS(dir, os.DirFS(project)))
	harness.Write(t, dir, "go.mod", "module program\n\ngo 1.25\n")
	harness.Run(t, dir, "go", "work", "init", ".", sdk, harness.Path())
	return dir
}
