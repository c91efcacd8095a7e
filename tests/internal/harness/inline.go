package harness

import (
	"context"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/emptypb"
)

// inlineHost is a language host for one Go function. The Automation API does the same, but starts the CLI four
// times for each update and hides the process, which fault tests need to signal.
type inlineHost struct {
	pulumirpc.UnimplementedLanguageRuntimeServer
	program pulumi.RunFunc
}

func serveProgram(t testing.TB, program pulumi.RunFunc) (address string) {
	t.Helper()
	return serve(t, func(server *grpc.Server) {
		pulumirpc.RegisterLanguageRuntimeServer(server, &inlineHost{program: program})
	})
}

func (*inlineHost) GetRequiredPlugins(context.Context, *pulumirpc.GetRequiredPluginsRequest) (*pulumirpc.GetRequiredPluginsResponse, error) {
	return &pulumirpc.GetRequiredPluginsResponse{}, nil
}

func (*inlineHost) GetPluginInfo(context.Context, *emptypb.Empty) (*pulumirpc.PluginInfo, error) {
	return &pulumirpc.PluginInfo{Version: "1.0.0"}, nil
}

func (h *inlineHost) Run(ctx context.Context, request *pulumirpc.RunRequest) (*pulumirpc.RunResponse, error) {
	run, err := pulumi.NewContext(ctx, pulumi.RunInfo{
		MonitorAddr:      request.GetMonitorAddress(),
		Project:          request.GetProject(),
		Stack:            request.GetStack(),
		Organization:     request.GetOrganization(),
		Config:           request.GetConfig(),
		ConfigSecretKeys: request.GetConfigSecretKeys(),
		Parallel:         request.GetParallel(),
		DryRun:           request.GetDryRun(),
	})
	if err != nil {
		return nil, err
	}
	defer run.Close()
	if err := pulumi.RunWithContext(run, h.program); err != nil {
		return &pulumirpc.RunResponse{Error: err.Error()}, nil
	}
	return &pulumirpc.RunResponse{}, nil
}
