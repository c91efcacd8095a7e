package analyzer_test

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/manifest"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/analyzer"
)

// resource is written in YAML, where UNKNOWN is an unknown value and {SECRET, value: v} a secret one.
type resource struct {
	name, token string
	// inputs is empty for a resource that only the state has.
	inputs, outputs string
	provider        string
	dependsOn       []string
}

func properties(t *testing.T, text string) *structpb.Struct {
	t.Helper()
	text = strings.NewReplacer("UNKNOWN", plugin.UnknownStringValue, "SECRET", fmt.Sprintf("%q: %q", sig.Key, sig.Secret)).Replace(text)
	documents, err := manifest.Parse("test", []byte("{"+text+"}"))
	require.NoError(t, err, text)
	converted, err := structpb.NewStruct(documents[0].Object)
	require.NoError(t, err)
	return converted
}

func dial(t *testing.T) pulumirpc.AnalyzerClient {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	server := grpc.NewServer()
	pulumirpc.RegisterAnalyzerServer(server, analyzer.New())
	go server.Serve(listener) //nolint:errcheck // it ends with the test
	t.Cleanup(server.Stop)
	connection, err := grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, connection.Close()) })
	return pulumirpc.NewAnalyzerClient(connection)
}

type diagnostics []*pulumirpc.AnalyzeDiagnostic

// short gives "rule resource" for each.
func (all diagnostics) short() []string {
	var short []string
	for _, d := range all {
		short = append(short, d.GetPolicyName()+" "+d.GetUrn())
	}
	return short
}

// deploy makes the calls that the engine makes.
func deploy(t *testing.T, client pulumirpc.AnalyzerClient, resources ...resource) diagnostics {
	t.Helper()
	_, err := client.Analyze(t.Context(), &pulumirpc.AnalyzeRequest{Type: "pulumi:pulumi:Stack", Urn: "stack"})
	require.NoError(t, err)
	stack := &pulumirpc.AnalyzeStackRequest{}
	for _, r := range resources {
		if r.inputs != "" {
			_, err := client.Analyze(t.Context(), &pulumirpc.AnalyzeRequest{Type: r.token, Urn: r.name, Properties: properties(t, r.inputs)})
			require.NoError(t, err)
		}
		stack.Resources = append(stack.Resources, &pulumirpc.AnalyzerResource{
			Type: r.token, Urn: r.name, Properties: properties(t, r.outputs), Dependencies: r.dependsOn,
			Provider: &pulumirpc.AnalyzerProviderResource{Urn: r.provider, Properties: properties(t, r.provider)},
		})
	}
	response, err := client.AnalyzeStack(t.Context(), stack)
	require.NoError(t, err)
	return response.GetDiagnostics()
}

func analyze(t *testing.T, resources ...resource) diagnostics {
	t.Helper()
	return deploy(t, dial(t), resources...)
}

func TestLevelsCanBeConfigured(t *testing.T) {
	client := dial(t)
	info, err := client.GetAnalyzerInfo(t.Context(), &emptypb.Empty{})
	require.NoError(t, err)
	levels := map[string]pulumirpc.EnforcementLevel{}
	for _, policy := range info.GetPolicies() {
		levels[policy.GetName()] = policy.GetEnforcementLevel()
	}
	assert.Equal(t, pulumirpc.EnforcementLevel_MANDATORY, levels["admission-denied"])
	assert.Equal(t, pulumirpc.EnforcementLevel_ADVISORY, levels["lockout-self"])

	_, err = client.Configure(t.Context(), &pulumirpc.ConfigureAnalyzerRequest{PolicyConfig: map[string]*pulumirpc.PolicyConfig{
		"lockout-self":   {EnforcementLevel: pulumirpc.EnforcementLevel_MANDATORY},
		"lockout-system": {EnforcementLevel: pulumirpc.EnforcementLevel_DISABLED},
	}})
	require.NoError(t, err)
	got := deploy(t, client, webhook("Fail"))
	require.Equal(t, []string{"lockout-self hook"}, got.short())
	assert.Equal(t, pulumirpc.EnforcementLevel_MANDATORY, got[0].GetEnforcementLevel())
}

func TestOutputsAloneAreJudged(t *testing.T) {
	hook := webhook("Fail")
	response, err := dial(t).AnalyzeStack(t.Context(), &pulumirpc.AnalyzeStackRequest{Resources: []*pulumirpc.AnalyzerResource{
		{Type: hook.token, Urn: hook.name, Properties: properties(t, hook.inputs)},
	}})
	require.NoError(t, err)
	assert.Equal(t, lockouts("hook"), diagnostics(response.GetDiagnostics()).short())
}
