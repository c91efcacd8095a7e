// Package importing finds the minimum that a program must declare to describe an object: no status, no bookkeeping, no
// defaults, and nothing that a controller fills in. The provider's import and `k8spolicy convert` share it, so that
// converted code and imported state agree. It works on plain JSON objects with Kubernetes' field names.
package importing

import (
	"strings"

	"k8s.io/client-go/kubernetes/scheme"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/apiversions"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/model"
)

type object = map[string]any

// Type is the type of a kind's objects, or of a value inside one.
type Type struct {
	api   *model.API
	shape model.Shape
	// native is set inside the kinds that the server stores through Go structs, which drop empty values.
	native bool
	// whole is set on the object itself.
	whole bool
}

// TypeOf returns the type of a kind's objects, given [model.Kind.Type].
func TypeOf(api *model.API, id model.TypeID) Type {
	group, _, _ := strings.Cut(string(id), "/")
	return Type{api: api, shape: model.Shape{Form: model.Named, Ref: id}, native: !IsCustom(group), whole: true}
}

// IsCustom reports whether a group is none of those that Kubernetes builds in.
func IsCustom(group string) bool {
	// A CRD's group has a dot. client-go leaves out the groups of the two servers that extend the API.
	return strings.Contains(group, ".") && !scheme.Scheme.IsGroupRegistered(group) && group != "apiextensions.k8s.io" && group != "apiregistration.k8s.io"
}

func (t Type) named() *model.Type {
	if t.shape.Form != model.Named {
		return nil
	}
	return t.api.Types[t.shape.Ref]
}

func (t Type) field(name string) Type {
	if t.shape.Form == model.Map {
		return t.elem()
	}
	field := t.named().Field(name)
	if field == nil {
		return Type{api: t.api, shape: model.Shape{Form: model.JSON}}
	}
	return Type{api: t.api, shape: field.Shape, native: t.native || t.whole && name == "metadata"}
}

func (t Type) elem() Type {
	elem := Type{api: t.api, shape: model.Shape{Form: model.JSON}, native: t.native}
	if t.shape.Elem != nil {
		elem.shape = *t.shape.Elem
	}
	return elem
}

func (t Type) inAdmissionGroup() bool {
	return strings.HasPrefix(string(t.shape.Ref), apiversions.AdmissionGroup+"/")
}

// eachObject visits v's objects, each before those inside it.
func (t Type) eachObject(v any, visit func(Type, object)) {
	switch v := v.(type) {
	case object:
		visit(t, v)
		for name, element := range v {
			t.field(name).eachObject(element, visit)
		}
	case []any:
		for _, entry := range v {
			t.elem().eachObject(entry, visit)
		}
	}
}

func child(parent object, keys ...string) object {
	for _, key := range keys {
		parent, _ = parent[key].(object)
	}
	return parent
}
