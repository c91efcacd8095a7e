package kinds

import (
	"errors"
	"fmt"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/builtin"
)

const objectMetaDefinition = "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta"

// CRD is the kind of a CustomResourceDefinition.
func CRD() schema.GroupVersionKind {
	return apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition")
}

type customVersion struct {
	schema           func() (*structural.Structural, error)
	statusIsApart    bool
	webhookConverted bool
}

// Define adds the served versions of a v1 CustomResourceDefinition, in place of any earlier definition.
func (c *Catalog) Define(object map[string]any) error {
	var crd apiextensionsv1.CustomResourceDefinition
	if _, err := Unmarshal(object, &crd); err != nil {
		return err
	}
	if crd.Spec.Group == "" || crd.Spec.Names.Kind == "" || crd.Spec.Names.Plural == "" {
		return &FieldError{Path: "spec", Err: errors.New("spec.group, spec.names.kind and spec.names.plural are required")}
	}
	groupKind := schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}
	delete(c.versions, groupKind)
	for _, version := range crd.Spec.Versions {
		if !version.Served {
			continue
		}
		c.add(builtin.Resource{
			GroupVersionKind: groupKind.WithVersion(version.Name),
			Plural:           crd.Spec.Names.Plural,
			Namespaced:       crd.Spec.Scope != apiextensionsv1.ClusterScoped,
			Definition:       "custom",
		}, &customVersion{
			schema:           sync.OnceValues(func() (*structural.Structural, error) { return structuralOf(version.Schema) }),
			statusIsApart:    version.Subresources != nil && version.Subresources.Status != nil,
			webhookConverted: crd.Spec.Conversion != nil && crd.Spec.Conversion.Strategy == apiextensionsv1.WebhookConverter,
		})
	}
	return nil
}

func structuralOf(validation *apiextensionsv1.CustomResourceValidation) (*structural.Structural, error) {
	if validation == nil || validation.OpenAPIV3Schema == nil {
		return nil, errors.New("it has no schema")
	}
	var props apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(validation.OpenAPIV3Schema, &props, nil); err != nil {
		return nil, err
	}
	s, err := structural.NewStructural(&props)
	if err != nil {
		return nil, err
	}
	s = s.DeepCopy() // PruneDefaults changes defaults that props shares.
	return s, defaulting.PruneDefaults(s)
}

// coerce prunes and defaults an object in place, and returns the paths that it dropped.
func (v *customVersion) coerce(object map[string]any) ([]string, error) {
	s, err := v.schema()
	if err != nil {
		return nil, fmt.Errorf("its CustomResourceDefinition is unusable: %w", err)
	}
	dropped := pruning.PruneWithOptions(object, s, true, structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
	defaulting.PruneNonNullableNullsWithoutDefaults(object, s)
	invalid, droppedMetadata := objectmeta.CoerceWithOptions(nil, object, s, true, objectmeta.CoerceOptions{ReturnUnknownFieldPaths: true})
	if invalid != nil {
		return nil, &FieldError{Path: invalid.Field, Err: fmt.Errorf("%s: %s", invalid.Field, invalid.Detail)}
	}
	defaulting.Default(object, s)
	return append(dropped, droppedMetadata...), nil
}

// openAPI returns the schema as the server publishes it: with the fields that every object has.
func (v *customVersion) openAPI(gvk schema.GroupVersionKind) (*spec.Schema, bool) {
	s, err := v.schema()
	if err != nil {
		return nil, false
	}
	published := s.DeepCopy().Unfold().ToKubeOpenAPI()
	published.SetProperty("apiVersion", *spec.StringProperty())
	published.SetProperty("kind", *spec.StringProperty())
	published.SetProperty("metadata", *spec.RefSchema(builtin.RefPrefix + objectMetaDefinition))
	published.AddExtension("x-kubernetes-group-version-kind", []any{map[string]any{"group": gvk.Group, "version": gvk.Version, "kind": gvk.Kind}})
	return published, true
}

// StatusIsApart reports whether the kind's status is written only through its status subresource.
func (k *Kind) StatusIsApart() bool {
	return k.custom == nil || k.custom.statusIsApart
}
