package names

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/k8spolicy/pulumi-k8spolicy/schema/internal/graph"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/model"
)

// Table holds every name that a program sees of a package, except the properties, which the model has.
// Its JSON form is stored in parameters.
type Table struct {
	// Modules maps each "group/version" to its path in SDKs.
	Modules map[string]string     `json:"modules"`
	Kinds   map[model.TypeID]Kind `json:"kinds"`
	// Types lacks those of kinds, which have the name of their resource.
	Types map[model.TypeID]Type `json:"types"`
}

// Kind has the last part of the tokens of a kind's resources and of its function.
type Kind struct {
	Resource string `json:"resource"`
	Patch    string `json:"patch"`
	List     string `json:"list"`
	Lookup   string `json:"lookup"`
}

// Type has the names of an object and its Patch variant, or of an enum and its constants.
type Type struct {
	Name  string `json:"name"`
	Patch string `json:"patch,omitempty"`
	// Constants are by value.
	Constants map[string]string `json:"constants,omitempty"`
}

// MaxCollections is how deep Pulumi's Go runtime nests its list and map types. What lies deeper is any JSON.
const MaxCollections = 2

// AreLiterals reports whether every generator can write the values between quotes as they are. Any other enum is
// a plain string.
func AreLiterals(values []string) bool {
	return !slices.ContainsFunc(values, func(value string) bool { return strconv.Quote(value) != `"`+value+`"` })
}

// assignment is a table in the making.
type assignment struct {
	Table
	types  map[model.TypeID]*model.Type
	scopes Scopes
	kept   Table
}

// Assign names all that an API uses. What has a name in kept stays as it is, and no name in kept goes to anything
// else. A kept type without a name only suggests its constants. The error is for kept names that cannot be used.
func Assign(api *model.API, kept Table) (Table, error) {
	a := &assignment{Table: Table{Types: map[model.TypeID]Type{}}, types: graph.Used(api), scopes: Scopes{}, kept: kept}
	if err := errors.Join(checkModules(kept.Modules), a.reserve()); err != nil {
		return Table{}, err
	}
	a.Kinds = resources(api.Kinds, kept.Kinds, a.scopes)
	a.nameTypes()
	seen := map[model.TypeID]bool{}
	for _, kind := range api.Kinds {
		a.nameConstants(kind.Type, seen)
	}
	a.nameConstants(graph.ListMeta, seen)
	for _, kind := range shortestFirst(api.Kinds) {
		if named := a.Kinds[kind.Type]; named.Lookup == "" {
			named.Lookup = a.scopes.Of(kind.Module()).Lookup(kind.Name)
			a.Kinds[kind.Type] = named
		}
	}
	used := map[string]bool{}
	for id := range a.types {
		module, _ := id.Split()
		used[module] = true
	}
	a.Modules = Modules(slices.Collect(maps.Keys(used)), kept.Modules)
	return a.Table, nil
}

// Resources returns what [Assign] calls the resources if nothing is kept. It is much quicker, and names no function.
func Resources(kinds []model.Kind) map[model.TypeID]Kind { return resources(kinds, nil, Scopes{}) }

// resources names the kinds before their Patch and List variants, so that a kind called FooList keeps its name.
func resources(kinds []model.Kind, kept map[model.TypeID]Kind, scopes Scopes) map[model.TypeID]Kind {
	named := make(map[model.TypeID]Kind, len(kinds))
	var fresh []model.Kind
	for _, kind := range shortestFirst(kinds) {
		if named[kind.Type] = kept[kind.Type]; kept[kind.Type].Resource == "" {
			named[kind.Type], fresh = Kind{Resource: scopes.Of(kind.Module()).Resource(kind.Name)}, append(fresh, kind)
		}
	}
	for _, kind := range fresh {
		scope := scopes.Of(kind.Module())
		named[kind.Type] = Kind{Resource: named[kind.Type].Resource, Patch: scope.Resource(kind.Name + "Patch"), List: scope.Resource(kind.Name + "List")}
	}
	return named
}

// shortestFirst gives the order in which kinds get names, so that Foo is named before a kind such as FooList that looks
// derived from it.
func shortestFirst(kinds []model.Kind) []model.Kind {
	return slices.SortedFunc(slices.Values(kinds), func(a, b model.Kind) int {
		return cmp.Or(cmp.Compare(len(a.Name), len(b.Name)), cmp.Compare(a.Name, b.Name))
	})
}

func (a *assignment) scopeOf(id model.TypeID) *Scope {
	module, _ := id.Split()
	return a.scopes.Of(module)
}

// nameTypes names every type that is no kind, and then each object's Patch variant.
func (a *assignment) nameTypes() {
	var withoutPatch []model.TypeID
	for _, id := range slices.Sorted(maps.Keys(a.types)) {
		if _, isKind := a.Kinds[id]; isKind {
			continue
		}
		named := Type{Name: a.kept.Types[id].Name, Patch: a.kept.Types[id].Patch}
		if _, name := id.Split(); named.Name == "" {
			named.Name = a.scopeOf(id).Type(name)
		}
		if a.Types[id] = named; named.Patch == "" && a.types[id].Enum == nil {
			withoutPatch = append(withoutPatch, id)
		}
	}
	for _, id := range withoutPatch {
		_, name := id.Split()
		a.Types[id] = Type{Name: a.Types[id].Name, Patch: a.scopeOf(id).Type(name + "Patch")}
	}
}

// nameConstants names those of the enums that an object reaches, depth first.
func (a *assignment) nameConstants(object model.TypeID, seen map[model.TypeID]bool) {
	for _, field := range a.types[object].Fields {
		shape := &field.Shape
		for depth := 0; shape.Elem != nil && depth < MaxCollections; depth++ {
			shape = shape.Elem
		}
		id := shape.Ref
		if id == "" || seen[id] {
			continue
		}
		seen[id] = true
		a.nameConstants(id, seen)
		if values := a.types[id].Enum; values != nil && AreLiterals(values) {
			name, kept := a.Types[id].Name, a.kept.Types[id]
			if kept.Name == "" {
				kept.Constants = a.scopeOf(id).reserveMembers(name, kept.Constants)
			}
			a.Types[id] = Type{Name: name, Constants: a.scopeOf(id).Members(name, values, kept.Constants)}
		}
	}
}
