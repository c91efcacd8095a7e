package schema_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"
	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/schema"
)

// definition returns a CustomResourceDefinition with one version, whose schema is on line 11.
func definition(group, kind, openAPIV3Schema string) string {
	return fmt.Sprintf(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
spec:
  group: %s
  scope: Namespaced
  names: {kind: %s, plural: things}
  versions:
    - name: v1
      served: true
      schema:
        openAPIV3Schema: %s
`, group, kind, openAPIV3Schema)
}

// withSpec returns the definition of a Thing in example.com whose spec has the given properties.
func withSpec(properties string) string {
	return definition("example.com", "Thing", "{type: object, properties: {spec: {type: object, properties: "+properties+"}}}")
}

func writeFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "in.yaml")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func load(t *testing.T, content string, groups ...string) *schema.Package {
	t.Helper()
	pkg, err := schema.Load(schema.Sources{Name: "p", Paths: []string{writeFile(t, content)}, Groups: groups})
	require.NoError(t, err)
	return pkg
}

func builtin(t testing.TB) *schema.Package {
	t.Helper()
	pkg, err := schema.Builtin()
	require.NoError(t, err)
	return pkg
}

func schemaText(t *testing.T, pkg *schema.Package) string {
	t.Helper()
	text, err := pkg.Schema()
	require.NoError(t, err)
	return string(text)
}

// specOf returns the package's schema, which Pulumi's own binder must accept without a warning.
func specOf(t *testing.T, pkg *schema.Package) pschema.PackageSpec {
	t.Helper()
	var spec pschema.PackageSpec
	require.NoError(t, json.Unmarshal([]byte(schemaText(t, pkg)), &spec))
	_, diagnostics, err := pschema.BindSpec(spec, pschema.NewCachedLoader(nil), pschema.ValidationOptions{})
	require.NoError(t, err)
	require.Empty(t, diagnostics)
	return spec
}

// typeText writes a type in a few words.
func typeText(t pschema.TypeSpec) string {
	switch {
	case t.Items != nil:
		return "[]" + typeText(*t.Items)
	case t.AdditionalProperties != nil:
		return "map " + typeText(*t.AdditionalProperties)
	case t.OneOf != nil:
		return typeText(t.OneOf[0]) + "|" + typeText(t.OneOf[1])
	case t.Ref != "":
		return t.Ref[strings.LastIndexAny(t.Ref, ":/")+1:]
	}
	return t.Type
}

// fieldsOf returns each property's type, with a "!" if it is required.
func fieldsOf(properties map[string]pschema.PropertySpec, required []string) map[string]string {
	fields := map[string]string{}
	for name, property := range properties {
		fields[name] = typeText(property.TypeSpec)
	}
	for _, name := range required {
		fields[name] += "!"
	}
	return fields
}

func typeFields(t *testing.T, spec pschema.PackageSpec, token string) map[string]string {
	t.Helper()
	require.Contains(t, spec.Types, token)
	return fieldsOf(spec.Types[token].Properties, spec.Types[token].Required)
}
