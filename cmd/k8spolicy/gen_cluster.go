package main

import (
	"context"
	"errors"
)

// openAPI returns the cluster's OpenAPI v3 document for each version of the groups, by its URL path.
func (f *clusterFlags) openAPI(ctx context.Context, groups []string) (map[string][]byte, error) {
	if len(groups) == 0 {
		return nil, errors.New("--cluster needs at least one --group")
	}
	reader, err := f.reader()
	if err != nil {
		return nil, err
	}
	return reader.OpenAPI(ctx, groups)
}
