package schema

import (
	_ "embed"
	"encoding/json"
	"sync"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/version"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/internal/pulumi"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/model"
)

// Package is an API as a Pulumi package. Its fields must not change once a method has been called.
type Package struct {
	Name, Version string
	API           *model.API
	// Parameter is what the package's SDKs hand to the provider. The built-in package has none.
	Parameter []byte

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
	return pulumi.Package{Name: p.Name, Version: p.Version, API: p.API, Parameter: p.Parameter}.Schema()
}

// Modules maps the middle of each token, such as "admissionregistration.k8s.io/v1", to its path in SDKs, such as
// "admissionregistration/v1".
func (p *Package) Modules() map[string]string { return pulumi.Modules(p.API) }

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

func identity(kind model.Kind) model.TypeID { return model.TypeID(kind.Module() + ":" + kind.Name) }

func (p *Package) index() {
	p.tokens, p.resources, p.kinds = map[resource]string{}, map[string]resource{}, map[model.TypeID]model.Kind{}
	tokens := pulumi.Tokens(p.Name, p.API.Kinds)
	for _, kind := range p.API.Kinds {
		id, variants := identity(kind), tokens[kind.Type]
		p.kinds[id] = kind
		for variant, token := range map[Variant]string{Plain: variants.Plain, Patch: variants.Patch, List: variants.List} {
			p.tokens[resource{id, variant}], p.resources[token] = token, resource{id, variant}
		}
	}
}
