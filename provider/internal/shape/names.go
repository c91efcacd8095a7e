package shape

import (
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/model"
)

// ToWire returns a copy of a resource's properties with the names that the server knows.
func (n Node) ToWire(properties value.Object) value.Object {
	return n.toWire(properties).(value.Object)
}

func (n Node) toWire(v any) any {
	switch v := v.(type) {
	case value.Secret:
		return value.Secret{Value: n.toWire(v.Value)}
	case []any:
		return mapList(v, n.Elem().toWire)
	case value.Object:
		out := make(value.Object, len(v))
		for property, element := range v {
			if property == model.Unlisted && n.open() && spread(out, element) {
				continue
			}
			name := n.WireName(property)
			out[name] = n.Field(name).toWire(element)
		}
		return out
	}
	return v
}

// spread adds an open object's unlisted fields to it. A listed field of the same name wins.
func spread(into value.Object, unlisted any) bool {
	secret, isSecret := unlisted.(value.Secret)
	if isSecret {
		unlisted = secret.Value
	}
	entries, ok := unlisted.(value.Object)
	for name, entry := range value.Clone(entries) {
		if isSecret {
			entry = value.Secret{Value: entry}
		}
		if _, listed := into[name]; !listed {
			into[name] = entry
		}
	}
	return ok || unlisted == nil
}

// FromWire is the inverse of [Node.ToWire].
func (n Node) FromWire(obj value.Object) value.Object {
	return n.fromWire(obj).(value.Object)
}

func (n Node) fromWire(v any) any {
	switch v := v.(type) {
	case value.Secret:
		return value.Secret{Value: n.fromWire(v.Value)}
	case []any:
		return mapList(v, n.Elem().fromWire)
	case value.Object:
		out, unlisted := make(value.Object, len(v)), value.Object{}
		for name, element := range v {
			if n.Unlisted(name) {
				unlisted[name] = element
			} else {
				out[n.Property(name)] = n.Field(name).fromWire(element)
			}
		}
		if len(unlisted) > 0 {
			out[model.Unlisted] = unlisted
		}
		return out
	}
	return v
}

func (n Node) open() bool { return n.named() != nil && n.named().Open }

// Unlisted reports whether programs see a field under the property [model.Unlisted].
func (n Node) Unlisted(name string) bool { return n.open() && n.named().Field(name) == nil }

func mapList(list []any, change func(any) any) []any {
	out := make([]any, len(list))
	for i, entry := range list {
		out[i] = change(entry)
	}
	return out
}
