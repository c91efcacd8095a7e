package pulumi

import (
	"github.com/k8spolicy/pulumi-k8spolicy/schema/internal/names"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/model"
)

// Token joins a package's name, a "group/version" and the name of something in it.
func Token(pkg, module, name string) string {
	return pkg + ":" + names.TokenModule(module) + ":" + name
}

// tokens returns a kind's names as whole tokens.
func (b *builder) tokens(kind model.Kind) names.Kind {
	token := func(name string) string { return Token(b.Name, kind.Module(), name) }
	named := b.Names.Kinds[kind.Type]
	return names.Kind{Resource: token(named.Resource), Patch: token(named.Patch), List: token(named.List), Lookup: token(named.Lookup)}
}

// typeToken returns the token of a type, or of its Patch variant.
func (b *builder) typeToken(id model.TypeID, patch bool) string {
	module, _ := id.Split()
	named := b.Names.Types[id]
	if kind, isKind := b.kinds[id]; isKind {
		module, named = kind.Module(), names.Type{Name: b.Names.Kinds[id].Resource, Patch: b.Names.Kinds[id].Patch}
	}
	if patch {
		return Token(b.Name, module, named.Patch)
	}
	return Token(b.Name, module, named.Name)
}

// Modules maps the module of each token to its path in SDKs.
func Modules(table names.Table) map[string]string {
	paths := map[string]string{}
	for module, path := range table.Modules {
		paths[names.TokenModule(module)] = path
	}
	return paths
}
