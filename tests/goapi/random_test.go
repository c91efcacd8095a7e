package goapi

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

type object = map[string]any

// schemas makes random structural schemas.
type schemas struct{ *rand.Rand }

func (s schemas) text() string {
	pieces := []string{"a", "B", "id", "-", ".", "$", "1", " ", "*/", "é", "deepCopy", "type", "=", ";", "{", ":"}
	return pieces[s.IntN(len(pieces))] + pieces[s.IntN(len(pieces))]
}

func (s schemas) hostileText() string {
	pieces := []string{"\n+optional", `"`, "`", "''", ",", `\`, "\r", "\ufeff", "\u2028"}
	return s.text() + pieces[s.IntN(len(pieces))] + s.text()
}

// some adds each of the keywords to schema half of the time.
func (s schemas) some(schema object, keywords ...any) object {
	for i := 0; i < len(keywords); i += 2 {
		if s.IntN(2) == 0 {
			schema[keywords[i].(string)] = keywords[i+1]
		}
	}
	return schema
}

func (s schemas) scalar() object {
	switch s.IntN(9) {
	case 0:
		return s.some(object{"type": "string"}, "maxLength", 5, "pattern", s.hostileText(), "format", "uuid")
	case 1:
		return s.some(object{"type": "string", "enum": []any{s.hostileText(), s.text()}}, "minLength", 1)
	case 2:
		return s.some(object{"type": "integer"}, "format", "int32", "minimum", -3, "enum", []any{1, 2})
	case 3:
		return s.some(object{"type": "number"}, "maximum", 1e-3, "multipleOf", 0.5)
	case 4:
		return s.some(object{"type": "string", "format": []string{"byte", "date-time"}[s.IntN(2)]}, "maxLength", 50)
	case 5:
		return s.some(object{"x-kubernetes-int-or-string": true}, "pattern", "^a", "enum", []any{1, "a"})
	case 6:
		return object{"x-kubernetes-preserve-unknown-fields": true}
	case 7:
		return s.some(object{"type": "object"}, "x-kubernetes-preserve-unknown-fields", true, "maxProperties", 3)
	default:
		return object{"type": "boolean"}
	}
}

func (s schemas) any(depth int) (schema object) {
	switch choice := s.IntN(5); {
	case depth == 0 || choice < 2:
		schema = s.scalar()
	case choice == 2:
		schema = s.some(object{"type": "array", "items": s.any(depth - 1)}, "maxItems", 4)
	case choice == 3:
		schema = s.some(object{"type": "object", "additionalProperties": s.any(depth - 1)},
			"minProperties", 1, "x-kubernetes-map-type", "atomic")
	default:
		schema = s.some(s.object(depth-1), "minProperties", 1, "x-kubernetes-map-type", "atomic")
	}
	if s.IntN(4) == 0 {
		schema["x-kubernetes-validations"] = []any{object{"rule": "self == self", "message": s.hostileText()}}
	}
	return s.some(schema, "description", s.hostileText())
}

func (s schemas) object(depth int) object {
	properties, name := object{}, ""
	for range 1 + s.IntN(4) {
		property := s.some(s.any(depth), "nullable", true)
		if property["type"] == "string" {
			s.some(property, "default", s.hostileText())
		}
		name = s.text()
		properties[name] = property
	}
	return s.some(object{"type": "object", "properties": properties},
		"required", []any{name}, "x-kubernetes-preserve-unknown-fields", true)
}

func TestRandomSchemasCompileAndRoundTrip(t *testing.T) {
	dir := t.TempDir()
	for seed := range uint64(50) {
		plural := fmt.Sprintf("things%d", seed)
		root := schemas{rand.New(rand.NewPCG(seed, 0))}.object(4)
		data, err := json.Marshal(object{
			"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
			"metadata": object{"name": plural + ".random.example.com"},
			"spec": object{
				"group": "random.example.com", "scope": "Cluster",
				"names":    object{"kind": fmt.Sprintf("Thing%d", seed), "plural": plural},
				"versions": []any{object{"name": "v1", "served": true, "storage": true, "schema": object{"openAPIV3Schema": root}}},
			},
		})
		require.NoError(t, err)
		harness.Write(t, dir, plural+".json", string(data))
	}
	harness.Run(t, ".", harness.Path("scripts", "compile-goapi.sh"), assertRoundTrip(t, dir))
}
