// Package kinds knows each kind of object as an API server does: its resource, its schema, how it is decoded
// and defaulted, and which other versions it can be seen in. Built-in kinds come from package builtin, and custom
// ones from their CustomResourceDefinitions.
package kinds

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/cel/openapi/resolver"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/builtin"
)

// Kind is one version of a kind.
type Kind struct {
	builtin.Resource
	// custom is nil for a built-in kind.
	custom *customVersion
	merger *merger
}

// Catalog holds the built-in kinds and those defined since. Once nothing more is defined, it is safe to share.
type Catalog struct {
	versions map[schema.GroupKind][]*Kind
	kinds    map[schema.GroupResource]schema.GroupKind
}

// New returns a catalog of the built-in kinds.
func New() *Catalog {
	c := &Catalog{versions: map[schema.GroupKind][]*Kind{}, kinds: map[schema.GroupResource]schema.GroupKind{}}
	for _, r := range builtin.Resources() {
		c.add(r, nil)
	}
	return c
}

func (c *Catalog) add(r builtin.Resource, custom *customVersion) {
	kind := &Kind{Resource: r, custom: custom}
	kind.merger = &merger{kind: kind}
	c.versions[r.GroupKind()] = append(c.versions[r.GroupKind()], kind)
	c.kinds[r.GroupVersionResource().GroupResource()] = r.GroupKind()
}

// Lookup returns a kind, or nil if nothing defines it. A version of a built-in kind that the snapshot lacks has
// the same resource as the others, but no schema.
func (c *Catalog) Lookup(gvk schema.GroupVersionKind) *Kind {
	versions := c.versions[gvk.GroupKind()]
	for _, kind := range versions {
		if kind.Version == gvk.Version {
			return kind
		}
	}
	if len(versions) == 0 || versions[0].custom != nil || !hasGoType(gvk) {
		return nil
	}
	return &Kind{Resource: builtin.Resource{GroupVersionKind: gvk, Plural: versions[0].Plural, Namespaced: versions[0].Namespaced}}
}

// Undefined stands in for a kind that nothing defines. Its objects are taken as they are written.
func Undefined(gvk schema.GroupVersionKind, namespaced bool) *Kind {
	return &Kind{Resource: builtin.Resource{GroupVersionKind: gvk, Namespaced: namespaced}}
}

// Custom reports whether a CustomResourceDefinition defines the kind.
func (k *Kind) Custom() bool {
	return k.custom != nil
}

// Resources returns every version of every kind, in a stable order.
func (c *Catalog) Resources() []builtin.Resource {
	var resources []builtin.Resource
	byName := func(a, b schema.GroupKind) int { return cmp.Compare(a.String(), b.String()) }
	for _, groupKind := range slices.SortedFunc(maps.Keys(c.versions), byName) {
		for _, kind := range c.versions[groupKind] {
			resources = append(resources, kind.Resource)
		}
	}
	return resources
}

// Mapper maps between the catalog's kinds and their resources.
func (c *Catalog) Mapper() meta.RESTMapper {
	return builtin.MapperOf(c.Resources())
}

// ResolveSchema returns a kind's schema with its references filled in.
func (c *Catalog) ResolveSchema(gvk schema.GroupVersionKind) (*spec.Schema, error) {
	kind := c.Lookup(gvk)
	if kind == nil {
		return nil, fmt.Errorf("cannot resolve %v: %w", gvk, resolver.ErrSchemaNotFound)
	}
	return resolver.PopulateRefs(kind.definition, builtin.RefPrefix+kind.Definition)
}

// definition follows a reference in the kind's schema.
func (k *Kind) definition(ref string) (*spec.Schema, bool) {
	if k.custom != nil && ref == builtin.RefPrefix+k.Definition {
		return k.custom.openAPI(k.GroupVersionKind)
	}
	return builtin.Definition(ref)
}
