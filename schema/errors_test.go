package schema_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/schema"
)

// failure returns the lines of the error for a file, which they call "in".
func failure(t *testing.T, content string, groups ...string) []string {
	t.Helper()
	path := writeFile(t, content)
	_, err := schema.Load(schema.Sources{Paths: []string{path}, Groups: groups})
	require.Error(t, err)
	return strings.Split(strings.ReplaceAll(err.Error(), path, "in"), "\n")
}

func TestUnusableInput(t *testing.T) {
	whole := readFile(t, pinnedSpecs+"kubernetes-1.34.json")
	nested := strings.Repeat("{type: array, items: ", 70) + "{type: string}" + strings.Repeat("}", 70)
	bomb, doubling := "a0: &a0 [x, x]\n", "example.v1.Node: {$ref: '#/definitions/N39'}\n  N0: {type: string}"
	for i := 1; i < 40; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [*a%d, *a%d]\n", i, i, i-1, i-1)
		doubling += fmt.Sprintf("\n  N%d: {properties: {a: {$ref: '#/definitions/N%d'}, b: {$ref: '#/definitions/N%[2]d'}}}", i, i-1)
	}
	for name, test := range map[string]struct{ content, want string }{
		"empty":          {"", `^in:1: the file is empty`},
		"only comments":  {"# nothing\n---\n", `^in:1: the file is empty`},
		"truncated":      {whole[:len(whole)/2], `^in:\d+: .*(end|EOF)`},
		"other JSON":     {`{"name": "left-pad"}`, `^in:1: this is neither an OpenAPI document nor a CustomResourceDefinition`},
		"prose":          {"hello", `^in:1: expected an object`},
		"other kinds":    {"apiVersion: v1\nkind: Pod", `^found no kind to generate in \["in"\]`},
		"other API":      {`{"openapi": "3.0.0", "paths": {"/pets": {}}}`, `^found no kind to generate`},
		"wrong sections": {`{"swagger": "2.0", "definitions": []}`, `^in:1: this is not a valid OpenAPI document`},
		"dangling ref": {swagger("v1", "example.v1.Node:\n    properties:\n      a: {$ref: '#/definitions/Gone'}"),
			`^in:13: the \$ref "#/definitions/Gone" refers to nothing`},
		"unknown type": {swagger("v1", "example.v1.Node: {type: text}"), `^in:11: "text" is not a type`},
		"kind as a path": {strings.ReplaceAll(swagger("v1", recursive), "kind: Tree", "kind: ../../Tree"),
			`^no API server can serve the kind "../../Tree"`},
		"group as code": {swagger("v1", `example.v1.Node: {properties: {a: {}}, x-kubernetes-group-version-kind: [{group: '")', version: v1, kind: Node}]}`),
			`^no API server can serve the group and version of the type`},
		"doubling refs": {swagger("v1", doubling), `more than the limit of 1000000 fields`},
		"too deep":      {withSpec("{a: " + nested + "}"), `^in:11: .* is nested deeper than the limit of 64 schemas`},
		"alias bomb":    {bomb, `^in:\d+: aliases expand beyond the limit`},
	} {
		t.Run(name, func(t *testing.T) {
			lines := failure(t, test.content)
			require.Len(t, lines, 1)
			assert.Regexp(t, test.want, lines[0])
		})
	}
	assert.Equal(t, []string{`unknown group "apps": the input has admissionregistration.k8s.io, core, policy`}, failure(t, whole, "policy", "apps"))
}

func TestTooManyTypesAreRefused(t *testing.T) {
	if testing.Short() {
		t.Skip("it converts 20,000 types")
	}
	var properties strings.Builder
	for i := range 20_001 {
		fmt.Fprintf(&properties, "p%d: {type: string, enum: [v%d]}, ", i, i)
	}
	lines := failure(t, withSpec("{"+properties.String()+"}"))
	require.Len(t, lines, 1)
	assert.Contains(t, lines[0], "the limit for one package is 20000")
}

func TestEveryFaultOfADefinitionIsReported(t *testing.T) {
	const root = "spec.versions[0].schema.openAPIV3Schema"
	assert.Equal(t, []string{
		`in:4: spec.group is "../up", but must be a lower-case domain name with a dot`,
		`in:6: spec.names.kind is missing`,
		`in:5: spec.scope is "Global", but must be Namespaced or Cluster`,
		`in:20: spec.versions[1].name repeats an earlier version`,
		`in:15: ` + root + `.properties.list.items is missing`,
		`in:17: ` + root + `.properties.ref.$ref is not allowed in a CustomResourceDefinition`,
		`in:17: ` + root + `.properties.ref.type is missing`,
		`in:18: ` + root + `.properties.short.maxLength must be an integer`,
		`in:16: ` + root + `.properties["ty.po"].type is "strnig", but must be object, array, string, integer, number or boolean`,
		`in:13: ` + root + `.required must be a list`,
		`in:20: spec.versions[1].schema.openAPIV3Schema is missing`,
		`in:22: apiVersion must be apiextensions.k8s.io/v1 or apiextensions.k8s.io/v1beta1`,
		`in:22: spec is missing`,
	}, failure(t, `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
spec:
  group: ../up
  scope: Global
  names: {plural: things}
  versions:
    - name: v1
      served: true
      schema:
        openAPIV3Schema:
          type: object
          required: true
          properties:
            list: {type: array}
            ty.po: {type: strnig}
            ref: {$ref: elsewhere}
            short: {type: string, maxLength: few}

    - {name: v1, served: true}
---
kind: CustomResourceDefinition
`))
}
