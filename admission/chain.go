package admission

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	server "k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/initializer"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	quota "k8s.io/apiserver/pkg/quota/v1"
	quotas "k8s.io/apiserver/pkg/quota/v1/generic"
	"k8s.io/apiserver/pkg/util/feature"
	"k8s.io/client-go/informers"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/cluster"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/kinds"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/policy"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/release"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/trace"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/webhooks"
)

// start builds the chain of the plugins that follow the default ones, in the server's order, and initializes each as the server does.
func (e *Engine) start(config Config, objects *cluster.Cluster) error {
	// Only the caller's plugins read the clients and informers, so only they pay for filling and syncing them.
	clients, hasPlugins := objects.EmptyClients(), len(config.Plugins) > 0
	standard, err := standardPlugins(objects)
	if err == nil && hasPlugins {
		clients, err = objects.Clients()
	}
	e.informers = informers.NewSharedInformerFactory(clients.Typed, 0)
	if err != nil {
		return err
	}
	authz := config.Authorizer
	if authz == nil {
		authz = authorizer.AuthorizerFunc(unknownPermission)
	}
	initializers := server.PluginInitializers{
		initializer.New(clients.Typed, clients.Dynamic, e.informers, authz, feature.DefaultFeatureGate,
			release.Effective(), e.drained, e.catalog.Mapper()),
		initializer.NewAPIServerIDInitializer("k8spolicy"),
		remainingInitializer{e.catalog, cmp.Or(config.Quota, quotas.NewConfiguration(nil, nil))},
	}
	if e.chain, err = newChain(slices.Concat(config.Plugins, standard), config.Plugins, initializers); err != nil || !hasPlugins {
		return err
	}
	e.informers.Start(e.drained)
	e.informers.WaitForCacheSync(e.drained)
	return nil
}

func standardPlugins(objects *cluster.Cluster) ([]Plugin, error) {
	mutatingWebhooks, err := webhooks.NewMutating(objects)
	if err != nil {
		return nil, err
	}
	validatingWebhooks, err := webhooks.NewValidating(objects)
	return slices.DeleteFunc([]Plugin{
		{"MutatingAdmissionPolicy", policy.NewMutating(objects)},
		{"MutatingAdmissionWebhook", mutatingWebhooks},
		{"ValidatingAdmissionPolicy", policy.NewValidating(objects)},
		{"ValidatingAdmissionWebhook", validatingWebhooks},
	}, func(p Plugin) bool { return p.Plugin == nil }), err
}

// newChain initializes the plugins. The server's registry would do the same, but it writes to the process's log.
func newChain(all, callers []Plugin, initializers server.PluginInitializer) (chain, error) {
	var plugins []server.Interface
	for i, p := range all {
		same := func(other Plugin) bool { return other.Name == p.Name }
		if p.Name == "" || p.Plugin == nil || slices.ContainsFunc(all[:i], same) {
			return nil, fmt.Errorf("admission plugin %q: it needs an implementation, and a name that no other has", p.Name)
		}
		initializers.Initialize(p.Plugin)
		if err := server.ValidateInitialization(p.Plugin); err != nil {
			return nil, fmt.Errorf("failed to initialize admission plugin %q: %w", p.Name, err)
		}
		plugins = append(plugins, observed{p.Plugin, p.Name, slices.ContainsFunc(callers, same)})
	}
	return server.NewChainHandler(plugins...), nil
}

type chain interface {
	server.MutationInterface
	server.ValidationInterface
}

// remainingInitializer honours the Wants interfaces that kube-apiserver honours and initializer.New does not.
type remainingInitializer struct {
	catalog *kinds.Catalog
	quota   quota.Configuration
}

func (r remainingInitializer) Initialize(plugin server.Interface) {
	if wants, ok := plugin.(initializer.WantsQuotaConfiguration); ok {
		wants.SetQuotaConfiguration(r.quota)
	}
	if wants, ok := plugin.(initializer.WantsSchemaResolver); ok {
		wants.SetSchemaResolver(r.catalog)
	}
	if wants, ok := plugin.(initializer.WantsExcludedAdmissionResources); ok {
		const authentication, authorization = "authentication.k8s.io", "authorization.k8s.io"
		wants.SetExcludedAdmissionResources([]schema.GroupResource{
			{Group: authentication, Resource: "tokenreviews"},
			{Group: authentication, Resource: "selfsubjectreviews"},
			{Group: authorization, Resource: "subjectaccessreviews"},
			{Group: authorization, Resource: "localsubjectaccessreviews"},
			{Group: authorization, Resource: "selfsubjectaccessreviews"},
			{Group: authorization, Resource: "selfsubjectrulesreviews"},
		})
	}
}

func unknownPermission(ctx context.Context, _ authorizer.Attributes) (authorizer.Decision, string, error) {
	if run := trace.From(ctx); run != nil {
		run.Doubt(trace.NoAuthorizerDoubt)
	}
	return authorizer.DecisionNoOpinion, trace.NoAuthorizerDoubt, nil
}
