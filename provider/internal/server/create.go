package server

import (
	"context"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/lifecycle"
)

// Create makes an object, or in a preview has the server try to.
func (s *Server) Create(ctx context.Context, request *pulumirpc.CreateRequest) (*pulumirpc.CreateResponse, error) {
	c, err := s.begin(request.GetUrn())
	if err != nil {
		return nil, err
	}
	c.Preview = request.GetPreview()
	inputs := c.inputs(request.GetProperties())
	ctx, done := c.context(ctx, request.GetTimeout(), inputs)
	defer done()
	id, outputs, err := c.write(ctx, inputs, &lifecycle.State{}, func() (*lifecycle.State, error) {
		if err := s.guard.verifyForCreate(ctx, c.Offline); err != nil {
			return nil, err
		}
		return c.resource().Create(ctx, inputs)
	})
	if c.Preview {
		id = ""
	}
	return &pulumirpc.CreateResponse{Id: id, Properties: outputs}, err
}
