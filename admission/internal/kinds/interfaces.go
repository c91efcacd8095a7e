package kinds

import (
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/defaults"
)

// The catalog is the admission.ObjectInterfaces that plugins are given. Every object carries its own kind.

func (c *Catalog) GetObjectCreater() runtime.ObjectCreater                       { return c }
func (c *Catalog) GetObjectTyper() runtime.ObjectTyper                           { return c }
func (c *Catalog) GetObjectDefaulter() runtime.ObjectDefaulter                   { return c }
func (c *Catalog) GetObjectConvertor() runtime.ObjectConvertor                   { return c }
func (c *Catalog) GetEquivalentResourceMapper() runtime.EquivalentResourceMapper { return c }

// New returns an empty object of a kind.
func (c *Catalog) New(gvk schema.GroupVersionKind) (runtime.Object, error) {
	kind := c.Lookup(gvk)
	if kind == nil {
		return nil, fmt.Errorf("no kind %v is defined", gvk)
	}
	return kind.empty(), nil
}

// ObjectKinds returns the kind that an object carries.
func (c *Catalog) ObjectKinds(object runtime.Object) ([]schema.GroupVersionKind, bool, error) {
	return []schema.GroupVersionKind{object.GetObjectKind().GroupVersionKind()}, false, nil
}

// Recognizes reports whether a kind is defined.
func (c *Catalog) Recognizes(gvk schema.GroupVersionKind) bool {
	return c.Lookup(gvk) != nil
}

// Default fills in an object's defaults.
func (c *Catalog) Default(object runtime.Object) {
	schemaless, ok := object.(*unstructured.Unstructured)
	if !ok {
		defaults.Apply(object)
	} else if kind := c.Lookup(schemaless.GroupVersionKind()); kind != nil && kind.custom != nil {
		_, _ = kind.custom.coerce(schemaless.Object) // The server's defaulter cannot fail either.
	}
}

// SeenAs reports whether an object of the kind is known in full in another version. The conversions of built-in
// kinds are private to the server, and a conversion webhook is not called.
func (k *Kind) SeenAs(gvk schema.GroupVersionKind) bool {
	return gvk == k.GroupVersionKind || k.custom != nil && !k.custom.webhookConverted
}

// Convert copies an object into another, which keeps its kind. Where SeenAs is false, it copies only the metadata.
func (c *Catalog) Convert(in, out, _ any) error {
	from, to := in.(runtime.Object), out.(runtime.Object)
	gvk := to.GetObjectKind().GroupVersionKind()
	plain, err := Plain(from)
	if err != nil {
		return err
	}
	if kind := c.Lookup(from.GetObjectKind().GroupVersionKind()); kind == nil || !kind.SeenAs(gvk) {
		plain = map[string]any{"metadata": plain["metadata"]}
	}
	plain["apiVersion"], plain["kind"] = gvk.ToAPIVersionAndKind()
	if schemaless, ok := to.(*unstructured.Unstructured); ok {
		schemaless.Object = plain
		return nil
	}
	reflect.ValueOf(to).Elem().SetZero()
	return runtime.DefaultUnstructuredConverter.FromUnstructured(plain, to)
}

// ConvertToVersion returns a copy of an object in another version.
func (c *Catalog) ConvertToVersion(in runtime.Object, version runtime.GroupVersioner) (runtime.Object, error) {
	from := in.GetObjectKind().GroupVersionKind()
	gvk, ok := version.KindForGroupVersionKinds([]schema.GroupVersionKind{from})
	if !ok {
		return nil, fmt.Errorf("%v has no version in %s", from, version.Identifier())
	}
	out, err := c.New(gvk)
	if err != nil {
		return nil, err
	}
	return out, c.Convert(in, out, nil)
}

// ConvertFieldLabel leaves a field selector as it is.
func (c *Catalog) ConvertFieldLabel(_ schema.GroupVersionKind, label, value string) (string, string, error) {
	return label, value, nil
}

// EquivalentResourcesFor returns the resources that hold the same objects, for matchPolicy Equivalent.
func (c *Catalog) EquivalentResourcesFor(resource schema.GroupVersionResource, _ string) []schema.GroupVersionResource {
	groupKind := c.kinds[resource.GroupResource()]
	versions := c.versions[groupKind]
	// Events are the one kind that two groups serve.
	if core, own := (schema.GroupKind{Kind: "Event"}), (schema.GroupKind{Group: "events.k8s.io", Kind: "Event"}); groupKind == core || groupKind == own {
		versions = slices.Concat(c.versions[core], c.versions[own])
	}
	equivalents := make([]schema.GroupVersionResource, len(versions))
	for i, kind := range versions {
		equivalents[i] = kind.GroupVersionResource()
	}
	return equivalents
}

// KindFor returns the kind of a resource.
func (c *Catalog) KindFor(resource schema.GroupVersionResource, _ string) schema.GroupVersionKind {
	return c.kinds[resource.GroupResource()].WithVersion(resource.Version)
}
