package config

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/cluster"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

// SelectingKeys are the keys that choose where objects go.
var SelectingKeys = []string{"kubeconfig", "context", "cluster", "renderYamlToDirectory"}

// SelectionUnknown reports whether a preview cannot know where objects will go.
func SelectionUnknown(properties value.Object) bool {
	return slices.ContainsFunc(SelectingKeys, func(key string) bool { return value.Contains[value.Unknown](properties[key]) })
}

func (c Config) selectsLike(other Config) bool {
	return c.Kubeconfig == other.Kubeconfig && c.Context == other.Context && c.Cluster == other.Cluster &&
		c.RenderYamlToDirectory == other.RenderYamlToDirectory
}

// Record notes in the properties where next leads. While the config stands, the note does too: the ambient
// kubeconfig may wander, and pinning the context back must not look like a move.
func Record(properties value.Object, old, next Config) {
	address := old.Recorded
	if address == nil || !old.selectsLike(next) || next.AcceptCluster != "" {
		address = &cluster.Address{}
		if target, err := next.Target(); err == nil && next.RenderYamlToDirectory == "" {
			*address = cluster.AddressOf(target)
		}
	}
	properties[recordedKey] = value.Object{"server": address.Server, "authority": address.Authority}
}

// Move says from where to where a change of config takes the stack's objects, or returns "" if they stay.
// In doubt they stay: each resource knows its cluster, and stops the update if that was wrong.
func Move(ctx context.Context, old, next Config) string {
	// The official provider's config has no record.
	if old.Recorded == nil || next.Recorded == nil || old.selectsLike(next) {
		return ""
	}
	if old.RenderYamlToDirectory != "" || next.RenderYamlToDirectory != "" {
		if old.place() == next.place() {
			return ""
		}
	} else if sameCluster(ctx, old, next) {
		return ""
	}
	return fmt.Sprintf("from %s to %s", old.place(), next.place())
}

func (c Config) place() string {
	if c.RenderYamlToDirectory != "" {
		return "the folder " + filepath.Clean(c.RenderYamlToDirectory)
	}
	return "the cluster at " + c.Recorded.Server
}

func sameCluster(ctx context.Context, old, next Config) bool {
	if old.Recorded.Server == "" || next.Recorded.Server == "" || *old.Recorded == *next.Recorded {
		return true
	}
	if before := old.uid(ctx); before != "" {
		if after := next.uid(ctx); after != "" {
			return before == after
		}
	}
	return old.Recorded.Resembles(*next.Recorded)
}

// uid returns the recorded cluster's UID, or "" if this config no longer gets it.
func (c Config) uid(ctx context.Context) string {
	target, err := c.Target()
	if err != nil || cluster.AddressOf(target) != *c.Recorded {
		return ""
	}
	identity, _ := cluster.New(target, nil, c.Limits()).Probe(ctx)
	return identity.UID
}
