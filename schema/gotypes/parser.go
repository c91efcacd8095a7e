package gotypes

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
	"sigs.k8s.io/controller-tools/pkg/crd"
	"sigs.k8s.io/controller-tools/pkg/loader"
	"sigs.k8s.io/controller-tools/pkg/markers"
)

// loadRoots finds and parses the packages. It downloads nothing.
func loadRoots(ctx context.Context, patterns []string) ([]*loader.Package, error) {
	patterns = slices.Clone(patterns)
	for i, pattern := range patterns {
		// The go command would take api/v1 for an import path.
		if info, err := os.Stat(strings.TrimSuffix(pattern, "/...")); err == nil && info.IsDir() && !filepath.IsAbs(pattern) {
			patterns[i] = "./" + pattern
		}
	}
	config := &packages.Config{Context: ctx, Env: append(os.Environ(), "GOPROXY=off", "GONOPROXY=none")}
	roots, err := loader.LoadRootsWithConfig(config, patterns...)
	if err == nil {
		for _, root := range roots {
			root.NeedSyntax()
		}
		err = problems(roots)
	}
	if err != nil {
		// To match a pattern, or to miss one, the go command needs the go.mod of every dependency, and names only that.
		err = fmt.Errorf("loading %s: %w", strings.Join(patterns, ", "), err)
		if strings.Contains(err.Error(), "GOPROXY=off") {
			err = fmt.Errorf("%w\nk8spolicy downloads nothing: check the spelling, and run `go mod download` in the packages' module", err)
		}
		return nil, err
	}
	slices.SortFunc(roots, func(a, b *loader.Package) int { return strings.Compare(a.PkgPath, b.PkgPath) })
	return roots, nil
}

// problems joins all that is wrong with the packages and their imports, each with its position.
func problems(roots []*loader.Package) error {
	var loaded []*packages.Package
	for _, root := range roots {
		loaded = append(loaded, root.Package)
	}
	var messages []string
	for pkg := range packages.Postorder(loaded) {
		for _, problem := range pkg.Errors {
			if !isHarmless(pkg, problem) {
				messages = append(messages, strings.TrimPrefix(problem.Error(), "-: "))
			}
		}
	}
	if len(messages) == 0 {
		return nil
	}
	slices.Sort(messages)
	return errors.New(strings.Join(slices.Compact(messages), "\n"))
}

// isHarmless is true for type errors, which arise because only some imports are checked; for a missing storage version,
// which only a server needs; and for misplaced markers in Kubernetes' own types, which no user can fix.
func isHarmless(pkg *packages.Package, problem packages.Error) bool {
	return problem.Kind == packages.TypeError || strings.HasSuffix(problem.Msg, "has no storage version") ||
		isBuiltIn(pkg) && strings.HasPrefix(problem.Msg, "must apply ")
}

func isBuiltIn(pkg *packages.Package) bool {
	return strings.HasPrefix(loader.NonVendorPath(pkg.PkgPath), "k8s.io/api/")
}

// The markers of Kubernetes' own generators that controller-gen does not read.
const (
	enumMarker          = "enum"
	nonNamespacedMarker = "genclient:nonNamespaced"
)

// rootMarker is read by controller-gen only where it writes deep copies.
const rootMarker = "kubebuilder:object:root"

func newParser() (*crd.Parser, error) {
	registry := &markers.Registry{}
	err := errors.Join(
		crd.Generator{}.RegisterMarkers(registry),
		registry.Define(enumMarker, markers.DescribesType, struct{}{}),
		registry.Define(rootMarker, markers.DescribesType, false),
		registry.Define(nonNamespacedMarker, markers.DescribesType, struct{}{}),
	)
	parser := &crd.Parser{
		Collector:              &markers.Collector{Registry: registry},
		Checker:                &loader.TypeChecker{NodeFilters: []loader.NodeFilter{crd.Generator{}.CheckFilter()}},
		AllowDangerousTypes:    true,
		IgnoreUnexportedFields: true,
		// The lenient choice: without it, labels in a nested ObjectMeta would be refused in preview.
		GenerateEmbeddedObjectMeta: true,
	}
	crd.AddKnownTypes(parser)
	return parser, err
}

// markerText is a marker as it was written.
type markerText string

// ParseMarker is called by controller-tools in place of its own parser.
func (m *markerText) ParseMarker(_, name, arguments string) error {
	*m = markerText("+" + name)
	if arguments != "" {
		*m += markerText("=" + arguments)
	}
	return nil
}

// newTextCollector collects the markers that known does, but as text.
func newTextCollector(known *markers.Registry) (*markers.Collector, error) {
	registry := &markers.Registry{}
	for _, definition := range known.AllDefinitions() {
		if definition.Name == rootMarker { // The emitter of Go API types marks its own roots.
			continue
		}
		if err := registry.Define(definition.Name, definition.Target, markerText("")); err != nil {
			return nil, err
		}
	}
	return &markers.Collector{Registry: registry}, nil
}
