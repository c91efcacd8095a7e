package goapi

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/k8spolicy/pulumi-k8spolicy/schema/model"
)

// unknownFields is the field in which an open struct keeps the properties that it has no field for.
const unknownFields = "UnknownFields"

func jsonTag(value string) string {
	return "json:" + strconv.Quote(value)
}

// named declares one of the model's types, the first time that it is asked for.
func (p *plan) named(id model.TypeID) (model.GoType, error) {
	module, name := id.Split()
	if module == "meta/v1" {
		return model.GoType{Import: metaPath, Name: name, Copy: model.GoCopyInto}, nil
	}
	if name, ok := p.goNames[id]; ok {
		return model.GoType{Name: name}, nil
	}
	source := p.api.Types[id]
	if source == nil {
		return model.GoType{}, fmt.Errorf("the type %s is not defined", id)
	}
	name = p.names.claim(typeName(name))
	p.goNames[id] = name
	d := p.declare(model.GoDeclaration{Name: name, Description: source.Description})
	if len(source.Enum) == 0 {
		return model.GoType{Name: name}, p.addFields(d, source, false)
	}
	d.Underlying = &model.GoType{Name: "string"}
	d.Markers = []string{validation + "Enum=" + quoteAll(source.Enum)}
	for _, value := range source.Enum {
		constant := p.names.claim(name + constantSuffix(value))
		p.constants = append(p.constants, model.GoConstant{Name: constant, Type: name, Value: strconv.Quote(value)})
	}
	return model.GoType{Name: name}, nil
}

func (p *plan) addFields(d *declaration, source *model.Type, isKind bool) error {
	names := fieldNamespace(isKind)
	if isKind {
		d.wireNames = []string{"apiVersion", "kind", "metadata"}
	}
	inherited := d.wireNames
	var untagged []string
	for _, property := range source.Fields {
		switch {
		case slices.Contains(inherited, property.Name):
		case !fitsTag(property.Name):
			untagged = append(untagged, strconv.Quote(property.Name))
		default:
			field, err := p.field(d.Name, names.claim(exportedName(property.Name)), property, isKind)
			if err != nil {
				return fmt.Errorf("%s: %w", property.Name, err)
			}
			d.Fields = append(d.Fields, field)
			d.wireNames = append(d.wireNames, property.Name)
		}
	}
	if source.Atomic {
		d.Markers = append(d.Markers, "+structType=atomic")
	}
	if source.Open || len(untagged) > 0 {
		d.keepUnknownFields(untagged)
	}
	return nil
}

// fitsTag reports whether encoding/json accepts name in a tag. It silently ignores any other.
func fitsTag(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return isPunctuation(r) && !strings.ContainsRune("!#$%&()*+-./:;<=>?@[]^_{|}~ ", r)
	})
}

// keepUnknownFields saves a controller that reads and then updates an object from erasing part of it.
func (d *declaration) keepUnknownFields(untagged []string) {
	description := unknownFields + " holds every other property."
	if len(untagged) > 0 {
		description += " These are among them, as no JSON tag can name them: " + strings.Join(untagged, ", ") + "."
	}
	d.open = true
	d.Markers = append(d.Markers, "+kubebuilder:pruning:PreserveUnknownFields")
	d.Fields = append(d.Fields, model.GoField{
		Name: unknownFields, Description: description, Type: mapOf(anyJSON()), Tag: jsonTag("-"),
	})
}

func (p *plan) field(owner, name string, property model.Field, inKind bool) (model.GoField, error) {
	goType, markers, err := p.value(property.Shape, owner+name)
	if err != nil {
		return model.GoField{}, err
	}
	field := model.GoField{Name: name, Description: property.Description, Type: goType}
	tag := property.Name
	switch {
	case property.Required:
		if tag == "-" {
			tag = "-,"
		}
		if property.Shape.Nullable {
			field.Type = nilable(goType)
		}
	case goType.Elem != nil, inKind && p.isStruct(property.Shape) && (tag == "spec" || tag == "status"):
		// omitempty would drop an empty list, which a schema can tell from an absent one, and never drops a struct.
		tag += ",omitzero"
	case p.excludesEmpty(property.Shape):
		tag += ",omitempty"
	default:
		tag += ",omitempty"
		field.Type = nilable(goType)
	}
	field.Tag = jsonTag(tag)
	presence, err := presenceMarkers(property)
	field.Markers = slices.Concat(presence, markers)
	return field, err
}

func (p *plan) isStruct(shape model.Shape) bool {
	return shape.Form == model.Named && len(p.enum(shape)) == 0
}

// excludesEmpty reports whether shape is an enum whose zero value can stand for absence.
func (p *plan) excludesEmpty(shape model.Shape) bool {
	return len(p.enum(shape)) > 0 && !slices.Contains(p.enum(shape), "")
}

func (p *plan) enum(shape model.Shape) []string {
	if target := p.api.Types[shape.Ref]; target != nil {
		return target.Enum
	}
	return nil
}

func nilable(t model.GoType) model.GoType {
	if t.Elem != nil {
		return t
	}
	return model.GoType{Pointer: true, Elem: &t}
}
