package server

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/diag"

	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/cluster"
)

// verdictPatience is how long a new resource waits for an existing one to say whether the cluster is the right one.
const verdictPatience = 3 * time.Second

// clusterGuard stops a run whose kubeconfig leads to another cluster than the state's.
type clusterGuard struct {
	server   *Server
	notAsked sync.Once
	// judged is set when the ambient kubeconfig has wandered. It ends, with any error as its cause, on the first verdict.
	judged context.Context
	judge  context.CancelCauseFunc
}

func newClusterGuard(s *Server, current cluster.Address) *clusterGuard {
	guard := &clusterGuard{server: s}
	if recorded := s.config.Recorded; recorded != nil && recorded.Server != "" && *recorded != current {
		guard.judged, guard.judge = context.WithCancelCause(context.Background())
	}
	return guard
}

type wrongCluster struct{ recorded, current cluster.Identity }

func (e wrongCluster) Error() string {
	return fmt.Sprintf("the state is for the cluster %s, but the kubeconfig now leads to %s. Switch back, or set the provider's context. "+
		"To accept the change, set the provider's config acceptCluster to %s and run `pulumi up --refresh`", e.recorded, e.current, e.current.Token())
}

// verify returns the cluster's identity if it is the recorded one, or accepted in its place. Where optional is set,
// a cluster that cannot be reached gives nil and a warning. With renderYamlToDirectory there is no cluster.
func (g *clusterGuard) verify(ctx context.Context, recorded *cluster.Identity, optional bool) (*cluster.Identity, error) {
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
		g.notAsked.Do(func() {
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
	if !recorded.Same(current) && s.config.AcceptCluster != current.Token() {
		err = wrongCluster{*recorded, current}
	}
	if g.judge != nil {
		g.judge(err)
	}
	return &current, err
}

// admitNew holds back a resource that has no state, and so cannot tell a wrong cluster by itself.
func (g *clusterGuard) admitNew() error {
	if g.judged == nil {
		return nil
	}
	select {
	case <-g.judged.Done():
	case <-time.After(verdictPatience):
		g.judge(nil)
	}
	if err, wrong := errors.AsType[wrongCluster](context.Cause(g.judged)); wrong {
		return err
	}
	return nil
}
