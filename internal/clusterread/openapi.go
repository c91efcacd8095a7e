package clusterread

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// OpenAPI returns the server's OpenAPI v3 document for each version of the groups, by its URL path. The core group
// is called "core".
func (r *Reader) OpenAPI(ctx context.Context, groups []string) (map[string][]byte, error) {
	published, err := r.discovery.OpenAPIV3WithContext(ctx).PathsWithContext(ctx)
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
			if documents[url], err = r.discovery.RESTClient().Get().AbsPath(url).SetHeader("Accept", "application/json").DoRaw(ctx); err != nil {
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
