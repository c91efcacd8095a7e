package schema_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/schema"
)

const pinnedSpecs = "internal/pinned/specs/"

// swagger returns a document whose kind Tree has a spec of the definition Node. The definitions start on line 11.
func swagger(release, definitions string) string {
	return fmt.Sprintf(`swagger: "2.0"
info: {version: %s}
paths:
  /apis/example.com/v1/namespaces/{namespace}/trees/{name}:
    patch: {x-kubernetes-group-version-kind: {group: example.com, version: v1, kind: Tree}}
definitions:
  example.v1.Tree:
    x-kubernetes-group-version-kind: [{group: example.com, version: v1, kind: Tree}]
    properties:
      spec: {$ref: "#/definitions/example.v1.Node"}
  %s
`, release, definitions)
}

const recursive = `example.v1.Node:
    required: [parent, name]
    properties:
      name: {type: string, default: ""}
      parent: {$ref: "#/definitions/example.v1.Node"}
      children: {type: array, items: {$ref: "#/definitions/example.v1.Node"}}
      nest: {$ref: "#/definitions/example.v1.Nest"}
      tree: {$ref: "#/definitions/example.v1.Tree"}
  example.v1.Nest: {type: array, items: {$ref: "#/definitions/example.v1.Nest"}}
  example.v1.Unused: {properties: {broken: {$ref: "#/definitions/Nothing"}}}`

func TestRecursiveTypes(t *testing.T) {
	pkg := load(t, swagger("v1.0.0", recursive))
	assert.Equal(t, map[string]string{"name": "string!", "parent": "Node", "children": "[]Node", "nest": "[]Any", "tree": "Tree"},
		typeFields(t, specOf(t, pkg), "p:example.com/v1:Node"))
	assert.NotContains(t, schemaText(t, pkg), "Unused")
	assert.Equal(t, []any{"trees", true}, []any{pkg.API.Kinds[0].Plural, pkg.API.Kinds[0].Namespaced})
}

func TestBothVersionsOfOpenAPIGiveTheSameSchema(t *testing.T) {
	v2 := swagger("v1.0.0", recursive)
	head, definitions, _ := strings.Cut(v2, "definitions:\n")
	v3 := strings.Replace(head, `swagger: "2.0"`, `openapi: "3.0.0"`, 1) + "components:\n schemas:\n" + definitions
	v3 = strings.Replace(v3, `{$ref: "#/definitions/example.v1.Node"}`, `{default: {}, allOf: [{$ref: "#/definitions/example.v1.Node"}]}`, 1)
	v3 = strings.ReplaceAll(v3, "#/definitions/", "#/components/schemas/")
	assert.Equal(t, schemaText(t, load(t, v2)), schemaText(t, load(t, v3)))
}

func TestNewestServerWins(t *testing.T) {
	older := swagger("v1.9.0", "example.v1.Node: {required: [gone], properties: {size: {type: string}, gone: {type: string}}}")
	newer := swagger("v1.10.0", "example.v1.Node: {properties: {size: {type: boolean}}}")
	for _, both := range []string{older + "---\n" + newer, newer + "---\n" + older} {
		assert.Equal(t, map[string]string{"size": "boolean", "gone": "string"}, typeFields(t, specOf(t, load(t, both)), "p:example.com/v1:Node"))
	}
}

func TestOnlyWhatTheGroupsReachIsKept(t *testing.T) {
	fromFile := load(t, readFile(t, pinnedSpecs+"kubernetes-1.34.json"), "policy")
	fromBuiltin, err := schema.Load(schema.Sources{Groups: []string{"policy"}})
	require.NoError(t, err)
	for _, pkg := range []*schema.Package{fromFile, fromBuiltin} {
		text := schemaText(t, pkg)
		assert.Contains(t, text, "policy/v1:PodDisruptionBudgetSpecPatch")
		assert.Contains(t, text, "meta/v1:LabelSelector")
		assert.NotContains(t, text, "admissionregistration")
	}
	assert.NotNil(t, fromFile.Parameter, "the plugin knows only its own groups")
	assert.Nil(t, fromBuiltin.Parameter)
}
