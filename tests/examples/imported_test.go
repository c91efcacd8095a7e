package examples_test

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/blang/semver"
	dotnetgen "github.com/pulumi/pulumi-dotnet/pulumi-language-dotnet/v3/codegen"
	gogen "github.com/pulumi/pulumi/pkg/v3/codegen/go"
	"github.com/pulumi/pulumi/pkg/v3/codegen/hcl2/syntax"
	"github.com/pulumi/pulumi/pkg/v3/codegen/pcl"
	pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

// imported is a program in the language in which "pulumi import" hands resources to a language's generator.
const imported = `
resource "guard" "k8spolicy:admissionregistration.k8s.io/v1:ValidatingWebhookConfiguration" {
  apiVersion = "admissionregistration.k8s.io/v1"
  metadata = { name = "guard" }
  webhooks = [{
    name = "guard.example.com"
    admissionReviewVersions = ["v1"]
    sideEffects = "None"
    clientConfig = { service = { name = "guard", namespace = "default", port = 8443 } }
    objectSelector = { matchExpressions = [{ key = "team", operator = "Exists" }] }
    rules = [{ apiGroups = [""], apiVersions = ["v1"], operations = ["CREATE", "*"], resources = ["pods"] }]
  }]
}
resource "budget" "k8spolicy:policy/v1beta1:PodDisruptionBudget" {
  spec = { minAvailable = "50%", selector = { matchLabels = { app = "web" } } }
}
resource "policy" "k8spolicy:policy.open-cluster-management.io/v1:Policy" {
  spec = { disabled = false, remediationAction = "inform", policyTemplates = [{ objectDefinition = { kind = "ConfigurationPolicy" } }] }
}
`

// served loads the schema that the plugin serves.
type served struct{ *pschema.Package }

func (s served) LoadPackage(string, *semver.Version) (*pschema.Package, error) { return s.Package, nil }

func (s served) LoadPackageV2(context.Context, *pschema.PackageDescriptor) (*pschema.Package, error) {
	return s.Package, nil
}

func bindImported(t *testing.T) *pcl.Program {
	response, err := harness.StartPlugin(t, harness.Binary(t, "pulumi-resource-k8spolicy"), "").GetSchema(t.Context(), &pulumirpc.GetSchemaRequest{})
	require.NoError(t, err)
	var spec pschema.PackageSpec
	require.NoError(t, json.Unmarshal([]byte(response.GetSchema()), &spec))
	pkg, _, err := pschema.BindSpec(spec, served{}, pschema.ValidationOptions{})
	require.NoError(t, err)
	parser := syntax.NewParser()
	require.NoError(t, parser.ParseFile(strings.NewReader(imported), "imported.pp"))
	program, diagnostics, err := pcl.BindProgram(parser.Files, pcl.Loader(served{pkg}))
	require.NoError(t, err, diagnostics)
	return program
}

func TestPulumisGoProgramCompilesAgainstOurSDK(t *testing.T) {
	files, _, err := gogen.GenerateProgram(bindImported(t))
	require.NoError(t, err)
	_, check := goCompiler(t, filepath.Dir(harness.Write(t, t.TempDir(), "main.go", string(files["main.go"]))))
	require.NoError(t, check(), string(files["main.go"]))
}

// C# is not compiled, so each class and constant that the program names is searched for in the SDK.
func TestPulumisCSharpProgramNamesOurSDKsClasses(t *testing.T) {
	files, _, err := dotnetgen.GenerateProgram(bindImported(t))
	require.NoError(t, err)
	program := string(files["Program.cs"])
	require.Contains(t, program, "using K8sPolicy = Pulumi.K8sPolicy;")
	declared := map[string]bool{}
	sources, _ := filepath.Glob(harness.Path("sdk", "dotnet", "*", "*", "*.cs"))
	inputs, _ := filepath.Glob(harness.Path("sdk", "dotnet", "*", "*", "Inputs", "*.cs"))
	declaration := regexp.MustCompile(`(?m)^namespace Pulumi\.(\S+)|^    public .*?(?:class|struct) (\w+)|^        public static \w+ (\w+) \{ get; \} = new`)
	for _, source := range append(sources, inputs...) {
		var namespace, class string
		for _, match := range declaration.FindAllStringSubmatch(harness.Read(t, source), -1) {
			namespace, class = cmp.Or(match[1], namespace), cmp.Or(match[2], class)
			declared[strings.TrimSuffix(namespace+"."+class+"."+match[3], ".")] = true
		}
	}
	used := regexp.MustCompile(`K8sPolicy(\.\w+)+`).FindAllString(program, -1)
	assert.Greater(t, len(used), 10)
	for _, name := range used {
		assert.True(t, declared[name], "%s is not in the SDK:\n%s", name, program)
	}
}
