package dotnet_test

import (
	"context"
	"encoding/xml"
	"errors"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/gen"
	"github.com/k8spolicy/pulumi-k8spolicy/schema"
)

const definition = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.output.example.com}
spec:
  group: output.example.com
  scope: Cluster
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1beta1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          description: "</summary>\nESCAPED &#10;ESCAPED \u2028ESCAPED \rESCAPED \u0085ESCAPED"
          properties:
            widget: {type: string}
            size: {type: integer, format: int64}
            mode: {type: string, enum: [ToString, Plain]}
`

func generate(t *testing.T) gen.Files {
	t.Helper()
	pkg, err := schema.Load(schema.Sources{Name: "my-widgets", Documents: map[string][]byte{"crd.yaml": []byte(definition)}})
	require.NoError(t, err)
	files, err := gen.Generate(pkg, []string{"dotnet"})
	require.NoError(t, err)
	return files
}

func TestOpensNoConnection(t *testing.T) {
	transport := http.DefaultTransport.(*http.Transport)
	dial := transport.DialContext
	t.Cleanup(func() { transport.DialContext = dial })
	transport.DialContext = func(_ context.Context, _, address string) (net.Conn, error) {
		t.Errorf("dialed %s", address)
		return nil, errors.New("offline")
	}

	files := generate(t)

	project := files["dotnet/Pulumi.MyWidgets.csproj"]
	require.NoError(t, xml.Unmarshal(project, new(struct{})))
	assert.NotContains(t, string(project), "logo")
	assert.NotContains(t, files, "dotnet/logo.png")
}

func TestASecondRunGivesTheSameFiles(t *testing.T) {
	first, second := generate(t), generate(t)
	assert.Equal(t, first, second)
	assert.Contains(t, string(second["dotnet/Meta/V1/Inputs/ObjectMetaArgs.cs"]), "public class ObjectMetaArgs")
}

func TestNamesAndTypes(t *testing.T) {
	files := generate(t)
	resource := string(files["dotnet/OutputApi/V1Beta1/Widget.cs"])
	for _, text := range []string{
		"namespace Pulumi.MyWidgets.OutputApi.V1Beta1\n",
		"namespace Pulumi.MyWidgets.Types.Inputs.OutputApi.V1Beta1\n",
		"[Output(\"widget\")]\n        public Output<string> Widget_ {",
		"public Output<double> Size {",
		"public Output<string> Mode {",
		"public InputUnion<string, Pulumi.MyWidgets.OutputApi.V1Beta1.WidgetMode>? Mode {",
		"Utilities.PackageParameterization()",
	} {
		assert.Contains(t, resource, text)
	}
	assert.Contains(t, string(files["dotnet/OutputApi/V1Beta1/Enums.cs"]), `ToString_ { get; } = new WidgetMode("ToString")`)
	assert.Contains(t, string(files["dotnet/KubernetesResource.cs"]), "namespace Pulumi.MyWidgets\n")
}

func TestProviderSettings(t *testing.T) {
	files := generate(t)
	provider := string(files["dotnet/Provider.cs"])
	assert.Contains(t, provider, "Input<Pulumi.MyWidgets.Types.Inputs.Provider.KubeClientSettingsArgs>?")
	assert.Contains(t, provider, `[Input("checks")]`, "a string is not sent as JSON")
	assert.NotContains(t, string(files["dotnet/Config/Config.cs"]), "Types.Types")
}

func TestDescriptionsStayInComments(t *testing.T) {
	endsLine := func(r rune) bool { return strings.ContainsRune("\n\r\u0085\u2028\u2029", r) }
	seen := false
	for name, content := range generate(t) {
		if !strings.HasSuffix(name, ".cs") {
			continue
		}
		for _, line := range strings.FieldsFunc(string(content), endsLine) {
			if strings.Contains(line, "ESCAPED") {
				seen = true
				assert.Regexp(t, `^ */// [^<]*$`, line, name)
			}
		}
	}
	assert.True(t, seen)
}
