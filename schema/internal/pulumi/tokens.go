package pulumi

import (
	"cmp"
	"slices"

	"github.com/k8spolicy/pulumi-k8spolicy/schema/internal/names"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/model"
)

// Variants holds the tokens of a kind's resources.
type Variants struct{ Plain, Patch, List string }

// Tokens returns the tokens of each kind, by its type.
func Tokens(pkg string, kinds []model.Kind) map[model.TypeID]Variants {
	return resourceTokens(pkg, kinds, names.Scopes{})
}

// resourceTokens serves the kinds before their variants, so that a kind called FooList keeps its name. Among kinds
// the shorter goes first, since it is the longer that looks like a form of the other.
func resourceTokens(pkg string, kinds []model.Kind, scopes names.Scopes) map[model.TypeID]Variants {
	kinds = slices.SortedFunc(slices.Values(kinds), func(a, b model.Kind) int {
		return cmp.Or(cmp.Compare(len(a.Name), len(b.Name)), cmp.Compare(a.Name, b.Name))
	})
	take := func(kind model.Kind, suffix string) string {
		return token(pkg, kind.Module(), scopes.Of(kind.Module()).Resource(kind.Name+suffix))
	}
	tokens := make(map[model.TypeID]Variants, len(kinds))
	for _, kind := range kinds {
		tokens[kind.Type] = Variants{Plain: take(kind, "")}
	}
	for _, kind := range kinds {
		tokens[kind.Type] = Variants{tokens[kind.Type].Plain, take(kind, "Patch"), take(kind, "List")}
	}
	return tokens
}

func token(pkg, module, name string) string {
	return pkg + ":" + names.TokenModule(module) + ":" + name
}

// nameTypes gives a token to every type that is no kind, and to each object's Patch twin.
func (b *builder) nameTypes() {
	take := func(id model.TypeID, suffix string) string {
		module, name := id.Split()
		return token(b.Name, module, b.scopes.Of(module).Type(name+suffix))
	}
	var objects []model.TypeID
	for _, id := range b.ids {
		if _, isKind := b.tokens[id]; isKind {
			continue
		}
		b.tokens[id] = Variants{Plain: take(id, "")}
		if b.types[id].Enum == nil {
			objects = append(objects, id)
		}
	}
	for _, id := range objects {
		b.tokens[id] = Variants{Plain: b.tokens[id].Plain, Patch: take(id, "Patch")}
	}
}
