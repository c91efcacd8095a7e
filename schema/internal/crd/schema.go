package crd

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	preserveUnknown = "x-kubernetes-preserve-unknown-fields"
	intOrString     = "x-kubernetes-int-or-string"

	// maxDepth is several times that of the deepest definitions in use.
	maxDepth = 64
)

// rootSchema checks a version's schema and returns it. A v1beta1 schema gets the types that v1 demands, and where
// it says nothing of an object that keeps unknown fields, it stands for any content.
func rootSchema(n node, keepsUnknown bool) map[string]any {
	if n.legacy && n.value == nil {
		n.value = map[string]any{}
	}
	schema := n.required().object()
	if schema == nil {
		return nil
	}
	properties := n.at("properties").object()
	if n.legacy && schema["type"] == nil {
		schema["type"] = "object"
	}
	if n.legacy && keepsUnknown && properties["spec"] == nil {
		schema[preserveUnknown] = true
	}
	if schema["type"] != nil && schema["type"] != "object" {
		n.at("type").report("must be object at the root")
	}
	checkSchema(n, 0, true)
	return schema
}

// checkSchema reports what a server would refuse and a generator cannot work around. A schema that describes a
// value must give its type; one inside allOf, anyOf, oneOf or not only constrains.
func checkSchema(n node, depth int, describes bool) {
	schema := n.required().object()
	if depth > maxDepth {
		n.report(fmt.Sprintf("is nested deeper than the limit of %d schemas", maxDepth))
		return
	}
	if schema == nil {
		return
	}
	for _, keyword := range slices.Sorted(maps.Keys(schema)) {
		if schema[keyword] == nil {
			delete(schema, keyword)
		} else {
			checkKeyword(n.at(keyword), keyword, depth+1, describes)
		}
	}
	if describes {
		checkType(n, schema)
	}
}

func checkKeyword(n node, keyword string, depth int, describes bool) {
	switch keyword {
	case "type", "format", "description", "title", "pattern", "x-kubernetes-list-type", "x-kubernetes-map-type":
		n.text()
	case "nullable", "uniqueItems", "exclusiveMinimum", "exclusiveMaximum", preserveUnknown, intOrString, "x-kubernetes-embedded-resource":
		n.flag()
	case "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties":
		as[int64](n, "an integer")
	case "minimum", "maximum", "multipleOf":
		if _, isInteger := n.value.(int64); !isInteger {
			as[float64](n, "a number")
		}
	case "enum", "x-kubernetes-validations":
		n.list()
	case "required", "x-kubernetes-list-map-keys":
		for _, name := range n.list() {
			name.text()
		}
	case "$ref", "definitions", "dependencies", "patternProperties", "additionalItems":
		n.report("is not allowed in a CustomResourceDefinition")
	case "properties":
		for _, name := range slices.Sorted(maps.Keys(n.object())) {
			checkSchema(n.at(name), depth, describes)
		}
	case "items", "additionalProperties":
		if _, isFlag := n.value.(bool); !isFlag || keyword == "items" {
			checkSchema(n, depth, describes)
		}
	case "allOf", "anyOf", "oneOf":
		for _, alternative := range n.list() {
			checkSchema(alternative, depth, false)
		}
	case "not":
		checkSchema(n, depth, false)
	case "default", "example", "externalDocs", "id", "$schema":
	default:
		if !strings.HasPrefix(keyword, "x-") {
			n.warn(n.position() + " is not a keyword of a schema, and is left out")
		}
	}
}

func checkType(n node, schema map[string]any) {
	if n.legacy {
		inferType(schema)
	}
	switch name := n.at("type").text(); name {
	case "object", "string", "integer", "number", "boolean":
	case "array":
		n.at("items").required()
	case "":
		if schema[preserveUnknown] != true && schema[intOrString] != true {
			n.at("type").report("is missing")
		}
	default:
		n.at("type").report(fmt.Sprintf("is %q, but must be object, array, string, integer, number or boolean", name))
	}
}

// inferType writes out what a v1beta1 schema may leave unsaid.
func inferType(schema map[string]any) {
	switch {
	case schema["type"] == "array" && schema["items"] == nil:
		schema["items"] = map[string]any{preserveUnknown: true}
	case schema["type"] == "object" && schema["properties"] == nil && schema["additionalProperties"] == nil:
		schema[preserveUnknown] = true
	case schema["type"] != nil || schema[intOrString] == true:
	case schema["properties"] != nil || schema["additionalProperties"] != nil:
		schema["type"] = "object"
	case schema["items"] != nil:
		schema["type"] = "array"
	default:
		schema[preserveUnknown] = true
	}
}
