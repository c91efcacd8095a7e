package schema_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/schema"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/model"
)

func TestParameterRestoresThePackage(t *testing.T) {
	pkg := load(t, readFile(t, "testdata/gate.yaml"))
	restored, err := schema.FromParameter(pkg.Parameter)
	require.NoError(t, err)
	want, got := specOf(t, pkg), specOf(t, restored)
	assert.Equal(t, want.Parameterization, got.Parameterization)
	assert.Equal(t, "k8spolicy", got.Parameterization.BaseProvider.Name)
	require.Len(t, got.Types, len(want.Types))
	for token := range want.Types {
		assert.Equal(t, typeFields(t, want, token), typeFields(t, got, token))
	}
	assert.Empty(t, restored.API.Types["example.com/v1:Gate"].Description)
}

// The fixture is what release 0.1.0 wrote for gate.yaml. Users' SDKs and state hold such values: never rewrite it.
func TestFormatOneOpens(t *testing.T) {
	pkg, err := schema.FromParameter([]byte(readFile(t, "testdata/format1.bin")))
	require.NoError(t, err)
	assert.Equal(t, []string{"gates", "0.1.0"}, []string{pkg.Name, pkg.Version})
	kind, variant, ok := pkg.Resource("gates:example.com/v1:GatePatch")
	require.True(t, ok)
	assert.Equal(t, []any{schema.Patch, "example.com/v1", "Gate", "gates", true}, []any{variant, kind.APIVersion(), kind.Name, kind.Plural, kind.Namespaced})
	assert.Contains(t, string(kind.Validation), `"rule":"self.size() < 5"`)

	spec := pkg.API.Types[pkg.API.Types[kind.Type].Field("spec").Shape.Ref]
	rules := spec.Field("match-rules")
	assert.Equal(t, []any{true, "matchRules", true, model.List, []string{"name"}}, []any{spec.Open, rules.Property(), rules.Required, rules.Shape.Form, rules.Shape.MergeKeys})
	rule := pkg.API.Types[rules.Shape.Elem.Ref]
	assert.True(t, rule.Atomic)
	assert.JSONEq(t, `"Deny"`, string(rule.Field("action").Default))
	assert.Equal(t, []string{"Allow", "Deny"}, pkg.API.Types[rule.Field("action").Shape.Ref].Enum)
	assert.Equal(t, model.Shape{Form: model.Int64, Nullable: true}, rule.Field("limit").Shape)
	assert.Contains(t, specOf(t, pkg).Resources, "gates:example.com/v1:GateList")
}

func TestUnreadableParameters(t *testing.T) {
	good := []byte(readFile(t, "testdata/format1.bin"))
	_, err := schema.FromParameter(append([]byte{3}, good[1:]...))
	require.ErrorContains(t, err, "install a newer plugin")
	for length := 0; length < len(good); length += 37 {
		_, err = schema.FromParameter(good[:length])
		require.ErrorContains(t, err, "damaged")
	}
}

func TestArgumentsGiveTheSamePackageAsLoad(t *testing.T) {
	path := writeFile(t, definition("a.kyverno.io", "A", "{type: object}")+"---\n"+definition("kyverno.io", "B", "{type: object}")+
		"---\n"+definition("example.com", "C", "{type: object}"))
	groups := []string{"a.kyverno.io", "kyverno.io"}
	want, err := schema.Load(schema.Sources{Name: "kyverno", Paths: []string{path}, Groups: groups})
	require.NoError(t, err)
	for _, args := range [][]string{
		{path, "--name", "kyverno", "--group", groups[0], "--group=" + groups[1]},
		{"--group", groups[0] + "," + groups[1], filepath.Dir(path)},
	} {
		got, err := schema.FromArgs(args)
		require.NoError(t, err)
		assert.Equal(t, schemaText(t, want), schemaText(t, got))
	}
	for message, args := range map[string][]string{
		`any of ["example" "kyverno"]`: {path},
		"name a file":                  {},
		"unknown flag":                 {path, "--lang", "go"},
		"not a package name":           {path, "--name", "../x"},
		"no standard input":            {"-"},
	} {
		_, err := schema.FromArgs(args)
		assert.ErrorContains(t, err, message)
	}
}

// The fixture is gate.yaml with the lock names1.json, and a later kind, GateSpec, whose name a type had taken.
// Users' SDKs and state hold such values: never rewrite it.
func TestFormatTwoOpens(t *testing.T) {
	pkg, err := schema.FromParameter([]byte(readFile(t, "testdata/format2.bin")))
	require.NoError(t, err)
	assert.Equal(t, []string{"gates", "2.1.0", "@acme/gates"}, []string{pkg.Name, pkg.Version, pkg.Coordinates().NPMName})
	kind, variant, ok := pkg.Resource("gates:example.com/v1:GateSpecResource")
	require.True(t, ok)
	assert.Equal(t, []any{"GateSpec", schema.Plain}, []any{kind.Name, variant})
	kind, ok = pkg.Lookup("gates:example.com/v1:getGate")
	require.True(t, ok)
	assert.Equal(t, "Gate", kind.Name)
	assert.Equal(t, "[]Rule!", typeFields(t, specOf(t, pkg), "gates:example.com/v1:GateSpec")["matchRules"])
}
