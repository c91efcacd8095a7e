package pulumi

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/k8spolicy/pulumi-k8spolicy/schema/internal/graph"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/internal/names"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/model"
)

// Plugin is the provider that serves every package.
const Plugin = "k8spolicy"

// Package is what a schema is made from.
type Package struct {
	Name, Version string
	API           *model.API
	// Parameter is nil for the plugin's own package.
	Parameter []byte
}

type builder struct {
	Package
	spec packageSpec
	// types are those in use, and ids their keys in order.
	types  map[model.TypeID]*model.Type
	ids    []model.TypeID
	kinds  map[model.TypeID]model.Kind
	scopes names.Scopes
	tokens map[model.TypeID]Variants
	// loops are the required fields that would make an object hold itself without end.
	loops map[*model.Field]bool
}

// Schema returns the package's schema as JSON.
func (p Package) Schema() ([]byte, error) {
	b := &builder{Package: p, types: graph.Used(p.API), kinds: map[model.TypeID]model.Kind{}, scopes: names.Scopes{}}
	if err := graph.Check(&model.API{Kinds: p.API.Kinds, Types: b.types}); err != nil {
		return nil, err
	}
	for _, kind := range p.API.Kinds {
		b.kinds[kind.Type] = kind
	}
	b.ids = slices.Sorted(maps.Keys(b.types))
	b.tokens = resourceTokens(p.Name, p.API.Kinds, b.scopes)
	b.nameTypes()
	b.findLoops()
	b.spec = p.header()
	b.addProvider()
	for _, kind := range p.API.Kinds {
		b.addResources(kind)
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(b.spec)
	return out.Bytes(), err
}

func (p Package) header() packageSpec {
	var groups []string
	for _, kind := range p.API.Kinds {
		groups = append(groups, graph.Group(kind))
	}
	slices.Sort(groups)
	spec := packageSpec{
		Name:        p.Name,
		Version:     p.Version,
		Description: "Typed Pulumi resources for these Kubernetes API groups: " + strings.Join(slices.Compact(groups), ", ") + ".",
		Keywords:    []string{"pulumi", "kubernetes", "policy", "kind/native"},
		Language:    p.languages(),
		Resources:   map[string]resourceSpec{},
		Types:       map[string]objectSpec{},
	}
	if p.Parameter == nil {
		spec.License = "Apache-2.0"
	} else {
		spec.Parameterization = &parameterizationSpec{map[string]string{"name": Plugin, "version": p.Version}, p.Parameter}
	}
	return spec
}

// Modules maps the module of each token to its path in SDKs.
func Modules(api *model.API) map[string]string {
	var used []string
	for id := range graph.Used(api) {
		module, _ := id.Split()
		used = append(used, module)
	}
	paths := map[string]string{}
	for module, path := range names.Modules(used) {
		paths[names.TokenModule(module)] = path
	}
	return paths
}

// languages tells Pulumi's own generators, which "pulumi package add" runs, where each module goes.
func (p Package) languages() map[string]any {
	paths, dotted, titled := Modules(p.API), map[string]string{}, map[string]string{}
	for module, path := range paths {
		group, version, _ := strings.Cut(path, "/")
		dotted[module], titled[module] = group+"."+version, names.Pascal(group)+"."+names.Pascal(version)
	}
	const officialShape = "kubernetes20"
	return map[string]any{
		"nodejs": map[string]any{"moduleToPackage": paths, "compatibility": officialShape, "respectSchemaVersion": true, "packageName": "pulumi-" + p.Name},
		"python": map[string]any{"moduleNameOverrides": paths, "compatibility": officialShape, "respectSchemaVersion": true},
		"go":     map[string]any{"moduleToPackage": paths, "respectSchemaVersion": true},
		"java":   map[string]any{"packages": dotted},
		"csharp": map[string]any{"namespaces": titled, "respectSchemaVersion": true},
	}
}
