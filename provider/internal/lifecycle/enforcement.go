package lifecycle

import (
	"context"
	"slices"
	"time"

	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/cluster"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/model"
)

// awaitEnforcement gives the server time to act on a write, unless the write enforces nothing new. Each wait takes
// one of the few steps that Pulumi runs at once, so a needless one slows the whole update.
func (op *Operation) awaitEnforcement(ctx context.Context, old, state *State) error {
	delay := op.Node.Traits().EnforcementDelay
	if delay > 0 && op.EnforcementWait != nil {
		delay = *op.EnforcementWait
	}
	if delay == 0 || keepsSpec(old, state) {
		return nil
	}
	enforced := time.Now().Add(delay)
	if op.isUnboundPolicy(ctx, state.ID, enforced) {
		return nil
	}
	return cluster.Sleep(ctx, time.Until(enforced))
}

// keepsSpec reports whether only metadata has changed since a run that completed its wait.
func keepsSpec(old, state *State) bool {
	generation := func(s *State) int64 { return value.At[int64](s.Live, "metadata", "generation") }
	return old != nil && !old.Unfinished && old.uid() == state.uid() && generation(old) > 0 && generation(old) == generation(state)
}

// isUnboundPolicy reports whether the object is a policy that certainly has no binding. It must ask after the policy
// was written: a binding that the list misses is then the later write, and its own wait covers both.
func (op *Operation) isUnboundPolicy(ctx context.Context, name string, deadline time.Time) bool {
	kind := op.Node.Traits().Binding
	if kind.Empty() {
		return false
	}
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	served, err := op.Cluster.Resource(ctx, model.Kind{Group: kind.Group, Version: kind.Version, Name: kind.Kind})
	if err != nil {
		return false
	}
	bindings, more, err := served.Page(ctx, cluster.Query{}, cluster.PageSize, "")
	return err == nil && more == "" && !slices.ContainsFunc(bindings, func(binding value.Object) bool {
		return value.At[string](binding, "spec", "policyName") == name
	})
}
