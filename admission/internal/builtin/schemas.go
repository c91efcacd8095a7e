package builtin

import (
	"fmt"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/cel/openapi/resolver"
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

// Resolver gives the schemas of built-in kinds to CEL's type checker.
type Resolver struct{}

// ResolveSchema returns a kind's schema with its references filled in.
func (Resolver) ResolveSchema(gvk schema.GroupVersionKind) (*spec.Schema, error) {
	for _, r := range Resources() {
		if r.GroupVersionKind == gvk {
			return resolver.PopulateRefs(Definition, RefPrefix+r.Definition)
		}
	}
	return nil, fmt.Errorf("cannot resolve %v: %w", gvk, resolver.ErrSchemaNotFound)
}
