package program

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/importing"
)

// configKey stands for a value that must not be in source.
type configKey string

// rawTemplates is the field in which an Open Cluster Management policy has objects as the text of a Go template.
const rawTemplates = "object-templates-raw"

var (
	// lookUp is an Open Cluster Management template that fetches a value, and so holds none.
	lookUp = regexp.MustCompile(`^\{\{(hub)?-?\s*(fromSecret|fromConfigMap|fromClusterClaim)\b[^{}]*\}\}\s*$`)

	secretKind    = regexp.MustCompile(`\bkind["']?:\s*["']?Secret\b`)
	literalValues = regexp.MustCompile(`\b(data|stringData)["']?:[ \t]*([\r\n#]|\{[^{])`)
)

// moveSecretToConfig puts config keys for the values of a Secret, also of one inside another object, as a policy's
// template is. It replaces fields of object, and changes nothing inside them.
func (c converter) moveSecretToConfig(object map[string]any, path string) {
	if path != "" {
		path += "."
	}
	// A template is not YAML until it is run, so its values cannot be told from the rest.
	if text, _ := object[rawTemplates].(string); secretKind.MatchString(text) && literalValues.MatchString(text) {
		object[rawTemplates] = c.secret(camel(c.declared.GetName(), "Templates"), c.at(path+rawTemplates)+", which holds a Secret")
	}
	if object["kind"] != "Secret" || object["apiVersion"] != "v1" {
		return
	}
	object["metadata"] = runtime.DeepCopyJSONValue(object["metadata"])
	unstructured.RemoveNestedField(object, "metadata", "annotations", importing.LastApplied)
	name, _, _ := unstructured.NestedString(object, "metadata", "name")
	for _, field := range []string{"data", "stringData"} {
		values, isMap := object[field].(map[string]any)
		if !isMap {
			continue
		}
		values = maps.Clone(values)
		for _, key := range slices.Sorted(maps.Keys(values)) {
			if values[key] == nil || lookUp.MatchString(fmt.Sprint(values[key])) {
				continue
			}
			source := c.at(path + field + "." + key)
			if field == "data" {
				source += ", in base64"
			}
			values[key] = c.secret(camel(name, key), source)
		}
		object[field] = values
	}
	if object["metadata"] == nil {
		delete(object, "metadata")
	}
}

// secret adds a key to those that the user must set.
func (c converter) secret(name, source string) configKey {
	key := c.names.take(name)
	c.Secrets = append(c.Secrets, Secret{Key: key, Source: source})
	return configKey(key)
}
