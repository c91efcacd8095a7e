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
	"k8s.io/component-base/featuregate"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/store"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/trace"
)

// NewMutating returns the plugin for the mutating webhooks in a store, or nil if it has none.
func NewMutating(s *store.Store) (admission.Interface, error) {
	webhooks := func(c *registration.MutatingWebhookConfiguration) []registration.MutatingWebhook { return c.Webhooks }
	p, err := newPlugin(load(s, "MutatingWebhookConfiguration", webhooks, webhook.NewMutatingWebhookAccessor))
	if p == nil {
		return nil, err
	}
	return mutatingPlugin{p}, err
}

// NewValidating returns the plugin for the validating webhooks in a store, or nil if it has none.
func NewValidating(s *store.Store) (admission.Interface, error) {
	webhooks := func(c *registration.ValidatingWebhookConfiguration) []registration.ValidatingWebhook {
		return c.Webhooks
	}
	p, err := newPlugin(load(s, "ValidatingWebhookConfiguration", webhooks, webhook.NewValidatingWebhookAccessor))
	if p == nil {
		return nil, err
	}
	return validatingPlugin{p}, err
}

func load[C, W any](s *store.Store, kind string, webhooksOf func(*C) []W, access func(uid, configuration string, w *W) webhook.WebhookAccessor) source {
	var hooks source
	for _, c := range store.Registrations[C](s, kind) {
		webhooks := webhooksOf(c.Object)
		if c.Gaps.At("webhooks").Why() != "" {
			webhooks = make([]W, 1) // It stands for all, and each of its fields is unknown.
		}
		for i := range webhooks {
			h, err := newHook(access("", c.Name, &webhooks[i]), fmt.Sprintf("webhooks[%d]", i), c.Gaps.At("webhooks", strconv.Itoa(i)))
			if s.Reject(c.Index, err); err == nil {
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
	p.Webhook, err = generic.NewWebhook(admission.NewHandler(admission.Create, admission.Update, admission.Delete), nil,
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

// InspectFeatureGates ignores the gate by which 1.37 spares webhooks the review kinds. Older servers call them.
func (*plugin) InspectFeatureGates(featuregate.FeatureGate) {}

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
