package builtin

import (
	"strings"
	"sync"

	"k8s.io/kube-openapi/pkg/validation/spec"
)

// RefPrefix is what precedes a definition's name in a reference to it.
const RefPrefix = "#/components/schemas/"

var parsed sync.Map // a definition's name → *spec.Schema

// Definition returns the schema with a name, or the one that a reference points to. The caller must not change it.
func Definition(nameOrRef string) (*spec.Schema, bool) {
	name := strings.TrimPrefix(nameOrRef, RefPrefix)
	if known, ok := parsed.Load(name); ok {
		return known.(*spec.Schema), true
	}
	definition := &spec.Schema{}
	raw, ok := snapshot().Definitions[name]
	if !ok || definition.UnmarshalJSON(raw) != nil {
		return nil, false
	}
	parsed.Store(name, definition)
	return definition, true
}
