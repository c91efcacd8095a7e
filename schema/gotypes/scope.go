package gotypes

import (
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/controller-tools/pkg/crd"
	"sigs.k8s.io/controller-tools/pkg/loader"
)

const metaPath = "k8s.io/apimachinery/pkg/apis/meta/v1"

// scope names the types that one root package declares or borrows from others.
type scope struct {
	parser *crd.Parser
	root   *loader.Package
	// packages are the root and all that it imports, however indirectly, by path.
	packages map[string]*loader.Package

	names map[crd.TypeIdent]string
	taken map[string]bool
}

func newScope(parser *crd.Parser, root *loader.Package) *scope {
	s := &scope{
		parser: parser, root: root,
		packages: map[string]*loader.Package{},
		names:    map[crd.TypeIdent]string{},
		taken:    map[string]bool{"GroupVersion": true, "SchemeBuilder": true, "AddToScheme": true},
	}
	s.index(root)
	for _, name := range root.Types.Scope().Names() {
		if _, isType := root.Types.Scope().Lookup(name).(*types.TypeName); isType && token.IsExported(name) {
			s.name(crd.TypeIdent{Package: root, Name: name})
		}
	}
	return s
}

func (s *scope) index(pkg *loader.Package) {
	path := loader.NonVendorPath(pkg.PkgPath)
	if s.packages[path] != nil {
		return
	}
	s.packages[path] = pkg
	for _, imported := range pkg.Imports() {
		s.index(imported)
	}
}

// name returns the type's own name, made exported, with a number added if another type has it.
func (s *scope) name(ident crd.TypeIdent) string {
	if s.names[ident] == "" {
		s.names[ident] = s.claim(ident.Name)
	}
	return s.names[ident]
}

func (s *scope) claim(wanted string) string {
	runes := []rune(wanted)
	if wanted = strings.ToUpper(string(runes[0])) + string(runes[1:]); !token.IsExported(wanted) {
		wanted = "X" + wanted
	}
	name := wanted
	for n := 2; s.taken[name]; n++ {
		name = wanted + strconv.Itoa(n)
	}
	s.taken[name] = true
	return name
}

// constants returns a package's exported constants in source order.
func constants(pkg *loader.Package) (found []*types.Const) {
	for _, name := range pkg.Types.Scope().Names() {
		if constant, ok := pkg.Types.Scope().Lookup(name).(*types.Const); ok && constant.Exported() {
			found = append(found, constant)
		}
	}
	// Files are parsed concurrently, so positions alone have no stable order.
	slices.SortStableFunc(found, func(a, b *types.Const) int {
		first, second := pkg.Fset.Position(a.Pos()), pkg.Fset.Position(b.Pos())
		if first.Filename != second.Filename {
			return strings.Compare(first.Filename, second.Filename)
		}
		return first.Offset - second.Offset
	})
	return found
}

// constantsOf returns the exported constants of one type.
func constantsOf(ident crd.TypeIdent) []*types.Const {
	declared := ident.Package.Types.Scope().Lookup(ident.Name).Type()
	return slices.DeleteFunc(constants(ident.Package), func(constant *types.Const) bool {
		return !types.Identical(constant.Type(), declared)
	})
}
