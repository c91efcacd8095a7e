package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/client-go/discovery"
)

// openAPI returns the cluster's OpenAPI v3 document for each version of the groups, by its URL path.
func (f *clusterFlags) openAPI(ctx context.Context, groups []string) (map[string][]byte, error) {
	if len(groups) == 0 {
		return nil, errors.New("--cluster needs at least one --group")
	}
	config, err := f.restConfig()
	if err != nil {
		return nil, err
	}
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	published, err := client.OpenAPIV3().Paths()
	if err != nil {
		return nil, fmt.Errorf("listing the cluster's OpenAPI v3 documents, which need Kubernetes 1.24 or later: %w", err)
	}
	byGroup := pathsByGroup(slices.Collect(maps.Keys(published)))
	documents := map[string][]byte{}
	for _, group := range groups {
		if byGroup[group] == nil {
			return nil, fmt.Errorf("unknown group %q: the cluster has %s", group, strings.Join(slices.Sorted(maps.Keys(byGroup)), ", "))
		}
		for _, path := range byGroup[group] {
			url := "/openapi/v3/" + path
			if documents[url], err = client.RESTClient().Get().AbsPath(url).SetHeader("Accept", "application/json").DoRaw(ctx); err != nil {
				return nil, fmt.Errorf("reading %s: %w", url, err)
			}
		}
	}
	return documents, nil
}

// pathsByGroup keeps the paths that are versions of groups: api/VERSION and apis/GROUP/VERSION.
func pathsByGroup(paths []string) map[string][]string {
	byGroup := map[string][]string{}
	for _, path := range paths {
		switch parts := strings.Split(path, "/"); {
		case len(parts) == 2 && parts[0] == "api":
			byGroup["core"] = append(byGroup["core"], path)
		case len(parts) == 3 && parts[0] == "apis":
			byGroup[parts[1]] = append(byGroup[parts[1]], path)
		}
	}
	return byGroup
}
