package clusterread

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"
)

// Resource is one version of a resource that a server has.
type Resource struct {
	schema.GroupVersionResource
	Kind       string
	Namespaced bool
	// Writable is false for what can only be read, such as metrics. No such object ever meets admission.
	Writable bool
}

// GroupVersionKind is the type of the resource's objects.
func (r Resource) GroupVersionKind() schema.GroupVersionKind {
	return r.GroupVersion().WithKind(r.Kind)
}

// API is what a server serves.
type API struct {
	// Resources are those that can be listed, by group and name, with the most stable version of each first.
	Resources []Resource
	// Failed holds the versions of groups that did not answer, as an aggregated server that is down does not.
	Failed map[schema.GroupVersion]error
}

// Discover asks the server for its resources.
func (r *Reader) Discover(ctx context.Context) (*API, error) {
	_, lists, err := r.discovery.ServerGroupsAndResourcesWithContext(ctx)
	failed, partly := discovery.GroupDiscoveryFailedErrorGroups(err)
	if err != nil && !partly {
		return nil, fmt.Errorf("reading the cluster's API: %w", err)
	}
	api := &API{Failed: failed}
	for _, list := range lists {
		groupVersion := schema.FromAPIVersionAndKind(list.GroupVersion, "").GroupVersion()
		for _, served := range list.APIResources {
			if !strings.Contains(served.Name, "/") && slices.Contains(served.Verbs, "list") {
				api.Resources = append(api.Resources, Resource{
					groupVersion.WithResource(served.Name), served.Kind, served.Namespaced, slices.Contains(served.Verbs, "create"),
				})
			}
		}
	}
	slices.SortFunc(api.Resources, func(a, b Resource) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Resource, b.Resource), version.CompareKubeAwareVersionStrings(b.Version, a.Version))
	})
	return api, nil
}

// Find returns the resource of a kind. With no version, it is the most stable one.
func (a *API) Find(kind schema.GroupVersionKind) (Resource, bool) {
	for _, resource := range a.Resources {
		if resource.Group == kind.Group && resource.Kind == kind.Kind && (kind.Version == "" || kind.Version == resource.Version) {
			return resource, true
		}
	}
	return Resource{}, false
}
