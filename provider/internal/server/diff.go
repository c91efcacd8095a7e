package server

import (
	"context"
	"slices"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/diff"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/lifecycle"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
	"github.com/k8spolicy/pulumi-k8spolicy/schema"
)

// Diff compares locally. Its one request in a run is for the cluster's identity, so that an update with nothing to
// change still notices a wrong cluster.
func (s *Server) Diff(ctx context.Context, request *pulumirpc.DiffRequest) (*pulumirpc.DiffResponse, error) {
	c, old, inputs, err := s.beginChange(request)
	if err != nil {
		return nil, err
	}
	identity, err := s.guard.verify(ctx, old.Cluster, true)
	if err != nil {
		return nil, c.explain(old.ID, err)
	}
	response := &pulumirpc.DiffResponse{Changes: pulumirpc.DiffResponse_DIFF_NONE, HasDetailedDiff: true, DetailedDiff: map[string]*pulumirpc.PropertyDiff{}}
	// A change's path has property names, unlike c.marked.
	marked := sync.OnceValue(func() []value.Object {
		return []value.Object{value.Decode(request.GetOldInputs()), value.Decode(request.GetNews())}
	})
	for _, change := range c.resource().Diff(old, inputs) {
		addChange(response, outsideSecrets(change, marked()), c.variant != schema.List && lifecycle.Replaces(change))
	}

	// Only an update rewrites the state, and these cases need that.
	otherCluster := identity != nil && old.Cluster != nil && !identity.Same(*old.Cluster)
	newSecret := c.root.Exposes(c.stored, c.marked[1])
	if len(response.Diffs) > 0 || old.Moving || old.Narrowed || old.Unfinished || otherCluster || newSecret {
		response.Changes = pulumirpc.DiffResponse_DIFF_SOME
	}
	return response, nil
}

func addChange(response *pulumirpc.DiffResponse, change diff.Change, replaces bool) {
	path, top := change.Path.String(), change.Path[0].(string)
	if _, taken := response.DetailedDiff[path]; taken {
		change.Kind = pulumirpc.PropertyDiff_UPDATE // one entry leaves a position and another takes it
	}
	if replaces {
		change.Kind, response.Replaces = pulumirpc.PropertyDiff_UPDATE_REPLACE, []string{top}
	} else if response.DetailedDiff[path].GetKind() == pulumirpc.PropertyDiff_UPDATE_REPLACE {
		return
	}
	response.DetailedDiff[path] = &pulumirpc.PropertyDiff{Kind: change.Kind, InputDiff: !change.Live}
	if !slices.Contains(response.Diffs, top) {
		response.Diffs = append(response.Diffs, top)
	}
}

// outsideSecrets ends a change's path where it enters a secret, whose keys are secret too.
func outsideSecrets(change diff.Change, marked []value.Object) diff.Change {
	for _, inputs := range marked {
		if depth := secretDepth(inputs, change.Path); depth < len(change.Path) {
			change.Path, change.Kind = change.Path[:depth], pulumirpc.PropertyDiff_UPDATE
		}
	}
	return change
}

func secretDepth(v any, path resource.PropertyPath) int {
	for depth, step := range path {
		switch current := v.(type) {
		case value.Secret:
			return depth
		case []any:
			if i, isIndex := step.(int); isIndex && i < len(current) {
				v = current[i]
				continue
			}
		}
		name, _ := step.(string)
		v = value.At[any](v, name)
	}
	return len(path)
}
