package config

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/kubeconfig"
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

// Record stores in the properties the cluster that next selects. While the config is unchanged the old record stays,
// even if kubectl's current context has changed, so that setting `context` to the original cluster is not taken for a
// move.
func Record(properties value.Object, old, next Config) {
	destination := old.Recorded
	if destination == nil || destination.Server == "" || !old.selectsLike(next) || next.AcceptCluster != "" && next.AcceptCluster != old.AcceptCluster {
		destination = &Destination{}
		if target, err := next.Target(); err == nil && next.RenderYamlToDirectory == "" {
			destination = &Destination{cluster.AddressOf(target), target.Context}
		}
	}
	note := value.Object{"server": destination.Server, "authority": destination.Authority}
	if destination.Context != "" {
		note["context"] = destination.Context
	}
	properties[recordedKey] = note
}

// KubeconfigMoved reports whether the kubeconfig now leads to another address than the recorded one, or to another
// context, since two clusters can share an address. A context that was only renamed does not count.
func (c Config) KubeconfigMoved(target *kubeconfig.Target) bool {
	if c.Recorded == nil || c.Recorded.Server == "" {
		return false
	}
	return c.Recorded.Address != cluster.AddressOf(target) ||
		c.Recorded.Context != target.Context && slices.Contains(kubeconfig.Contexts(c.kubeconfigOptions()), c.Recorded.Context)
}

// Move describes where a change of config moves the stack's objects ("from A to B"), or returns "" if they stay. It
// also returns "" if it cannot tell. That is safe, because each resource checks its own cluster before a write.
func Move(ctx context.Context, old, next Config) string {
	// The official provider's config has no record.
	if old.Recorded == nil || next.Recorded == nil || old.selectsLike(next) {
		return ""
	}
	if old.RenderYamlToDirectory != "" || next.RenderYamlToDirectory != "" {
		if old.describeDestination() == next.describeDestination() {
			return ""
		}
	} else if sameCluster(ctx, old, next) {
		return ""
	}
	if old.describeDestination() == next.describeDestination() {
		return fmt.Sprintf("from the context %q to the context %q, which are two clusters at %s", cmp.Or(old.Recorded.Context, old.Context), next.Recorded.Context, next.Recorded.Server)
	}
	return fmt.Sprintf("from %s to %s", old.describeDestination(), next.describeDestination())
}

func (c Config) describeDestination() string {
	if c.RenderYamlToDirectory != "" {
		return "the folder " + filepath.Clean(c.RenderYamlToDirectory)
	}
	return "the cluster at " + c.Recorded.Server
}

func sameCluster(ctx context.Context, old, next Config) bool {
	oldContext := cmp.Or(old.Recorded.Context, old.Context, next.Recorded.Context)
	sameRoute := old.Recorded.Address == next.Recorded.Address && oldContext == next.Recorded.Context && old.Cluster == next.Cluster
	if old.Recorded.Server == "" || next.Recorded.Server == "" || sameRoute {
		return true
	}
	if before := old.uid(ctx); before != "" {
		if after := next.uid(ctx); after != "" {
			return before == after
		}
	}
	return old.Recorded.Resembles(next.Recorded.Address)
}

// uid returns the recorded cluster's UID, or "" if this config can no longer reach that cluster or read it.
func (c Config) uid(ctx context.Context) string {
	c.Context = cmp.Or(c.Recorded.Context, c.Context) // kubectl's current context may be another by now
	target, err := c.Target()
	if err != nil || cluster.AddressOf(target) != c.Recorded.Address {
		return ""
	}
	identity, _ := cluster.New(target, nil, c.Limits()).Probe(ctx)
	return identity.UID
}
