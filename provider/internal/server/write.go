package server

import (
	"cmp"
	"context"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil/rpcerror"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/lifecycle"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

// write runs a create or an update against the right cluster. If it fails after changing something, the error
// carries the state, so that the engine keeps track of the object and tries an update next time.
func (c *call) write(ctx context.Context, inputs value.Object, old *lifecycle.State, run func() (*lifecycle.State, error)) (string, *structpb.Struct, error) {
	identity, err := c.verifyCluster(ctx, old, c.Preview)
	if err != nil {
		return "", nil, c.explain(value.ID(inputs), err)
	}
	c.Offline = identity == nil
	if dir := c.server.config.RenderYamlToDirectory; dir != "" && len(c.secrets) > 0 {
		c.warn("this resource's secret values are written in clear to %s", dir)
	}
	c.searchInPreview(inputs, old.Inputs)
	c.noteMissingReferences(ctx, inputs, old.Inputs)
	if c.IsPatch && c.looksForWeakening() {
		c.Review = c.patchReview(old.Inputs, inputs)
	}
	state, err := run()
	if state == nil {
		return "", nil, c.explain(value.ID(inputs), err)
	}
	state.Cluster, state.Unfinished = identity, err != nil
	var keptSecret []value.Object
	if c.IsPatch { // its outputs hold others' secrets, which this run may not have seen declared
		keptSecret = append(keptSecret, c.stored)
	}
	outputs, outputErr := c.outputs(state, keptSecret...)
	if err = cmp.Or(err, outputErr); err == nil {
		return state.ID, outputs, nil
	}
	err = c.explain(state.ID, err)
	if c.Preview {
		return "", nil, err
	}
	return "", nil, rpcerror.WithDetails(rpcerror.New(codes.Unknown, err.Error()),
		&pulumirpc.ErrorResourceInitFailed{Id: state.ID, Properties: outputs, Reasons: []string{err.Error()}})
}
