package goapi

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-tools/pkg/crd"
)

type jsonSchema = apiextensionsv1.JSONSchemaProps

// meaning reduces a CRD to a form in which equivalent ones are equal. Of what affects a server, it leaves out only
// the losses that docs/go-api.md lists.
func meaning(t *testing.T, definition apiextensionsv1.CustomResourceDefinition) (plain any) {
	t.Helper()
	spec := definition.Spec.DeepCopy()
	apiextensionsv1.SetDefaults_CustomResourceDefinitionSpec(spec)
	spec.Conversion = nil
	spec.Versions = slices.DeleteFunc(spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return !v.Served })
	slices.SortFunc(spec.Versions, func(a, b apiextensionsv1.CustomResourceDefinitionVersion) int { return strings.Compare(a.Name, b.Name) })
	for i, version := range spec.Versions {
		if sub := version.Subresources; sub != nil && sub.Status == nil && sub.Scale == nil {
			spec.Versions[i].Subresources = nil
		}
		dropObjectFields(version.Schema.OpenAPIV3Schema)
		crd.EditSchema(version.Schema.OpenAPIV3Schema, normalizer{})
	}
	data, err := json.Marshal(spec)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &plain))
	return plain
}

// dropObjectFields removes the properties that the server gives every object.
func dropObjectFields(schema *jsonSchema) {
	for _, name := range []string{"apiVersion", "kind", "metadata"} {
		delete(schema.Properties, name)
	}
}

type normalizer struct{}

func (n normalizer) Visit(schema *jsonSchema) crd.SchemaVisitor {
	if schema != nil {
		dropProse(schema)
		dropRedundancy(schema)
		dropWhatNoMarkerStates(schema)
	}
	return n
}

func dropWhatNoMarkerStates(schema *jsonSchema) {
	schema.OneOf, schema.AnyOf, schema.AllOf, schema.Not = nil, nil, nil, nil
	var element *jsonSchema
	if schema.Items != nil {
		element = schema.Items.Schema
	} else if schema.AdditionalProperties != nil {
		element = schema.AdditionalProperties.Schema
	}
	if element != nil && element.XPreserveUnknownFields != nil && len(element.Properties) > 0 {
		element.MinProperties, element.MaxProperties = nil, nil
	}
}

func dropProse(schema *jsonSchema) {
	schema.Description, schema.Title, schema.Example, schema.ExternalDocs = "", "", nil, nil
}

func dropRedundancy(schema *jsonSchema) {
	slices.Sort(schema.Required)
	if schema.Type == "integer" && schema.Format == "int64" {
		schema.Format = ""
	}
	if schema.XListType != nil && *schema.XListType == "atomic" {
		schema.XListType = nil
	}
	if schema.XMapType != nil && *schema.XMapType == "granular" {
		schema.XMapType = nil
	}
	if schema.XEmbeddedResource {
		dropObjectFields(schema)
	}
	for name, property := range schema.Properties {
		if schema.XPreserveUnknownFields != nil && property.XPreserveUnknownFields != nil && property.Type == "" {
			delete(schema.Properties, name)
		}
	}
}
