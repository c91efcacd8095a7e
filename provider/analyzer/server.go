package analyzer

import (
	"context"
	"slices"
	"sync"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/lint"
	"github.com/k8spolicy/pulumi-k8spolicy/internal/version"
)

const (
	packName  = "k8spolicy"
	stackType = "pulumi:pulumi:Stack"

	denied    = "admission-denied"
	warned    = "admission-warned"
	undecided = "admission-unknown"
)

// rules are the lint rules and the verdicts.
func rules() []lint.Rule {
	return append([]lint.Rule{
		{
			Name: denied, Severity: lint.Error, Finds: "an object, or a workload's pods, that a policy of the stack would deny",
			Fix: "Change the object, or exempt it in the policy's binding.",
		},
		{
			Name: warned, Severity: lint.Warning, Finds: "an object, or a workload's pods, that a policy of the stack would warn about",
			Fix: "Change the object before the binding moves to Deny.",
		},
		{
			Name: undecided, Severity: lint.Warning, Finds: "an object whose verdict rests on something that is not known",
			Fix: "Declare what is missing in the stack, or preview again once the value is known.",
		},
	}, lint.Rules...)
}

type server struct {
	pulumirpc.UnimplementedAnalyzerServer

	policies []*pulumirpc.PolicyInfo

	mu     sync.Mutex
	config map[string]*pulumirpc.PolicyConfig
	// inputs are by URN. The final list of resources has only outputs, which a preview knows less of.
	inputs map[string]*structpb.Struct
	// sawProgram says that inputs has every resource which the program manages.
	sawProgram bool
}

// New returns the policy pack's gRPC service, for one deployment.
func New() pulumirpc.AnalyzerServer {
	s := &server{inputs: map[string]*structpb.Struct{}}
	for _, rule := range rules() {
		level := pulumirpc.EnforcementLevel_ADVISORY
		if rule.Severity == lint.Error {
			level = pulumirpc.EnforcementLevel_MANDATORY
		}
		s.policies = append(s.policies, &pulumirpc.PolicyInfo{
			Name: rule.Name, Description: "Finds " + rule.Finds + ".", RemediationSteps: rule.Fix,
			EnforcementLevel: level, PolicyType: pulumirpc.PolicyType_POLICY_TYPE_STACK,
		})
	}
	return s
}

func (*server) GetPluginInfo(context.Context, *emptypb.Empty) (*pulumirpc.PluginInfo, error) {
	return &pulumirpc.PluginInfo{Version: version.Version}, nil
}

func (s *server) GetAnalyzerInfo(context.Context, *emptypb.Empty) (*pulumirpc.AnalyzerInfo, error) {
	return &pulumirpc.AnalyzerInfo{
		Name: packName, Version: version.Version, SupportsConfig: true, Policies: s.policies,
		Description: "Says what a stack's webhooks, policies and budgets will do to a cluster.",
	}, nil
}

func (s *server) Configure(_ context.Context, request *pulumirpc.ConfigureAnalyzerRequest) (*emptypb.Empty, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.config = request.GetPolicyConfig()
	return &emptypb.Empty{}, nil
}

// Analyze only takes note: a resource that comes later may explain this one.
func (s *server) Analyze(_ context.Context, request *pulumirpc.AnalyzeRequest) (*pulumirpc.AnalyzeResponse, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.inputs[request.GetUrn()] = request.GetProperties()
	s.sawProgram = s.sawProgram || request.GetType() == stackType
	return &pulumirpc.AnalyzeResponse{}, nil
}

func (s *server) AnalyzeStack(ctx context.Context, request *pulumirpc.AnalyzeStackRequest) (*pulumirpc.AnalyzeResponse, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var objects []*object
	for _, resource := range request.GetResources() {
		inputs, managed := s.inputs[resource.GetUrn()]
		objects = append(objects, objectsOf(resource, inputs, s.sawProgram && !managed)...)
	}
	response := &pulumirpc.AnalyzeResponse{}
	for _, cluster := range byCluster(objects) {
		violations, err := judge(ctx, foldPatches(withWireNames(cluster)))
		if err != nil {
			return nil, err
		}
		for _, v := range violations {
			if d := s.diagnostic(v); d.GetEnforcementLevel() != pulumirpc.EnforcementLevel_DISABLED {
				response.Diagnostics = append(response.Diagnostics, d)
			}
		}
	}
	return response, nil
}

func (s *server) diagnostic(v violation) *pulumirpc.AnalyzeDiagnostic {
	policy := s.policies[slices.IndexFunc(s.policies, func(p *pulumirpc.PolicyInfo) bool { return p.GetName() == v.rule })]
	level := policy.GetEnforcementLevel()
	if config, ok := s.config[v.rule]; ok {
		level = config.GetEnforcementLevel()
	}
	return &pulumirpc.AnalyzeDiagnostic{
		PolicyName: v.rule, PolicyPackName: packName, PolicyPackVersion: version.Version,
		Description: policy.GetDescription(), Message: v.message, EnforcementLevel: level, Urn: v.object.urn,
	}
}

func (*server) Cancel(context.Context, *emptypb.Empty) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, nil
}
