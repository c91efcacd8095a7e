package server

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/diag"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/kubeconfig"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/cluster"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/lifecycle"
)

// verificationTimeout is how long a new resource waits for an existing one to show that the cluster is the right one.
const verificationTimeout = 3 * time.Second

// clusterGuard stops a run whose kubeconfig leads to another cluster than the state's.
type clusterGuard struct {
	server      *Server
	warnOffline sync.Once
	// verified is nil unless the kubeconfig leads to another cluster than it did. It is done once a resource with state
	// has checked the cluster, and its cause is a wrongCluster if that check failed.
	verified    context.Context
	setVerified context.CancelCauseFunc
}

func newClusterGuard(s *Server, target *kubeconfig.Target) *clusterGuard {
	guard := &clusterGuard{server: s}
	if s.config.KubeconfigMoved(target) {
		guard.verified, guard.setVerified = context.WithCancelCause(context.Background())
	}
	return guard
}

type wrongCluster struct{ recorded, current cluster.Identity }

// The advice leaves out --refresh, because a refresh uses the config that is in the state.
func (e wrongCluster) Error() string {
	return fmt.Sprintf("the state is for the cluster %s, but the kubeconfig now leads to %s. Switch back, or set the provider's context. "+
		"To accept the change, set the provider's config acceptCluster to %s and run `pulumi up`, this once without --refresh", e.recorded, e.current, e.current.Token())
}

// verifyCluster is [clusterGuard.verify] for one resource.
func (c *call) verifyCluster(ctx context.Context, old *lifecycle.State, optional bool) (*cluster.Identity, error) {
	return c.server.guard.verify(ctx, old.Cluster, optional, func() bool { return c.InThisCluster(ctx, old) })
}

// verify returns the cluster's identity if it is the recorded one, or accepted in its place. Where optional is set,
// a cluster that cannot be reached gives nil and a warning. With renderYamlToDirectory there is no cluster.
func (g *clusterGuard) verify(ctx context.Context, recorded *cluster.Identity, optional bool, objectIsThere func() bool) (*cluster.Identity, error) {
	s := g.server
	if s.config.RenderYamlToDirectory != "" {
		return nil, nil
	}
	identify := s.cluster.Identity
	if optional {
		identify = s.cluster.Probe
	}
	current, err := identify(ctx)
	if err != nil && optional {
		g.warnOffline.Do(func() {
			s.log(diag.Warning, "", fmt.Sprintf("the server was not asked, so only offline checks ran: %v", err))
		})
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if recorded == nil {
		return &current, nil
	}
	accepted := s.config.AcceptCluster == current.Token() || current.UID == "" && s.config.AcceptCluster == current.Server && !recorded.Same(current)
	if !accepted && (!recorded.Same(current) || recorded.MayDiffer(current) && !objectIsThere()) {
		err = wrongCluster{*recorded, current}
	}
	if g.setVerified != nil {
		g.setVerified(err)
	}
	return &current, err
}

// verifyForCreate checks the cluster for a new resource, which has no state to compare with. If the kubeconfig has
// moved, it waits for an existing resource's check, unless the config acceptCluster names this cluster.
func (g *clusterGuard) verifyForCreate(ctx context.Context, offline bool) error {
	if g.verified == nil || offline {
		return nil
	}
	config := g.server.config
	current, err := g.server.cluster.Identity(ctx)
	if err != nil || config.AcceptCluster == current.Token() || current.UID == "" && config.AcceptCluster == current.Server {
		return err
	}
	select {
	case <-g.verified.Done():
	case <-time.After(verificationTimeout):
		return wrongCluster{cluster.Identity{Server: config.Recorded.Server, Context: config.Recorded.Context}, current}
	}
	if err, wrong := errors.AsType[wrongCluster](context.Cause(g.verified)); wrong {
		return err
	}
	return nil
}
