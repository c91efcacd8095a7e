package crd

import (
	"encoding/json"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// serving returns the value of [model.Kind.Serving] for one entry of a definition's versions.
func (r *reader) serving(entry, definition node) json.RawMessage {
	version := map[string]any{}
	for _, key := range []string{"name", "served", "storage", "deprecated", "deprecationWarning", "subresources",
		"additionalPrinterColumns", "selectableFields"} {
		if version[key] = entry.at(key).value; r.legacy && version[key] == nil {
			version[key] = definition.at(key).value
		}
	}
	// Decoding ignores case, which turns the JSONPath of a v1beta1 column into v1's jsonPath.
	var spec apiextensionsv1.CustomResourceDefinitionSpec
	data, _ := json.Marshal(map[string]any{"names": definition.at("names").value, "versions": []any{version}}) // It was read from JSON.
	if err := json.Unmarshal(data, &spec); err != nil {
		entry.report("is not valid: " + err.Error())
	}
	data, _ = json.Marshal(spec) // It holds only strings, numbers and booleans.
	return data
}
