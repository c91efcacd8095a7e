package lint

import (
	"encoding/json"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/builtin"
	"github.com/k8spolicy/pulumi-k8spolicy/internal/apiversions"
	packages "github.com/k8spolicy/pulumi-k8spolicy/schema"
)

var definitionKind = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}

// definition is what a CustomResourceDefinition says of one version.
type definition struct {
	served bool
	// schema is the openAPIV3Schema, if there is one.
	schema []byte
}

// definition returns nil for a kind that nothing in sight defines.
func (w *world) definition(kind schema.GroupVersionKind) *definition {
	if d, cached := w.definitions[kind]; cached || w.alone {
		return d
	}
	w.definitions[kind] = pinnedDefinition(kind)
	for _, crd := range w.byKind[definitionKind] {
		if crd.text("spec", "group") == kind.Group && crd.text("spec", "names", "kind") == kind.Kind && crd.knows("spec") && !crd.Partial {
			w.definitions[kind] = crd.defines(kind.Version)
			break
		}
	}
	return w.definitions[kind]
}

var pinned = sync.OnceValues(packages.Builtin)

// pinnedDefinition returns the provider's own schema of an Open Cluster Management kind, or nil.
func pinnedDefinition(kind schema.GroupVersionKind) *definition {
	if kind.Group != apiversions.OCMGroup {
		return nil
	}
	if pkg, err := pinned(); err == nil {
		for _, known := range pkg.API.Kinds {
			if known.APIVersion() == kind.GroupVersion().String() && known.Name == kind.Kind {
				return &definition{served: true, schema: known.Validation}
			}
		}
	}
	return nil
}

func (s *subject) text(fields ...string) string {
	text, _, _ := unstructured.NestedString(s.Object, fields...)
	return text
}

// defines reads a v1 definition, or a v1beta1 one, which may hold its version and its schema at the top.
func (s *subject) defines(version string) *definition {
	d := &definition{served: s.text("spec", "version") == version}
	openAPI, _, _ := unstructured.NestedFieldNoCopy(s.Object, "spec", "validation", "openAPIV3Schema")
	listed, _, _ := unstructured.NestedFieldNoCopy(s.Object, "spec", "versions")
	versions, _ := listed.([]any)
	for _, entry := range versions {
		if fields, _ := entry.(map[string]any); fields["name"] == version {
			d.served = fields["served"] != false
			if own, found, _ := unstructured.NestedFieldNoCopy(fields, "schema", "openAPIV3Schema"); found {
				openAPI = own
			}
		}
	}
	if openAPI != nil {
		d.schema, _ = json.Marshal(openAPI)
	}
	return d
}

// schemaOf returns nil for a kind that is neither built in nor defined in sight.
func (w *world) schemaOf(kind schema.GroupVersionKind) *spec.Schema {
	d := w.definition(kind)
	if d == nil {
		return builtinSchema(kind)
	}
	var custom spec.Schema
	if json.Unmarshal(d.schema, &custom) != nil || len(custom.Properties) == 0 {
		return nil
	}
	// A definition need not repeat what every object has.
	if model := builtinSchema(schema.GroupVersionKind{Version: v1, Kind: "ConfigMap"}); model != nil {
		for _, name := range []string{"apiVersion", "kind", "metadata"} {
			custom.Properties[name] = model.Properties[name]
		}
	}
	return &custom
}

var builtinSchemas sync.Map

func builtinSchema(kind schema.GroupVersionKind) *spec.Schema {
	found, cached := builtinSchemas.Load(kind)
	if !cached {
		found, _ = builtin.Resolver{}.ResolveSchema(kind)
		builtinSchemas.Store(kind, found)
	}
	return found.(*spec.Schema)
}

// kindOf returns the name of a resource's kind, or "".
func (w *world) kindOf(resource schema.GroupVersionResource) string {
	if crds := w.named(definitionKind, resource.GroupResource().String()); len(crds) > 0 && resource.Group != "" {
		return crds[0].text("spec", "names", "kind")
	}
	for _, known := range builtin.Resources() {
		if known.GroupVersionResource() == resource {
			return known.Kind
		}
	}
	return ""
}
