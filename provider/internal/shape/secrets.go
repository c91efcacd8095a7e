package shape

import (
	"slices"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/importing"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

// MarkSecrets returns a copy of a revealed object with its secrets wrapped again. Each of places is a version of the
// object that has a [value.Secret] wherever the result must. A string that contains a secret's text is wrapped too.
func (n Node) MarkSecrets(obj value.Object, places ...value.Object) value.Object {
	var marked []any
	for _, place := range places {
		if value.Contains[value.Secret](place) {
			marked = append(marked, place)
		}
	}
	if marked == nil {
		return obj
	}
	return n.markSecrets(obj, marked, value.SecretsOf(places...)).(value.Object)
}

func (n Node) markSecrets(v any, places []any, secrets value.Secrets) any {
	if v != nil && slices.ContainsFunc(places, isSecret) {
		return value.Secret{Value: v}
	}
	switch v := v.(type) {
	case string:
		if secrets.Within(v) {
			return value.Secret{Value: v}
		}
	case value.Object:
		out := make(value.Object, len(v))
		for name, element := range v {
			inner := mapList(places, func(place any) any { return value.At[any](place, name) })
			if name == importing.LastApplied {
				inner = []any{value.Secret{}}
			}
			out[name] = n.Field(name).markSecrets(element, inner, secrets)
		}
		return out
	case []any:
		indexes := mapList(places, func(place any) any { return n.Index(place) })
		out := make([]any, len(v))
		for i, identity := range n.Identities(v) {
			inner := mapList(indexes, func(index any) any { return value.At[any](index, identity) })
			out[i] = n.Elem().markSecrets(v[i], inner, secrets)
		}
		return out
	}
	return v
}

// Exposes reports whether a value that is secret in inputs is in clear in outputs.
func (n Node) Exposes(outputs, inputs any) bool {
	if outputs == nil || isSecret(outputs) {
		return false
	}
	switch inputs := inputs.(type) {
	case value.Secret:
		return true
	case value.Object:
		for name, element := range inputs {
			if n.Field(name).Exposes(value.At[any](outputs, name), element) {
				return true
			}
		}
	case []any:
		entries := n.Index(outputs)
		for i, identity := range n.Identities(inputs) {
			if n.Elem().Exposes(entries[identity], inputs[i]) {
				return true
			}
		}
	}
	return false
}

func isSecret(v any) bool {
	_, ok := v.(value.Secret)
	return ok
}
