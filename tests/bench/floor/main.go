// Command floor is a provider that does nothing, against which the benchmarks measure the engine's own cost.
package main

import (
	"cmp"
	"context"
	"log"

	"github.com/pulumi/pulumi/pkg/v3/resource/provider"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"
)

type floor struct {
	rpc.UnimplementedResourceProviderServer
	// outputs, if the config of that name gives them as JSON, take the place of each resource's inputs.
	outputs *structpb.Struct
}

func (*floor) GetPluginInfo(context.Context, *emptypb.Empty) (*rpc.PluginInfo, error) {
	return &rpc.PluginInfo{Version: "1.0.0"}, nil
}

func (f *floor) Configure(_ context.Context, request *rpc.ConfigureRequest) (_ *rpc.ConfigureResponse, err error) {
	if text := request.GetArgs().GetFields()["outputs"].GetStringValue(); text != "" {
		f.outputs = &structpb.Struct{}
		err = f.outputs.UnmarshalJSON([]byte(text))
	}
	return &rpc.ConfigureResponse{AcceptSecrets: true, SupportsPreview: true}, err
}

func (*floor) Check(_ context.Context, request *rpc.CheckRequest) (*rpc.CheckResponse, error) {
	return &rpc.CheckResponse{Inputs: request.GetNews()}, nil
}

func (*floor) Diff(context.Context, *rpc.DiffRequest) (*rpc.DiffResponse, error) {
	return &rpc.DiffResponse{Changes: rpc.DiffResponse_DIFF_NONE}, nil
}

func (f *floor) Create(_ context.Context, request *rpc.CreateRequest) (*rpc.CreateResponse, error) {
	return &rpc.CreateResponse{Id: request.GetName(), Properties: cmp.Or(f.outputs, request.GetProperties())}, nil
}

func (*floor) Read(_ context.Context, request *rpc.ReadRequest) (*rpc.ReadResponse, error) {
	return &rpc.ReadResponse{Id: request.GetId(), Properties: request.GetProperties(), Inputs: request.GetInputs()}, nil
}

func (*floor) Delete(context.Context, *rpc.DeleteRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, nil
}

func main() {
	if err := provider.Main("floor", func(*provider.HostClient) (rpc.ResourceProviderServer, error) { return &floor{}, nil }); err != nil {
		log.Fatal(err)
	}
}
