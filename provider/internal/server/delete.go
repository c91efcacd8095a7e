package server

import (
	"context"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/emptypb"
)

// Delete removes an object, or undoes a Patch.
func (s *Server) Delete(ctx context.Context, request *pulumirpc.DeleteRequest) (*emptypb.Empty, error) {
	c, err := s.begin(request.GetUrn())
	if err != nil {
		return nil, err
	}
	old, _, err := c.state(request.GetId(), request.GetOldInputs(), request.GetProperties())
	if err != nil {
		return nil, err
	}
	ctx, done := c.context(ctx, request.GetTimeout(), old.Inputs)
	defer done()
	if _, err = c.verifyCluster(ctx, old, false); err == nil {
		err = c.resource().Delete(ctx, old)
	}
	if err != nil {
		return nil, c.explain(old.ID, err)
	}
	return &emptypb.Empty{}, nil
}
