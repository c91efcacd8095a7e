package server

import (
	"maps"

	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/lifecycle"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
	"github.com/k8spolicy/pulumi-k8spolicy/schema"
)

// objectsIn returns a List's items, or any other resource's one object. A secret list has only secret items.
func (c *call) objectsIn(properties value.Object) []value.Object {
	if c.variant != schema.List {
		return []value.Object{properties}
	}
	items := properties["items"]
	secret, allSecret := items.(value.Secret)
	if allSecret {
		items = secret.Value
	}
	var objects []value.Object
	for _, item := range value.At[[]any](items) {
		inner, isSecret := item.(value.Secret)
		if isSecret {
			item = inner.Value
		}
		obj := maps.Clone(value.At[value.Object](item))
		for name, field := range obj {
			if allSecret || isSecret {
				obj[name] = value.Secret{Value: field}
			}
		}
		if obj != nil {
			objects = append(objects, obj)
		}
	}
	return objects
}

// secretPlaces returns properties that are marked wherever any resource of this run has a secret in these objects.
func (c *call) secretPlaces(properties value.Object) []value.Object {
	if c.variant != schema.List {
		return c.SecretPlaces(properties)
	}
	if c.Node.Traits().SecretData {
		return []value.Object{{"items": value.Secret{}}}
	}
	// A List's items are matched by their IDs, so each layer has at most one marked version of an item.
	var layers []value.Object
	for _, item := range c.objectsIn(properties) {
		for i, marked := range c.SecretPlaces(item) {
			if i == len(layers) {
				layers = append(layers, value.Object{})
			}
			marked = maps.Clone(marked)
			if value.ID(value.Reveal(marked)) == "" {
				metadata := maps.Clone(value.At[value.Object](lifecycle.IdentityOf(item), "metadata"))
				maps.Copy(metadata, value.At[value.Object](marked, "metadata"))
				marked["metadata"] = metadata
			}
			layers[i]["items"] = append(value.At[[]any](layers[i], "items"), marked)
		}
	}
	return layers
}

// redact masks other resources' secrets too: a policy's expression turns up in the denial of another object.
func (c *call) redact(message string) string { return c.secrets.With(c.RunSecrets()).Redact(message) }
