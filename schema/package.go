package schema

import (
	_ "embed"
	"encoding/json"
	"sync"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/version"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/internal/graph"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/internal/names"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/internal/pulumi"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/model"
)

// Package is an API as a Pulumi package. Its fields must not change once a method has been called.
type Package struct {
	Name, Version string
	API           *model.API
	// Parameter is what the package's SDKs hand to the provider. The built-in package has none.
	Parameter []byte
	// Lock is the new content of the [LockFile] in [Sources.Folder], if that was set.
	Lock []byte

	given Coordinates
	// stored has the names, unless they are those that the API gives by itself.
	stored *names.Table
	named  sync.Once
	table  names.Table

	indexed   sync.Once
	tokens    map[resource]string
	resources map[string]resource
	kinds     map[model.TypeID]model.Kind
}

// Variant is one of the three resources that a kind has.
type Variant int

const (
	// Plain owns an object.
	Plain Variant = iota
	// Patch owns some fields of an object that exists.
	Patch
	// List owns a set of objects.
	List
)

type resource struct {
	kind    model.TypeID
	variant Variant
}

//go:embed builtin.json
var builtin []byte

// Builtin returns a new copy of the provider's own package.
func Builtin() (*Package, error) {
	api := &model.API{}
	if err := json.Unmarshal(builtin, api); err != nil {
		return nil, err
	}
	return &Package{Name: pulumi.Plugin, Version: version.Version, API: api}, nil
}

// Schema returns the package's Pulumi schema as JSON. It is strict: an enum takes its own values only.
func (p *Package) Schema() ([]byte, error) {
	if err := graph.Check(&model.API{Kinds: p.API.Kinds, Types: graph.Used(p.API)}); err != nil {
		return nil, err
	}
	all := p.Coordinates()
	coordinates := pulumi.Coordinates{NPMName: all.NPMName, PythonModule: all.PythonModule(), GoModule: p.given.GoModule, PluginURL: all.PluginURL}
	return pulumi.Package{Name: p.Name, Version: p.Version, API: p.API, Names: p.names(), Coordinates: coordinates, Parameter: p.Parameter}.Schema()
}

func (p *Package) names() names.Table {
	if p.stored != nil {
		return *p.stored
	}
	p.named.Do(func() { p.table, _ = names.Assign(p.API, names.Table{}) }) // Only kept names can be wrong.
	return p.table
}

// Modules maps the middle of each token, such as "admissionregistration.k8s.io/v1", to its path in SDKs, such as
// "admissionregistration/v1".
func (p *Package) Modules() map[string]string { return pulumi.Modules(p.names()) }

// Token returns the type token of one of a kind's resources, or nothing if the package lacks the kind.
func (p *Package) Token(kind model.Kind, variant Variant) string {
	p.indexed.Do(p.index)
	return p.tokens[resource{identity(kind), variant}]
}

// Resource returns the kind and the variant that a type token stands for.
func (p *Package) Resource(token string) (model.Kind, Variant, bool) {
	p.indexed.Do(p.index)
	found, ok := p.resources[token]
	return p.kinds[found.kind], found.variant, ok
}

// LookupToken returns the token of the function that looks up one of the package's kinds.
func (p *Package) LookupToken(kind model.Kind) string {
	return pulumi.Token(p.Name, kind.Module(), p.names().Kinds[kind.Type].Lookup)
}

// Lookup returns the kind that a function looks up.
func (p *Package) Lookup(token string) (model.Kind, bool) {
	for _, kind := range p.API.Kinds {
		if p.LookupToken(kind) == token {
			return kind, true
		}
	}
	return model.Kind{}, false
}

func identity(kind model.Kind) model.TypeID { return model.TypeID(kind.Module() + ":" + kind.Name) }

func (p *Package) index() {
	p.tokens, p.resources, p.kinds = map[resource]string{}, map[string]resource{}, map[model.TypeID]model.Kind{}
	// The provider does this for every operation, so it names no more than it must.
	var kinds map[model.TypeID]names.Kind
	if p.stored != nil {
		kinds = p.stored.Kinds
	} else {
		kinds = names.Resources(p.API.Kinds)
	}
	for _, kind := range p.API.Kinds {
		id, named := identity(kind), kinds[kind.Type]
		p.kinds[id] = kind
		for variant, name := range map[Variant]string{Plain: named.Resource, Patch: named.Patch, List: named.List} {
			token := pulumi.Token(p.Name, kind.Module(), name)
			p.tokens[resource{id, variant}], p.resources[token] = token, resource{id, variant}
		}
	}
}
