package goapi

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/k8spolicy/pulumi-k8spolicy/schema/model"
)

const (
	metaPath       = "k8s.io/apimachinery/pkg/apis/meta/v1"
	runtimePath    = "k8s.io/apimachinery/pkg/runtime"
	extensionsPath = "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	// quantityPattern is how controller-gen describes a resource.Quantity.
	quantityPattern = `^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$`
)

func anyJSON() model.GoType {
	return model.GoType{Import: extensionsPath, Name: "JSON", Copy: model.GoCopyInto}
}

func mapOf(elem model.GoType) model.GoType {
	return model.GoType{Key: &model.GoType{Name: "string"}, Elem: &elem}
}

// value returns the Go type of a shape, and the markers for what the type does not say. The name of any type that has
// to be declared for the shape's elements starts with stem.
func (p *plan) value(shape model.Shape, stem string) (model.GoType, []string, error) {
	limits, err := decode[apiextensionsv1.JSONSchemaProps](shape.Constraints)
	if err != nil {
		return model.GoType{}, nil, err
	}
	switch shape.Form {
	case model.Named:
		goType, err := p.named(shape.Ref)
		if !p.isStruct(shape) {
			return goType, constraintMarkers("string", limits), err
		}
		markers := typed("object", constraintMarkers("object", limits))
		if target := p.api.Types[shape.Ref]; shape.Atomic && target != nil && !target.Atomic {
			markers = append(markers, "+structType=atomic")
		}
		return goType, markers, err
	case model.List:
		return p.list(shape, limits, stem)
	case model.Map:
		return p.dictionary(shape, limits, stem)
	default:
		goType, markers := scalar(shape, limits)
		return goType, markers, nil
	}
}

// typed states a reference's JSON type, without which controller-gen refuses most markers on it.
func typed(jsonType string, markers []string, implied ...string) []string {
	if len(markers) == 0 {
		return nil
	}
	return slices.Concat([]string{validation + "Type=" + strconv.Quote(jsonType)}, implied, markers)
}

func scalar(shape model.Shape, limits apiextensionsv1.JSONSchemaProps) (model.GoType, []string) {
	switch {
	case shape.Format == "quantity", shape.Form == model.IntOrString && limits.Pattern == quantityPattern:
		limits.Pattern = ""
		goType := model.GoType{Import: "k8s.io/apimachinery/pkg/api/resource", Name: "Quantity", Copy: model.GoCopyInto}
		return goType, typed("", constraintMarkers("string", limits), validation+"XIntOrString")
	case shape.Form == model.IntOrString:
		goType := model.GoType{Import: "k8s.io/apimachinery/pkg/util/intstr", Name: "IntOrString"}
		return goType, typed("", constraintMarkers("string", limits), validation+"XIntOrString")
	case shape.Form == model.String:
		return text(shape.Format, constraintMarkers("string", limits))
	case shape.Form == model.Boolean:
		return model.GoType{Name: "bool"}, constraintMarkers("boolean", limits)
	case shape.Form == model.Int32, shape.Form == model.Int64:
		return model.GoType{Name: string(shape.Form)}, constraintMarkers("integer", limits)
	case shape.Form == model.Number:
		return model.GoType{Name: "float64"}, constraintMarkers("number", limits)
	default:
		return anyJSON(), typed("", constraintMarkers("", limits))
	}
}

func text(format string, markers []string) (model.GoType, []string) {
	switch format {
	case "":
		return model.GoType{Name: "string"}, markers
	case "byte":
		return model.GoType{Elem: &model.GoType{Name: "byte"}}, markers
	case "date-time":
		goType := model.GoType{Import: metaPath, Name: "Time", Copy: model.GoCopyInto}
		return goType, typed("string", markers, validation+"Format=date-time")
	default:
		return model.GoType{Name: "string"}, append(markers, validation+"Format="+strconv.Quote(format))
	}
}

func (p *plan) list(shape model.Shape, limits apiextensionsv1.JSONSchemaProps, stem string) (model.GoType, []string, error) {
	markers := constraintMarkers("array", limits)
	switch {
	case len(shape.MergeKeys) > 0:
		markers = append(markers, "+listType=map")
	case shape.Set:
		markers = append(markers, "+listType=set")
	}
	for _, key := range shape.MergeKeys {
		markers = append(markers, "+listMapKey="+strconv.Quote(key))
	}
	elem, elemMarkers, err := p.value(*shape.Elem, stem+"Item")
	if slices.ContainsFunc(elemMarkers, lacksItemsForm) {
		elem, elemMarkers = p.wrap(elem, elemMarkers, stem+"Item"), nil
	}
	for _, elemMarker := range elemMarkers {
		markers = append(markers, items+strings.TrimPrefix(elemMarker, validation))
	}
	if shape.Elem.Nullable {
		elem = nilable(elem)
	}
	return model.GoType{Elem: &elem}, markers, err
}

func lacksItemsForm(marker string) bool {
	return !strings.HasPrefix(marker, validation) || strings.HasPrefix(marker, items) || marker == schemaless
}

func (p *plan) dictionary(shape model.Shape, limits apiextensionsv1.JSONSchemaProps, stem string) (model.GoType, []string, error) {
	markers := constraintMarkers("object", limits)
	if shape.Atomic {
		markers = append(markers, "+mapType=atomic")
	}
	anyObject := model.GoType{Import: runtimePath, Name: "RawExtension", Copy: model.GoCopyInto}
	switch {
	case limits.AdditionalProperties != nil:
		// The server empties such an object, unless it is metadata, so an empty struct could lose data.
		return anyObject, typed("object", append(markers, schemaless)), nil
	case limits.XPreserveUnknownFields != nil:
		return anyObject, typed("object", markers, validation+"XPreserveUnknownFields"), nil
	}
	elem, elemMarkers, err := p.value(*shape.Elem, stem+"Value")
	if len(elemMarkers) > 0 {
		elem = p.wrap(elem, elemMarkers, stem+"Value")
	}
	if shape.Elem.Nullable {
		elem = nilable(elem)
	}
	return mapOf(elem), markers, err
}

// wrap declares a type to carry an element's markers. A struct is embedded, so that it keeps its JSON methods.
func (p *plan) wrap(elem model.GoType, markers []string, stem string) model.GoType {
	markers = slices.DeleteFunc(markers, func(m string) bool { return m == schemaless })
	d := p.declare(model.GoDeclaration{Name: p.names.claim(stem), Markers: markers})
	d.Description = d.Name + " adds validation to its " + cmp.Or(elem.Name, "elements") + "."
	local := p.declarations[elem.Name]
	switch {
	case elem.Import != "":
		d.Fields = []model.GoField{{Type: elem, Tag: jsonTag(",inline")}}
	case local != nil && local.Underlying == nil:
		d.Fields = []model.GoField{{Type: elem, Tag: jsonTag(",inline")}}
		// On a type with JSON methods, controller-gen takes a Type marker for the whole schema, and without one it
		// refuses to count properties.
		d.Markers = slices.DeleteFunc(markers, func(m string) bool {
			name, _, _ := strings.Cut(strings.TrimPrefix(m, validation), "=")
			return name == "Type" || local.open && strings.HasSuffix(name, "Properties")
		})
	case elem.Elem != nil && elem.Elem.Name == "byte":
		// controller-gen takes every named slice for an array.
		d.Underlying, d.Markers = &model.GoType{Name: "string"}, append(markers, validation+"Format=byte")
	default:
		d.Underlying = &elem
	}
	return model.GoType{Name: d.Name}
}
