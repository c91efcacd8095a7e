package policy

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/policy/generic"
	"k8s.io/apiserver/pkg/admission/plugin/policy/matching"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/cluster"
)

// dispatch hands the hooks to the server's dispatcher.
type dispatch[H any] func(context.Context, admission.Attributes, admission.ObjectInterfaces, []H) error

func (dispatch[H]) Start(context.Context) error { return nil }

func (d dispatch[H]) Dispatch(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces, hooks []H) error {
	return d(ctx, a, o, hooks)
}

// fixed is a source that never changes.
type fixed[H any] []H

func (f fixed[H]) Hooks() []H              { return f }
func (fixed[H]) Run(context.Context) error { return nil }
func (fixed[H]) HasSynced() bool           { return true }

// plugin is the server's policy plugin, ready as soon as it is initialized.
type plugin[H any] struct{ *generic.Plugin[H] }

func (p plugin[H]) ValidateInitialization() error {
	err := p.Plugin.ValidateInitialization()
	p.SetReadyFunc(nil)
	return err
}

func newPlugin[H any](c *cluster.Cluster, hooks []H, handler *admission.Handler,
	newDispatch func(authorizer.UnconditionalAuthorizer, *matching.Matcher) dispatch[H],
) plugin[H] {
	namespaces := c.Namespaces()
	p := generic.NewPlugin(handler,
		func(informers.SharedInformerFactory, kubernetes.Interface, dynamic.Interface, meta.RESTMapper) generic.Source[H] {
			return fixed[H](hooks)
		},
		// The matcher that the plugin offers would know only the namespaces that an informer has seen.
		func(authz authorizer.UnconditionalAuthorizer, _ *matching.Matcher, client kubernetes.Interface) generic.Dispatcher[H] {
			return newDispatch(authz, matching.NewMatcher(namespaces, client))
		})
	p.SetEnabled(true)
	return plugin[H]{p}
}
