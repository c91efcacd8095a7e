package shape

import (
	"cmp"
	"strings"

	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/model"
)

// Renames has the wire names of properties that are spelt otherwise, by a path with no positions and no keys of maps.
type Renames map[string]string

// ToWire returns a copy of a resource's properties with the names that the server knows.
func (n Node) ToWire(properties value.Object) value.Object { return n.ToWireAsOf(nil, properties) }

// ToWireAsOf is [Node.ToWire] for stored properties. A package that is generated afresh may give one to another field.
func (n Node) ToWireAsOf(stored Renames, properties value.Object) value.Object {
	return n.toWire(properties, "", func(path, name string) string { return cmp.Or(stored[path], name) }).(value.Object)
}

// RenamesIn returns the renames that some properties use.
func (n Node) RenamesIn(all ...value.Object) Renames {
	found := Renames{}
	for _, properties := range all {
		n.toWire(properties, "", func(path, name string) string {
			if !strings.HasSuffix(path, "."+name) {
				found[path] = name
			}
			return name
		})
	}
	return found
}

// toWire lets choose replace the name of each field of a named type.
func (n Node) toWire(v any, path string, choose func(path, name string) string) any {
	switch v := v.(type) {
	case value.Secret:
		return value.Secret{Value: n.toWire(v.Value, path, choose)}
	case []any:
		return mapList(v, func(entry any) any { return n.Elem().toWire(entry, path, choose) })
	case value.Object:
		out := make(value.Object, len(v))
		for property, element := range v {
			if property == model.Unlisted && n.open() && spread(out, element) {
				continue
			}
			name, below := n.WireName(property), path
			if n.named() != nil {
				below += "." + property
				name = choose(below, name)
			}
			out[name] = n.Field(name).toWire(element, below, choose)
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
