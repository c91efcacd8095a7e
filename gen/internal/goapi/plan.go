package goapi

import (
	"fmt"
	"slices"

	"github.com/k8spolicy/pulumi-k8spolicy/schema/model"
)

// plan is the content of one Go package.
type plan struct {
	api            *model.API
	group, version string
	packageName    string

	declarations map[string]*declaration
	constants    []model.GoConstant
	objects      []object

	names namespace
	// goNames are the names given to the model's types.
	goNames map[model.TypeID]string
}

// declaration is a named type.
type declaration struct {
	model.GoDeclaration
	// open says that the struct keeps the properties that are not in wireNames.
	open      bool
	wireNames []string
}

// object is a type that the scheme knows: a kind or its list.
type object struct {
	kind, goName string
}

// newPlan declares kinds, which are of one group and version, and all that they reach.
func newPlan(packageName string, api *model.API, kinds []model.Kind) (*plan, error) {
	p := &plan{
		api: api, group: kinds[0].Group, version: kinds[0].Version, packageName: packageName,
		declarations: map[string]*declaration{},
		names:        newNamespace("GroupVersion", "SchemeBuilder", "AddToScheme"),
		goNames:      map[model.TypeID]string{},
	}
	if source := api.Go[kinds[0].APIVersion()]; source != nil {
		p.adopt(source)
	}
	derived := p.nameKinds(kinds)
	for _, kind := range kinds {
		if err := p.addList(kind); err != nil {
			return nil, fmt.Errorf("%s %s: %w", kind.APIVersion(), kind.Name, err)
		}
	}
	for _, kind := range derived {
		if err := p.declareKind(kind); err != nil {
			return nil, fmt.Errorf("%s %s: %w", kind.APIVersion(), kind.Name, err)
		}
	}
	return p, nil
}

// adopt takes over the declarations of a Go source. A name that clashes with the scheme's variables is
// possible only for a constant, which is then renamed.
func (p *plan) adopt(source *model.GoPackage) {
	for _, d := range source.Declarations {
		p.names[d.Name] = 1
		d.Markers = slices.Clone(d.Markers)
		p.declare(d)
	}
	for _, constant := range source.Constants {
		constant.Name = p.names.claim(constant.Name)
		p.constants = append(p.constants, constant)
	}
}

// nameKinds gives kinds the first choice of names, and returns those that are not declared yet.
func (p *plan) nameKinds(kinds []model.Kind) (derived []model.Kind) {
	for _, kind := range kinds {
		name := kind.Name
		if p.declarations[name] == nil {
			name = p.names.claim(typeName(name))
			derived = append(derived, kind)
		}
		p.goNames[kind.Type] = name
		p.objects = append(p.objects, object{kind.Name, name})
	}
	return derived
}

func (p *plan) declare(source model.GoDeclaration) *declaration {
	d := &declaration{GoDeclaration: source}
	p.declarations[d.Name] = d
	return d
}

func (p *plan) isObject(name string) bool {
	return slices.ContainsFunc(p.objects, func(o object) bool { return o.goName == name })
}

// needsCopy reports whether assigning a value of the type may leave memory shared.
func (p *plan) needsCopy(t model.GoType) bool {
	if t.Elem != nil || t.Import != "" {
		return t.Elem != nil || t.Copy != ""
	}
	d := p.declarations[t.Name]
	return d != nil && (d.Underlying == nil || p.needsCopy(*d.Underlying))
}
