package gotypes

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"go/constant"
	"maps"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-tools/pkg/crd"
	"sigs.k8s.io/controller-tools/pkg/loader"

	"github.com/k8spolicy/pulumi-k8spolicy/schema/internal/graph"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/model"
)

type jsonSchema = apiextensionsv1.JSONSchemaProps

// definer turns controller-tools' schemas into definitions such as an OpenAPI document has. Structs and enums
// keep their names. Embedded structs and all other named types are written out where they are used.
type definer struct {
	*scope
	module      string
	definitions map[model.TypeID]*jsonSchema
	// enums has a name for each set of values that some field allows of a type.
	enums map[string]model.TypeID
	// inlining has the types that are being written out, to stop at one that contains itself.
	inlining map[crd.TypeIdent]bool
}

// refTo is in a form that no URL parser rewrites.
func refTo(id model.TypeID) string { return "#/definitions/" + hex.EncodeToString([]byte(id)) }

func (d *definer) id(ident crd.TypeIdent) model.TypeID {
	if loader.NonVendorPath(ident.Package.PkgPath) == metaPath {
		return model.TypeID("meta/v1:" + ident.Name)
	}
	return model.TypeID(d.module + ":" + d.name(ident))
}

// define adds the definition of a struct, the first time that it is asked for.
func (d *definer) define(ident crd.TypeIdent) model.TypeID {
	id := d.id(ident)
	if d.definitions[id] == nil {
		definition := &jsonSchema{}
		d.definitions[id] = definition
		*definition = d.inline(d.schemaOf(ident), ident.Package)
	}
	return id
}

func (d *definer) schemaOf(ident crd.TypeIdent) jsonSchema {
	d.parser.NeedSchemaFor(ident)
	schema := d.parser.Schemata[ident]
	return *schema.DeepCopy()
}

func (d *definer) target(ref string, from *loader.Package) crd.TypeIdent {
	name, path, _ := crd.RefParts(ref) // controller-tools wrote it.
	return crd.TypeIdent{Package: cmp.Or(d.packages[path], from), Name: name}
}

func (d *definer) isStruct(ident crd.TypeIdent) bool {
	schema := d.schemaOf(ident)
	if schema.Ref != nil {
		return d.isStruct(d.target(*schema.Ref, ident.Package))
	}
	return schema.Type == "object" && schema.AdditionalProperties == nil
}

// inline writes out a schema's own reference and its embedded structs.
func (d *definer) inline(schema jsonSchema, from *loader.Package) jsonSchema {
	if schema.Ref != nil {
		ident := d.target(*schema.Ref, from)
		if d.inlining[ident] {
			return jsonSchema{Description: schema.Description}
		}
		d.inlining[ident] = true
		target := d.inline(d.schemaOf(ident), ident.Package)
		delete(d.inlining, ident)
		schema.Ref = nil
		schema = jsonSchema{AllOf: []jsonSchema{target, schema}, Description: cmp.Or(schema.Description, target.Description)}
		return *crd.FlattenEmbedded(&schema, from)
	}
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		schema.Properties[name] = d.use(schema.Properties[name], from)
	}
	for _, element := range elements(&schema) {
		*element = d.use(*element, from)
	}
	for i := range schema.AllOf {
		schema.AllOf[i] = d.inline(schema.AllOf[i], from)
	}
	return *crd.FlattenEmbedded(&schema, from)
}

// elements returns the schema of a list's items or a map's values, if there is one.
func elements(schema *jsonSchema) []*jsonSchema {
	switch {
	case schema.Items != nil && schema.Items.Schema != nil:
		return []*jsonSchema{schema.Items.Schema}
	case schema.AdditionalProperties != nil && schema.AdditionalProperties.Schema != nil:
		return []*jsonSchema{schema.AdditionalProperties.Schema}
	default:
		return nil
	}
}

// use converts the schema of a field or an element.
func (d *definer) use(schema jsonSchema, from *loader.Package) jsonSchema {
	if schema.Ref == nil {
		return d.inline(schema, from)
	}
	ident := d.target(*schema.Ref, from)
	if !d.isStruct(ident) {
		return d.nameEnum(d.inline(schema, from), ident)
	}
	// A struct refers to others by name, so what is being written out around it is no cycle.
	outer := d.inlining
	d.inlining = map[crd.TypeIdent]bool{}
	id := d.define(ident)
	d.inlining = outer
	if schema.XPreserveUnknownFields != nil && id != graph.ObjectMeta {
		d.definitions[id].XPreserveUnknownFields = schema.XPreserveUnknownFields
	}
	schema.Ref = new(refTo(id))
	schema.Description = cmp.Or(schema.Description, d.definitions[id].Description)
	return schema
}

// nameEnum gives an enum of strings the name of its Go type.
func (d *definer) nameEnum(schema jsonSchema, ident crd.TypeIdent) jsonSchema {
	info := d.parser.Types[ident]
	if schema.Type != "string" || info == nil {
		return schema
	}
	if len(schema.Enum) == 0 && info.Markers.Get(enumMarker) != nil {
		for _, c := range constantsOf(ident) {
			if c.Val().Kind() == constant.String {
				value, _ := json.Marshal(constant.StringVal(c.Val())) // Any string is JSON.
				schema.Enum = append(schema.Enum, apiextensionsv1.JSON{Raw: value})
			}
		}
	}
	if len(schema.Enum) == 0 {
		return schema
	}
	id := d.id(ident)
	key := fmt.Sprint(id, schema.Enum)
	if d.enums[key] == "" {
		if d.definitions[id] != nil {
			id = model.TypeID(d.module + ":" + d.claim(ident.Name))
		}
		d.enums[key], d.definitions[id] = id, &jsonSchema{Type: "string", Description: info.Doc, Enum: schema.Enum}
	}
	schema.Ref = new(refTo(d.enums[key]))
	return schema
}
