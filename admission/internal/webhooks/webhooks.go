// Package webhooks builds the server's two webhook plugins with a dispatcher that calls nothing: it adds to the
// request's trace the webhooks that the server's own matching selects.
package webhooks

import (
	"context"
	"fmt"
	"strconv"

	registration "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/webhook"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/generic"
	webhookutil "k8s.io/apiserver/pkg/util/webhook"
	"k8s.io/client-go/informers"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/cluster"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/trace"
)

// NewMutating returns the plugin for the mutating webhooks in a cluster, or nil if it has none.
func NewMutating(c *cluster.Cluster) (admission.Interface, error) {
	webhooks := func(c *registration.MutatingWebhookConfiguration) []registration.MutatingWebhook { return c.Webhooks }
	p, err := newPlugin(load(c, "MutatingWebhookConfiguration", webhooks, webhook.NewMutatingWebhookAccessor))
	if p == nil {
		return nil, err
	}
	return mutatingPlugin{p}, err
}

// NewValidating returns the plugin for the validating webhooks in a cluster, or nil if it has none.
func NewValidating(c *cluster.Cluster) (admission.Interface, error) {
	webhooks := func(c *registration.ValidatingWebhookConfiguration) []registration.ValidatingWebhook {
		return c.Webhooks
	}
	p, err := newPlugin(load(c, "ValidatingWebhookConfiguration", webhooks, webhook.NewValidatingWebhookAccessor))
	if p == nil {
		return nil, err
	}
	return validatingPlugin{p}, err
}

func load[C, W any](c *cluster.Cluster, kind string, webhooksOf func(*C) []W, access func(uid, configuration string, w *W) webhook.WebhookAccessor) source {
	var hooks source
	for _, configuration := range cluster.Registrations[C](c, kind) {
		webhooks, unknowns := webhooksOf(configuration.V1), configuration.Unknowns.At("webhooks")
		if unknowns.Why() != "" {
			webhooks = make([]W, 1) // It stands for all, and each of its fields is unknown.
		}
		for i := range webhooks {
			h, err := newHook(access("", configuration.Name, &webhooks[i]), fmt.Sprintf("webhooks[%d]", i), unknowns.At(strconv.Itoa(i)))
			if c.Reject(configuration.Index, err); err == nil {
				hooks = append(hooks, h)
			}
		}
	}
	return hooks
}

type source []webhook.WebhookAccessor

func (s source) Webhooks() []webhook.WebhookAccessor { return s }
func (source) HasSynced() bool                       { return true }

type plugin struct{ *generic.Webhook }

func newPlugin(hooks source) (p *plugin, err error) {
	if len(hooks) == 0 {
		return nil, nil
	}
	p = &plugin{}
	p.Webhook, err = generic.NewWebhook(admission.NewHandler(admission.Create, admission.Update, admission.Delete, admission.Connect), nil,
		func(informers.SharedInformerFactory, sets.Set[schema.GroupResource]) generic.Source { return hooks },
		func(*webhookutil.ClientManager) generic.Dispatcher { return dispatcher{p} })
	return p, err
}

// ValidateInitialization leaves the plugin ready: a namespace that its informer lacks comes from the client.
func (p *plugin) ValidateInitialization() error {
	err := p.Webhook.ValidateInitialization()
	p.SetReadyFunc(nil)
	return err
}

type mutatingPlugin struct{ *plugin }

// Admit skips the second pass, in which the server calls only webhooks that it called in the first.
func (p mutatingPlugin) Admit(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	if a.GetReinvocationContext().IsReinvoke() {
		return nil
	}
	return p.Dispatch(ctx, a, o)
}

type validatingPlugin struct{ *plugin }

// Validate does nothing for a request that a policy has denied: it never gets this far.
func (p validatingPlugin) Validate(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	if trace.From(ctx).Denied() {
		return nil
	}
	return p.Dispatch(ctx, a, o)
}
