package jsonschema

import (
	"encoding/json"

	"k8s.io/kube-openapi/pkg/validation/spec"
)

// constraints returns the value of [model.Shape.Constraints] for a schema.
func constraints(schema *spec.Schema) json.RawMessage {
	kept := spec.Schema{SchemaProps: spec.SchemaProps{
		Minimum: schema.Minimum, ExclusiveMinimum: schema.ExclusiveMinimum,
		Maximum: schema.Maximum, ExclusiveMaximum: schema.ExclusiveMaximum, MultipleOf: schema.MultipleOf,
		MinLength: schema.MinLength, MaxLength: schema.MaxLength, Pattern: schema.Pattern,
		MinItems: schema.MinItems, MaxItems: schema.MaxItems,
		MinProperties: schema.MinProperties, MaxProperties: schema.MaxProperties,
	}}
	if name := typeOf(schema); name == "number" || name == "integer" && schema.Format != "int32" && schema.Format != "int64" {
		kept.Format = schema.Format
	}
	if enumOf(schema) == nil {
		kept.Enum = schema.Enum
	}
	for _, extension := range []string{"x-kubernetes-validations", "x-kubernetes-embedded-resource"} {
		if value, ok := schema.Extensions[extension]; ok {
			kept.AddExtension(extension, value)
		}
	}
	// An object that lists nothing is a map of any JSON in the model, whether the server keeps its fields or not.
	if typeOf(schema) == "object" && RefOf(schema) == "" && len(schema.Properties) == 0 && schema.AdditionalProperties == nil {
		if flag(schema, "x-kubernetes-preserve-unknown-fields") {
			kept.AddExtension("x-kubernetes-preserve-unknown-fields", true)
		} else {
			kept.AdditionalProperties = &spec.SchemaOrBool{}
		}
	}
	data, _ := kept.MarshalJSON() // It was read from JSON.
	if string(data) == "{}" {
		return nil
	}
	return data
}
