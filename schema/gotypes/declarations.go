package gotypes

import (
	"go/constant"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/controller-tools/pkg/crd"
	"sigs.k8s.io/controller-tools/pkg/loader"
	"sigs.k8s.io/controller-tools/pkg/markers"

	"github.com/k8spolicy/pulumi-k8spolicy/schema/model"
)

// declarer copies the declarations of a root package, and of the types that they use.
type declarer struct {
	*scope
	texts *markers.Collector
	// infos has each type with its markers as text.
	infos    map[*loader.Package]map[string]*markers.TypeInfo
	declared map[crd.TypeIdent]bool
	result   model.GoPackage
}

func (s *scope) goPackage() (*model.GoPackage, error) {
	texts, err := newTextCollector(s.parser.Collector.Registry)
	if err != nil {
		return nil, err
	}
	d := &declarer{
		scope: s, texts: texts,
		infos:    map[*loader.Package]map[string]*markers.TypeInfo{},
		declared: map[crd.TypeIdent]bool{},
	}
	for _, c := range constants(s.root) {
		if basic, ok := c.Type().(*types.Basic); ok && basic.Info()&types.IsUntyped != 0 {
			d.addConstant(c, "")
		} else if ok {
			d.addConstant(c, basic.Name())
		}
	}
	for _, name := range s.root.Types.Scope().Names() {
		if object, ok := s.root.Types.Scope().Lookup(name).(*types.TypeName); ok && isPayload(object) {
			d.goType(object.Type())
		}
	}
	slices.SortFunc(d.result.Declarations, func(a, b model.GoDeclaration) int { return strings.Compare(a.Name, b.Name) })
	return &d.result, nil
}

// isPayload tells an exported data type from one that is never serialized, such as an interface or a webhook's handler.
func isPayload(object *types.TypeName) bool {
	if !object.Exported() || object.IsAlias() {
		return false
	}
	switch underlying := object.Type().Underlying().(type) {
	case *types.Struct:
		return hasJSONFields(underlying)
	case *types.Basic:
		return underlying.Kind() != types.Invalid
	case *types.Slice, *types.Map:
		return true
	default:
		return false
	}
}

func (d *declarer) info(ident crd.TypeIdent) *markers.TypeInfo {
	if d.infos[ident.Package] == nil {
		infos := map[string]*markers.TypeInfo{}
		d.infos[ident.Package] = infos
		if err := markers.EachType(d.texts, ident.Package, func(info *markers.TypeInfo) { infos[info.Name] = info }); err != nil {
			ident.Package.AddError(err)
		}
	}
	return d.infos[ident.Package][ident.Name]
}

// declare adds a type and its constants, the first time that it is asked for.
func (d *declarer) declare(named *types.Named) model.GoType {
	ident := crd.TypeIdent{Package: d.packages[loader.NonVendorPath(named.Obj().Pkg().Path())], Name: named.Obj().Name()}
	reference := model.GoType{Name: d.name(ident)}
	if d.declared[ident] {
		return reference
	}
	d.declared[ident] = true
	d.parser.NeedPackage(ident.Package)
	info := d.info(ident)
	declaration := model.GoDeclaration{Name: reference.Name, Description: info.Doc, Markers: markerTexts(info.Markers)}
	if d.encodesItself(named, ident, &declaration) {
		d.result.Declarations = append(d.result.Declarations, declaration)
		return reference
	}
	if written := ident.Package.TypesInfo.TypeOf(info.RawSpec.Type); isStructLiteral(written) {
		declaration.Fields = d.fields(ident.Package, info)
	} else {
		declaration.Underlying = new(d.goType(written))
	}
	d.result.Declarations = append(d.result.Declarations, declaration)
	for _, c := range constantsOf(ident) {
		d.addConstant(c, reference.Name)
	}
	return reference
}

func isStructLiteral(t types.Type) bool {
	_, ok := t.(*types.Struct)
	return ok
}

func (d *declarer) fields(pkg *loader.Package, info *markers.TypeInfo) (fields []model.GoField) {
	packageMarkers, err := markers.PackageMarkers(d.texts, pkg)
	if err != nil {
		pkg.AddError(err)
	}
	for _, source := range info.Fields {
		if source.Tag.Get("json") == "-" || source.Name != "" && !token.IsExported(source.Name) {
			continue
		}
		field := model.GoField{
			Name: source.Name, Description: source.Doc, Markers: markerTexts(source.Markers),
			Type: d.goType(pkg.TypesInfo.TypeOf(source.RawField.Type)), Tag: string(source.Tag),
		}
		// An embedded field without data, such as a mutex, would become any JSON and take over the encoding of the
		// whole struct.
		if source.Name == "" && source.Tag == "" && field.Type == anyJSON() {
			continue
		}
		// A package-level Optional marker is lost when the type is copied, so each field gets its own.
		if packageMarkers.Get("kubebuilder:validation:Optional") != nil && !statesPresence(source.Markers) {
			field.Markers = append(field.Markers, "+optional")
		}
		fields = append(fields, field)
	}
	return fields
}

func statesPresence(values markers.MarkerValues) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(values)), func(name string) bool {
		name = strings.ToLower(name)
		return strings.HasSuffix(name, "required") || strings.HasSuffix(name, "optional")
	})
}

func markerTexts(values markers.MarkerValues) (texts []string) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		for _, value := range values[name] {
			if text, ok := value.(markerText); ok {
				texts = append(texts, string(text))
			}
		}
	}
	return texts
}

// addConstant skips a constant whose value comes from a package that was not loaded.
func (d *declarer) addConstant(c *types.Const, typeName string) {
	literal := c.Val().ExactString()
	switch c.Val().Kind() {
	case constant.Unknown, constant.Complex:
		return
	case constant.Float:
		// The exact form is a fraction, which Go would divide as integers.
		value, _ := constant.Float64Val(c.Val())
		if literal = strconv.FormatFloat(value, 'f', -1, 64); !strings.Contains(literal, ".") {
			literal += ".0"
		}
	default:
	}
	d.result.Constants = append(d.result.Constants, model.GoConstant{Name: d.claim(c.Name()), Type: typeName, Value: literal})
}
