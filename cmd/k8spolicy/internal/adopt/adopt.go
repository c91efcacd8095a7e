// Package adopt lists a cluster's objects as resources to import.
package adopt

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	kubeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"

	"github.com/k8spolicy/pulumi-k8spolicy/schema"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/model"
)

// Options choose the objects.
type Options struct {
	// Kinds are names or plurals, in any case. None means all that the cluster serves.
	Kinds    []string
	Selector string
	Warn     func(message string)
}

// Document is the input of `pulumi import --file`.
type Document struct {
	Resources []Resource `json:"resources"`
}

// Resource is one object to import. Name becomes a variable in generated code, and is unique.
type Resource struct {
	Type        string `json:"type"`
	Name        string `json:"name"`
	LogicalName string `json:"logicalName"`
	ID          string `json:"id"`
}

// Find lists each kind in the most stable version that the cluster serves.
func Find(ctx context.Context, config *rest.Config, options Options) (*Document, error) {
	if _, err := labels.Parse(options.Selector); err != nil {
		return nil, fmt.Errorf("the selector: %w", err)
	}
	pkg, err := schema.Builtin()
	if err != nil {
		return nil, err
	}
	kinds, err := choose(pkg.API.Kinds, options.Kinds)
	if err != nil {
		return nil, err
	}
	client, err := metadata.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	document, variables := &Document{Resources: []Resource{}}, map[string]bool{}
	for _, versions := range kinds {
		kind, ids, err := listServed(ctx, client, versions, options.Selector)
		switch {
		case options.Kinds == nil && apierrors.IsNotFound(err):
		case options.Kinds == nil && apierrors.IsForbidden(err):
			options.Warn(fmt.Sprintf("%s is left out: %v", kind.Name, err))
		case err != nil:
			return nil, fmt.Errorf("listing %s: %w", kind.Name, err)
		}
		for _, id := range ids {
			document.Resources = append(document.Resources, Resource{pkg.Token(kind, schema.Plain), variable(id, variables), id, id})
		}
	}
	return document, nil
}

// Kinds returns the names that [Options.Kinds] may hold.
func Kinds() (names []string) {
	if pkg, err := schema.Builtin(); err == nil {
		for _, kind := range pkg.API.Kinds {
			names = append(names, kind.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// choose returns the versions of each wanted kind, the most stable first.
func choose(all []model.Kind, wanted []string) ([][]model.Kind, error) {
	slices.SortFunc(all, func(a, b model.Kind) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), version.CompareKubeAwareVersionStrings(b.Version, a.Version))
	})
	var chosen [][]model.Kind
	for _, name := range wanted {
		if !slices.ContainsFunc(all, func(kind model.Kind) bool { return isCalled(kind, name) }) {
			return nil, fmt.Errorf("%q is not a built-in kind", name)
		}
	}
	for _, kind := range all {
		if wanted != nil && !slices.ContainsFunc(wanted, func(name string) bool { return isCalled(kind, name) }) {
			continue
		}
		if last := len(chosen) - 1; last >= 0 && chosen[last][0].Name == kind.Name {
			chosen[last] = append(chosen[last], kind)
		} else {
			chosen = append(chosen, []model.Kind{kind})
		}
	}
	return chosen, nil
}

func isCalled(kind model.Kind, name string) bool {
	return strings.EqualFold(name, kind.Name) || strings.EqualFold(name, kind.Plural)
}

func listServed(ctx context.Context, client metadata.Interface, versions []model.Kind, selector string) (kind model.Kind, ids []string, err error) {
	for _, kind = range versions {
		endpoint := client.Resource(kubeschema.GroupVersionResource{Group: kind.Group, Version: kind.Version, Resource: kind.Plural})
		pages := pager.New(func(ctx context.Context, page metav1.ListOptions) (runtime.Object, error) {
			return endpoint.List(ctx, page)
		})
		err = pages.EachListItem(ctx, metav1.ListOptions{LabelSelector: selector}, func(item runtime.Object) error {
			obj := item.(*metav1.PartialObjectMetadata)
			ids = append(ids, path.Join(obj.Namespace, obj.Name))
			return nil
		})
		if !apierrors.IsNotFound(err) {
			break
		}
	}
	return kind, ids, err
}

var notInVariable = regexp.MustCompile(`\W+`)

func variable(id string, taken map[string]bool) string {
	base := notInVariable.ReplaceAllString(id, "_")
	if base[0] < 'A' {
		base = "n" + base
	}
	name := base
	for n := 2; taken[name]; n++ {
		name = fmt.Sprintf("%s_%d", base, n)
	}
	taken[name] = true
	return name
}
