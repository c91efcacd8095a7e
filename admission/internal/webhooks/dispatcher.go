package webhooks

import (
	"context"
	"fmt"
	"slices"

	registration "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	admissioncel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/webhook"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/trace"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/unknown"
)

// hook is a webhook whose unknown parts match everything.
type hook struct {
	webhook.WebhookAccessor
	// path leads to the webhook in its configuration.
	path                string
	rules               []registration.RuleWithOperations
	namespaces, objects *metav1.LabelSelector
	conditions          []registration.MatchCondition
	matcher             matchconditions.Matcher
	whyUnknown          []string
}

func newHook(accessor webhook.WebhookAccessor, path string, unknowns *unknown.Tree) (hook, error) {
	h := hook{WebhookAccessor: accessor, path: path, rules: accessor.GetRules(), conditions: accessor.GetMatchConditions(),
		namespaces: accessor.GetNamespaceSelector(), objects: accessor.GetObjectSelector()}
	noteUnknown := func(field string) bool {
		if part := unknowns.At(field); part != nil {
			h.whyUnknown = append(h.whyUnknown, "its "+field+" "+part.AnyWhy())
		}
		return unknowns.At(field) != nil
	}
	if noteUnknown("rules") {
		h.rules = []registration.RuleWithOperations{trace.MatchEverything()}
	}
	if noteUnknown("namespaceSelector") {
		h.namespaces = &metav1.LabelSelector{}
	}
	if noteUnknown("objectSelector") {
		h.objects = &metav1.LabelSelector{}
	}
	if noteUnknown("matchConditions") || len(h.conditions) == 0 {
		h.conditions = nil
		return h, nil
	}
	options := trace.Options{HasAuthorizer: true}
	compiler, err := trace.NewCompiler(nil, options)
	if err != nil {
		return h, err
	}
	h.matcher = compiler.Matcher(path+".matchConditions", h.conditions, h.GetFailurePolicy(), options)
	return h, compiler.Err
}

func (h hook) GetRules() []registration.RuleWithOperations       { return h.rules }
func (h hook) GetMatchConditions() []registration.MatchCondition { return h.conditions }

func (h hook) GetCompiledMatcher(admissioncel.ConditionCompiler) matchconditions.Matcher {
	return h.matcher
}

func (h hook) GetParsedNamespaceSelector() (labels.Selector, error) {
	return metav1.LabelSelectorAsSelector(h.namespaces)
}

func (h hook) GetParsedObjectSelector() (labels.Selector, error) {
	return metav1.LabelSelectorAsSelector(h.objects)
}

type dispatcher struct{ plugin *plugin }

func (d dispatcher) Dispatch(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces, hooks []webhook.WebhookAccessor) error {
	run := trace.From(ctx)
	var calls []trace.Call
	for _, h := range hooks {
		_, mutating := h.GetMutatingWebhook()
		matches, whyUnknown, err := d.match(ctx, h.(hook), a, o)
		switch {
		case len(whyUnknown) > 0 && (matches || err != nil):
			subject := fmt.Sprintf("whether the webhook %q is called", h.GetName())
			run.Add(trace.Finding{Verdict: trace.Unknown, Policy: h.GetConfigurationName(), Message: trace.Explain(subject, whyUnknown)})
		case err != nil:
			run.Add(trace.Finding{Verdict: trace.Deny, Policy: h.GetConfigurationName(), Message: err.Error(), Failed: true})
			if mutating { // Validating webhooks are all matched before any is called.
				run.Calls = append(run.Calls, calls...)
			}
			return err
		case !matches:
			if run.IgnoredFailure != nil && len(whyUnknown) == 0 {
				message := trace.Ignored(fmt.Sprintf("a match condition of the webhook %q", h.GetName()), run.IgnoredFailure.Error())
				run.Add(trace.Finding{Verdict: trace.Allow, Policy: h.GetConfigurationName(), Message: message, Failed: true})
			}
			continue
		}
		calls = append(calls, trace.Call{Configuration: h.GetConfigurationName(), Name: h.GetName(), Mutating: mutating, Certain: len(whyUnknown) == 0})
	}
	run.Calls = append(run.Calls, calls...)
	return nil
}

// match asks the server's code whether a webhook is called, and returns the unknown values that a match depends on.
func (d dispatcher) match(ctx context.Context, h hook, a admission.Attributes, o admission.ObjectInterfaces) (bool, []string, error) {
	run := trace.From(ctx)
	widened := run.Watch(func() {
		h.namespaces, h.objects = run.WidenNamespaceSelector(h.namespaces, a), run.WidenObjectSelector(h.objects)
		if run.Undefined() {
			h.rules = run.WidenRules(h.rules)
		}
	})
	run.Assumed, run.IgnoredFailure = nil, nil
	h.explainMatch(run, a, o, slices.Concat(h.whyUnknown, widened))
	invocation, refusal := d.plugin.ShouldCallHook(ctx, h, a, o, versioned{a, o})
	run.Recorder.End()
	whyUnknown := slices.Concat(h.whyUnknown, widened, run.Assumed)
	if refusal != nil {
		return false, whyUnknown, refusal
	}
	return invocation != nil, whyUnknown, nil
}

type versioned struct {
	attributes admission.Attributes
	interfaces admission.ObjectInterfaces
}

func (v versioned) VersionedAttribute(gvk schema.GroupVersionKind) (*admission.VersionedAttributes, error) {
	return admission.NewVersionedAttributes(v.attributes, gvk, v.interfaces)
}
