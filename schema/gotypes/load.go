package gotypes

import (
	"context"
	"fmt"
	"go/constant"
	"go/types"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-tools/pkg/crd"
	"sigs.k8s.io/controller-tools/pkg/loader"

	"github.com/k8spolicy/pulumi-k8spolicy/schema/internal/graph"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/model"
)

// Load reads the kinds of the Go packages that the patterns match. A pattern is a folder, or an import path in the
// current folder's module, and may end in "/...". The packages' dependencies must have been downloaded.
//
// The result refers to object metadata without defining it, and is meant for schema.Sources.
func Load(ctx context.Context, patterns []string) (api *model.API, err error) {
	// controller-tools panics on some declarations that it does not support.
	defer func() {
		if cause := recover(); cause != nil {
			api, err = nil, fmt.Errorf("controller-tools cannot read the types in %s: %v", strings.Join(patterns, ", "), cause)
		}
	}()
	roots, err := loadRoots(ctx, patterns)
	if err != nil {
		return nil, err
	}
	parser, err := newParser()
	if err != nil {
		return nil, err
	}
	kinds := findKinds(parser, roots)
	if err := problems(roots); err != nil {
		return nil, err
	}
	var apis []*model.API
	for _, root := range roots {
		if api, err = readPackage(parser, root, kinds); err != nil {
			return nil, err
		}
		for apiVersion := range api.Go {
			if slices.ContainsFunc(apis, func(other *model.API) bool { return other.Go[apiVersion] != nil }) {
				return nil, fmt.Errorf("%s is the second package with kinds of %s: name only one", root.PkgPath, apiVersion)
			}
		}
		apis = append(apis, api)
	}
	if api = graph.Merge(apis...); len(api.Kinds) == 0 {
		return nil, fmt.Errorf("%s has no kinds: a package needs a +groupName marker, and a struct that embeds "+
			"metav1.TypeMeta and metav1.ObjectMeta", strings.Join(patterns, ", "))
	}
	return api, problems(roots)
}

// findKinds has the parser make the CRD of each kind in the roots.
func findKinds(parser *crd.Parser, roots []*loader.Package) []schema.GroupKind {
	for _, root := range roots {
		parser.NeedPackage(root)
		// Some packages, such as k8s.io/api/policy/v1, give their group in a constant alone.
		groupVersion, indexed := parser.GroupVersions[root]
		group, ok := root.Types.Scope().Lookup("GroupName").(*types.Const)
		if indexed && groupVersion.Empty() && ok && group.Val().Kind() == constant.String {
			parser.GroupVersions[root] = schema.GroupVersion{Group: constant.StringVal(group.Val()), Version: root.Name}
		}
	}
	metav1 := crd.FindMetav1(roots)
	if metav1 == nil {
		return nil
	}
	kinds := slices.DeleteFunc(crd.FindKubeKinds(parser, metav1), func(kind schema.GroupKind) bool {
		return !slices.ContainsFunc(roots, func(root *loader.Package) bool { return declares(parser, root, kind) })
	})
	for _, kind := range kinds {
		parser.NeedCRDFor(kind, nil)
		crd.FixTopLevelMetadata(parser.CustomResourceDefinitions[kind])
	}
	return kinds
}

func declares(parser *crd.Parser, root *loader.Package, kind schema.GroupKind) bool {
	groupVersion := parser.GroupVersions[root]
	return groupVersion.Version != "" && groupVersion.Group == kind.Group && parser.LookupType(root, kind.Kind) != nil
}
