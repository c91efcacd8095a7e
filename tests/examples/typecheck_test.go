package examples_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

// mistake is an edit to a correct program, and what the checker must say of it.
type mistake struct{ right, wrong, complaint string }

// rejects checks that a program passes, and that the checker names each mistake once they are made.
func rejects(t *testing.T, file string, check func() error, mistakes []mistake) {
	require.NoError(t, check())
	source := harness.Read(t, file)
	for _, m := range mistakes {
		require.Contains(t, source, m.right)
		source = strings.Replace(source, m.right, m.wrong, 1)
	}
	harness.Write(t, filepath.Dir(file), filepath.Base(file), source)
	err := check()
	require.Error(t, err)
	for _, m := range mistakes {
		assert.Regexp(t, m.complaint, err.Error(), m.wrong)
	}
}

func goCompiler(t *testing.T, project string) (file string, check func() error) {
	dir := goProject(t, project, harness.Path("sdk", "go"))
	// Listing the export data compiles the program without linking it.
	return filepath.Join(dir, "main.go"), func() error { return harness.Try(t, dir, "go", "list", "-export") }
}

func mypy(t *testing.T, project string) (file string, check func() error) {
	dir := harness.CopyOf(t, project)
	return filepath.Join(dir, "__main__.py"), func() error {
		return harness.Try(t, dir, pythonTool(t, "mypy"), "--strict", "--cache-dir", harness.Path(".mypy_cache"), "__main__.py")
	}
}

func TestGoRejectsMistakes(t *testing.T) {
	file, check := goCompiler(t, harness.Path("examples", "go"))
	rejects(t, file, check, []mistake{
		{"pulumi.Int(5)", `pulumi.String("5")`, `pulumi.String does not implement pulumi.IntPtrInput`},
		{"SideEffects:", "SideEfects:", `unknown field SideEfects`},
		{"FailurePolicyFail", "FailurePolicyFails", `undefined: admissionv1.FailurePolicyFails`},
		{".Service().Port()", ".Service().Prot()", `Prot undefined`},
	})
}

func TestMypyRejectsMistakes(t *testing.T) {
	file, check := mypy(t, harness.Path("examples", "python"))
	rejects(t, file, check, []mistake{
		{`"timeout_seconds": 5`, `"timeout_seconds": "5"`, `No overload variant of "ValidatingWebhookConfigurationPatch"`},
		{`"side_effects"`, `"side_efects"`, `No overload variant of "ValidatingWebhookConfiguration"`},
		{"max_unavailable=", "max_unavalble=", `Unexpected keyword argument "max_unavalble"`},
		{`namespace="default"`, "namespace=1", `Argument "namespace" to "ObjectMetaArgs" has incompatible type "int"`},
		{"[0].failure_policy", "[0].failure_polcy", `has no attribute "failure_polcy"`},
	})
}

func TestTypeScriptRejectsMistakes(t *testing.T) {
	dir := harness.NewTypeScriptStack(t, nil, harness.Path("examples", "typescript")).Dir
	check := func() error { return harness.Try(t, dir, harness.Path("node_modules", ".bin", "tsc"), "--noEmit") }
	rejects(t, filepath.Join(dir, "index.ts"), check, []mistake{
		{"timeoutSeconds: 5", `timeoutSeconds: "5"`, `'string' is not assignable to type 'Input<number`},
		{"sideEffects:", "sideEfects:", `'sideEfects' does not exist`},
		{`failurePolicy: "Fail"`, `failurePolicy: "fail"`, `'"fail"' is not assignable`},
	})
}

// The programs in testdata/official import the official Kubernetes SDK. Only that line changes.
func TestProgramsForTheOfficialSDKCompile(t *testing.T) {
	for _, language := range []struct {
		name           string
		checker        func(*testing.T, string) (string, func() error)
		official, ours string
	}{
		{"go", goCompiler, "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes", "github.com/k8spolicy/pulumi-k8spolicy/sdk/go/k8spolicy"},
		{"python", mypy, "pulumi_kubernetes", "pulumi_k8spolicy"},
	} {
		t.Run(language.name, func(t *testing.T) {
			file, check := language.checker(t, "testdata/official")
			harness.Write(t, filepath.Dir(file), filepath.Base(file), strings.ReplaceAll(harness.Read(t, file), language.official, language.ours))
			require.NoError(t, check())
		})
	}
}
