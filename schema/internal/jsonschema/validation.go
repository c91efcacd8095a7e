package jsonschema

import (
	"encoding/json"
	"maps"

	"k8s.io/kube-openapi/pkg/schemamutation"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// Validation returns a custom resource's schema for [model.Kind]: without prose, and without what a server adds
// when it publishes one, which is the kind and the references to object metadata.
func Validation(root *spec.Schema) json.RawMessage {
	walker := schemamutation.Walker{RefCallback: schemamutation.RefCallbackNoop, SchemaCallback: func(schema *spec.Schema) *spec.Schema {
		if RefOf(schema) != "" {
			return &spec.Schema{SchemaProps: spec.SchemaProps{Type: spec.StringOrArray{"object"}}}
		}
		bare := *schema
		bare.Description, bare.Title, bare.Example, bare.ExternalDocs, bare.ExtraProps = "", "", nil, nil, nil
		bare.Extensions = maps.Clone(schema.Extensions)
		delete(bare.Extensions, "x-kubernetes-group-version-kind")
		delete(bare.Extensions, "x-kubernetes-selectable-fields")
		return &bare
	}}
	data, _ := walker.WalkSchema(root).MarshalJSON() // It was read from JSON.
	return data
}
