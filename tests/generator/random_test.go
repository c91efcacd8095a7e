package generator

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

type object = map[string]any

// fragments make up random names. Most are words that some language or generator has a use for.
var fragments = strings.Fields(`a b Args Array Builder Dict Input List Map Output Patch Ptr Resource State Type Value
	id urn get new class default in is object type self this string int list map name spec status items value
	- . _ $ / * " \ 0 9 é`)

type randomSchemas struct{ *rand.Rand }

func (r randomSchemas) name() string {
	var name strings.Builder
	for range 1 + r.IntN(3) {
		name.WriteString(fragments[r.IntN(len(fragments))])
	}
	return name.String()
}

func (r randomSchemas) object(depth int) object {
	properties, required := object{}, []string{}
	for range 1 + r.IntN(5) {
		name := r.name()
		if _, repeated := properties[name]; !repeated && r.IntN(4) == 0 {
			required = append(required, name)
		}
		properties[name] = r.schema(depth - 1)
	}
	return object{"type": "object", "properties": properties, "required": required, "description": r.name() + r.name(),
		"x-kubernetes-preserve-unknown-fields": r.IntN(6) == 0}
}

func (r randomSchemas) schema(depth int) object {
	leaves := []object{
		{"type": "string", "nullable": true},
		{"type": "boolean", "default": false},
		{"type": "number"},
		{"type": "integer"},
		{"type": "integer", "format": "int32"},
		{"type": "object"},
		{"type": "string", "enum": []string{r.name(), r.name(), r.name()}},
		{"x-kubernetes-int-or-string": true},
		{"x-kubernetes-preserve-unknown-fields": true},
	}
	switch choice := r.IntN(5); {
	case depth <= 0 || choice < 2:
		return leaves[r.IntN(len(leaves))]
	case choice == 2:
		return object{"type": "array", "items": r.schema(depth - 1)}
	case choice == 3:
		return object{"type": "object", "additionalProperties": r.schema(depth - 1)}
	}
	return r.object(depth)
}

// randomDefinitions returns definitions whose kinds look like forms of each other.
func randomDefinitions(t *testing.T, seed uint64, count int) map[string][]byte {
	t.Helper()
	r := randomSchemas{rand.New(rand.NewPCG(seed, 0))}
	documents := map[string][]byte{}
	for i := range count {
		kind := "A" + fragments[r.IntN(16)]
		definition, err := json.Marshal(definitionOf("random.example.com", kind, r.object(5)))
		require.NoError(t, err)
		documents[fmt.Sprintf("seed %d, definition %d", seed, i)] = definition
	}
	return documents
}

func definitionOf(group, kind string, root object) object {
	return object{
		"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
		"spec": object{
			"group": group, "scope": "Cluster", "names": object{"kind": kind, "plural": strings.ToLower(kind) + "s"},
			"versions": []object{{"name": "v1", "served": true, "storage": true, "schema": object{"openAPIV3Schema": root}}},
		},
	}
}
