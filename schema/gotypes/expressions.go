package gotypes

import (
	"go/types"
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/controller-tools/pkg/crd"
	crdmarkers "sigs.k8s.io/controller-tools/pkg/crd/markers"
	"sigs.k8s.io/controller-tools/pkg/loader"

	"github.com/k8spolicy/pulumi-k8spolicy/schema/model"
)

func anyJSON() model.GoType {
	return model.GoType{Import: "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1", Name: "JSON", Copy: model.GoCopyInto}
}

// goType describes a type expression. What cannot be copied or declared, such as an interface, becomes any JSON.
func (d *declarer) goType(t types.Type) model.GoType {
	switch t := types.Unalias(t).(type) {
	case *types.Basic:
		if t.Info()&types.IsConstType != 0 {
			return model.GoType{Name: t.Name()}
		}
	case *types.Pointer:
		return model.GoType{Pointer: true, Elem: new(d.goType(t.Elem()))}
	case *types.Slice:
		return model.GoType{Elem: new(d.goType(t.Elem()))}
	case *types.Array:
		return model.GoType{Elem: new(d.goType(t.Elem()))}
	case *types.Map:
		key := model.GoType{Name: "string"}
		if _, isBasic := t.Key().Underlying().(*types.Basic); isBasic {
			key = d.goType(t.Key())
		}
		return model.GoType{Key: &key, Elem: new(d.goType(t.Elem()))}
	case *types.Named:
		return d.namedType(t)
	}
	return anyJSON()
}

func (d *declarer) namedType(named *types.Named) model.GoType {
	switch named.Underlying().(type) {
	case *types.Struct, *types.Basic, *types.Slice, *types.Array, *types.Map:
	default:
		return anyJSON()
	}
	path, name := loader.NonVendorPath(named.Obj().Pkg().Path()), named.Obj().Name()
	switch {
	case named.TypeParams() != nil, path == "encoding/json" && name == "RawMessage":
		return anyJSON()
	case path == "time":
		return model.GoType{Import: path, Name: name}
	case isKubernetes(path) && d.packages[path] != d.root:
		return model.GoType{Import: path, Name: name, Copy: copyMethod(named)}
	default:
		return d.declare(named)
	}
}

// isKubernetes reports whether every controller can import the package.
func isKubernetes(path string) bool {
	return slices.ContainsFunc([]string{"k8s.io/api/", "k8s.io/apimachinery/", "k8s.io/apiextensions-apiserver/"},
		func(module string) bool { return strings.HasPrefix(path, module) })
}

// copyMethod goes by the type's structure, since generated methods are hidden from the loader.
func copyMethod(t types.Type) model.GoCopy {
	switch underlying := t.Underlying().(type) {
	case *types.Basic:
		if underlying.Kind() == types.Invalid {
			return model.GoCopyInto
		}
		return ""
	case *types.Struct:
		for field := range underlying.Fields() {
			if copyMethod(field.Type()) != "" {
				return model.GoCopyInto
			}
		}
		return ""
	default:
		return model.GoCopyValue
	}
}

func hasJSONFields(t types.Type) bool {
	fields, ok := t.Underlying().(*types.Struct)
	for i := 0; ok && i < fields.NumFields(); i++ {
		if tag, tagged := reflect.StructTag(fields.Tag(i)).Lookup("json"); tagged && tag != "-" {
			return true
		}
	}
	return false
}

func hasMethod(named *types.Named, name string) bool {
	return types.NewMethodSet(types.NewPointer(named)).Lookup(nil, name) != nil
}

// encodesItself gives a type that has its own marshaller the form that it has on the wire, because methods are
// not copied. It reports false where the type's structure is that form.
func (d *declarer) encodesItself(named *types.Named, ident crd.TypeIdent, declaration *model.GoDeclaration) bool {
	var wireType crdmarkers.Type
	if info := d.parser.Types[ident]; info != nil {
		wireType, _ = info.Markers.Get("kubebuilder:validation:Type").(crdmarkers.Type)
	}
	_, isStruct := named.Underlying().(*types.Struct)
	switch {
	case hasMethod(named, "MarshalJSON"):
		if wireType == "" && (!isStruct || hasJSONFields(named)) {
			return false
		}
	case hasMethod(named, "MarshalText"):
		wireType = "string"
	default:
		return false
	}
	name := map[crdmarkers.Type]string{"string": "string", "integer": "int64", "number": "float64", "boolean": "bool"}[wireType]
	switch name {
	case named.Underlying().String():
		return false
	case "":
		declaration.Fields = []model.GoField{{Type: anyJSON(), Tag: `json:",inline"`}}
	default:
		declaration.Underlying = &model.GoType{Name: name}
	}
	return true
}
