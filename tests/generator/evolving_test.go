package generator

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/schema"
)

// evolving is a set of definitions that change at random.
type evolving struct {
	randomSchemas
	// roots are schemas by group and kind.
	roots map[[2]string]object
}

func newEvolving(seed uint64) *evolving {
	e := &evolving{randomSchemas{rand.New(rand.NewPCG(seed, 1))}, map[[2]string]object{}}
	for _, kind := range []string{"A", "B"} {
		e.roots[[2]string{"random.example.com", kind}] = object{"type": "object", "properties": object{"spec": e.object(3), "status": e.object(2)}}
	}
	for range 6 {
		e.copyAField()
	}
	return e
}

// anObject returns the properties of some object.
func (e *evolving) anObject() object {
	var all []object
	var collect func(s object)
	collect = func(s object) {
		for _, key := range []string{"items", "additionalProperties"} {
			if element, ok := s[key].(object); ok {
				collect(element)
			}
		}
		if properties, ok := s["properties"].(object); ok {
			all = append(all, properties)
			for _, name := range slices.Sorted(maps.Keys(properties)) {
				collect(properties[name].(object))
			}
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(e.roots), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		collect(e.roots[key])
	}
	return all[e.IntN(len(all))]
}

func (e *evolving) fieldOf(properties object) string {
	return slices.Sorted(maps.Keys(properties))[e.IntN(len(properties))]
}

func clone(schema any) (copied object) {
	text, _ := json.Marshal(schema) // It is made of JSON's types.
	_ = json.Unmarshal(text, &copied)
	return copied
}

func (e *evolving) copyOfAnObject() object {
	return clone(object{"type": "object", "properties": e.anObject()})
}

func (e *evolving) copyAField() {
	source := e.anObject()
	e.anObject()[e.name()] = clone(source[e.fieldOf(source)])
}

func (e *evolving) edit() {
	properties := e.anObject()
	field := e.fieldOf(properties)
	switch e.IntN(8) {
	case 0:
		e.copyAField()
	case 1: // Two fields become alike.
		other := e.anObject()
		properties[field] = clone(other[e.fieldOf(other)])
	case 2:
		if len(properties) > 1 {
			delete(properties, field)
		}
	case 3: // A field that wants another's property.
		properties[[]string{strings.ToUpper(field), field + "_", "_" + field, strings.Trim(field, "-._$/*") + "Value"}[e.IntN(4)]] = e.schema(1)
	case 4:
		values := []any{e.name(), "A"}
		if earlier, ok := properties[field].(object)["enum"].([]any); ok {
			values = append(values, earlier...)
		}
		properties[field] = object{"type": "string", "enum": append(values, "a")}
	case 5: // A kind that wants another's name or module.
		group := []string{"random.example.com", "random.example.com", "random.example.org"}[e.IntN(3)]
		kind := []string{"ASpec", "AList", "APatch", "AResult", "BStatus", "LookupA"}[e.IntN(6)]
		e.roots[[2]string{group, kind}] = object{"type": "object", "properties": object{"spec": e.copyOfAnObject()}}
	default:
		properties[e.name()] = e.schema(2)
	}
}

func (e *evolving) sources(t *testing.T) schema.Sources {
	documents := map[string][]byte{}
	for key, root := range e.roots {
		var err error
		documents[key[0]+key[1]], err = json.Marshal(definitionOf(key[0], key[1], root))
		require.NoError(t, err)
	}
	return schema.Sources{Name: "upgraded", Documents: documents}
}
