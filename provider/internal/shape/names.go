package shape

import (
	"cmp"

	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/model"
)

// Renames has the wire names of properties that are spelt otherwise, by a path with no positions and no keys of maps.
type Renames map[string]string

// ToWire returns a copy of a resource's properties with the names that the server knows.
func (n Node) ToWire(properties value.Object) value.Object { return n.ToWireAsOf(nil, properties) }

// ToWireAsOf is [Node.ToWire] for stored properties. A package that is generated afresh may give one to another field.
func (n Node) ToWireAsOf(stored Renames, properties value.Object) value.Object {
	return n.toWire(properties, "", stored).(value.Object)
}

// RenamesIn returns the renames that some plain objects, with wire names, need as properties.
func (n Node) RenamesIn(objects ...value.Object) Renames {
	found := Renames{}
	for _, obj := range objects {
		n.addRenames(found, obj, "")
	}
	return found
}

func (n Node) addRenames(found Renames, v any, path string) {
	switch v := v.(type) {
	case []any:
		for _, entry := range v {
			n.Elem().addRenames(found, entry, path)
		}
	case value.Object:
		for name, element := range v {
			property := n.Property(name)
			below := n.pathTo(path, property)
			if property != name {
				found[below] = name
			}
			n.Field(name).addRenames(found, element, below)
		}
	}
}

// pathTo extends a path of [Renames].
func (n Node) pathTo(path, property string) string {
	if n.named() == nil {
		return path
	}
	return path + "." + property
}

func (n Node) toWire(v any, path string, stored Renames) any {
	switch v := v.(type) {
	case value.Secret:
		return value.Secret{Value: n.toWire(v.Value, path, stored)}
	case []any:
		return mapList(v, func(entry any) any { return n.Elem().toWire(entry, path, stored) })
	case value.Object:
		out := make(value.Object, len(v))
		for property, element := range v {
			if property == model.Unlisted && n.open() && spread(out, element) {
				continue
			}
			name, below := n.WireName(property), n.pathTo(path, property)
			if n.named() != nil {
				name = cmp.Or(stored[below], name)
			}
			out[name] = n.Field(name).toWire(element, below, stored)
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
