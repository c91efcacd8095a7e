package policy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	registration "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/policy/matching"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating/patch"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/cluster"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/kinds"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/trace"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/unknown"
)

type mutatingHook = bound[mutating.Policy, mutating.PolicyBinding, mutating.PolicyEvaluator]

type mutatingPlugin struct{ plugin[mutatingHook] }

// NewMutating returns the MutatingAdmissionPolicy plugin for the policies in a cluster. It adds its denials to the
// request's trace before it returns them.
func NewMutating(c *cluster.Cluster) admission.Interface {
	hooks := policyType[mutating.Policy, mutating.PolicyBinding, mutating.PolicyEvaluator]{
		kind:    mutating.PluginName,
		policy:  mutating.NewMutatingAdmissionPolicyAccessor,
		binding: mutating.NewMutatingAdmissionPolicyBindingAccessor,
		compile: compileMutating,
	}.load(c)
	return mutatingPlugin{newPlugin(c, hooks, admission.NewHandler(admission.Create, admission.Update, admission.Connect),
		func(authz authorizer.UnconditionalAuthorizer, matcher *matching.Matcher) dispatch[mutatingHook] {
			return mutatingDispatch(mutating.NewDispatcher(authz, matcher, converters{c.Catalog}).Dispatch)
		})}
}

func (p mutatingPlugin) Admit(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	return p.Dispatch(ctx, a, o)
}

func mutatingDispatch(server dispatch[mutating.PolicyHook]) dispatch[mutatingHook] {
	return func(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces, hooks []mutatingHook) error {
		run := trace.From(ctx)
		var prepared []mutating.PolicyHook
		for _, hook := range hooks {
			hook.pairing = hook.widened(run, a)
			if !a.GetReinvocationContext().IsReinvoke() {
				hook.explainMatch(run, a, o)
			}
			prepared = append(prepared, (&mutation{mutatingHook: hook, run: run}).hook(a.GetNamespace()))
		}
		if run.Reversed {
			slices.Reverse(prepared)
		}
		err := server(ctx, a, o, prepared)
		run.Recorder.End()
		for _, message := range trace.Messages(err) {
			finding := denial(hooks, message)
			finding.Failed = true // A mutating policy denies only by failing.
			run.Add(finding)
		}
		return err
	}
}

// denial finds the binding that a message is about, since the server's error does not say.
func denial(hooks []mutatingHook, message string) trace.Finding {
	for _, hook := range hooks {
		if strings.HasPrefix(message, fmt.Sprintf("policy '%s' with binding '%s' ", hook.policyName, hook.bindingName)) {
			return hook.finding(trace.Deny, message)
		}
	}
	return trace.Finding{Verdict: trace.Deny, Message: message}
}

// mutation is one binding's part in one pass over a request.
type mutation struct {
	mutatingHook
	run *trace.Trace
	// whyUnknown says why it is not known whether the mutations apply.
	whyUnknown []string
}

// hook returns the binding as the server's dispatcher takes it. One that may or may not apply gets a single
// mutation, which only records that.
func (m *mutation) hook(namespace string) mutating.PolicyHook {
	policy, binding := *m.policy, *m.binding
	policy.Spec.MatchConstraints, binding.Spec.MatchResources = m.constraints, m.resources
	hook := mutating.PolicyHook{Policy: &policy, Bindings: []*mutating.PolicyBinding{&binding}}
	if m.whyUnknown = slices.Concat(m.whyMatchUnknown, m.whyPolicyUnknown, m.params.missing(m.run, namespace)); len(m.whyUnknown) > 0 {
		policy.Spec.ParamKind, policy.Spec.Mutations = nil, make([]registration.Mutation, 1)
		hook.Evaluator.Mutators = []patch.Patcher{patcher{m, nil}}
		return hook
	}
	if m.params != nil {
		params := *m.params
		params.reversed = m.run.Reversed
		hook.ParamInformer, hook.ParamScope = &params, params.scope()
	}
	hook.Evaluator = mutating.PolicyEvaluator{Matcher: m, CompositedCompiler: m.evaluator.CompositedCompiler}
	for _, real := range m.evaluator.Mutators {
		hook.Evaluator.Mutators = append(hook.Evaluator.Mutators, patcher{m, real})
	}
	return hook
}

// Match evaluates the policy's match conditions for one parameter.
func (m *mutation) Match(ctx context.Context, a *admission.VersionedAttributes, param runtime.Object, authz authorizer.UnconditionalAuthorizer) matchconditions.MatchResult {
	if !a.GetReinvocationContext().IsReinvoke() {
		m.run.Mutators++
	}
	m.explainStart(a, param)
	if m.evaluator.Matcher == nil {
		return matchconditions.MatchResult{Matches: true}
	}
	m.run.Assumed, m.run.IgnoredFailure = nil, nil
	result := m.evaluator.Matcher.Match(ctx, a, param, authz)
	if m.whyUnknown = m.run.Assumed; result.Error != nil && len(m.whyUnknown) > 0 {
		return matchconditions.MatchResult{Matches: true}
	}
	if m.run.IgnoredFailure != nil && len(m.whyUnknown) == 0 {
		m.run.Add(m.ignored(m.run.IgnoredFailure.Error()))
	}
	return result
}

type patcher struct {
	*mutation
	real patch.Patcher
}

// Patch applies a mutation. If its effect is not known, nothing of the object is known from then on.
func (p patcher) Patch(ctx context.Context, r patch.Request, budget int64) (patched runtime.Object, err error) {
	object, whyUnknown := r.VersionedAttributes.VersionedObject.Object(), p.whyUnknown
	if seenAs := r.VersionedAttributes.VersionedKind; p.run.Kind.UnknownsIn(seenAs, p.run.Unknowns.Object) != p.run.Unknowns.Object {
		whyUnknown = []string{"it changes the object in " + seenAs.GroupVersion().String() + ", in which the object is not known"}
	}
	if _, missing := r.TypeConverter.(unpublished); missing && len(whyUnknown) == 0 {
		return nil, apierrors.NewServiceUnavailable(fmt.Sprintf("Resource kind %s not found. There can be a delay between when "+
			"CustomResourceDefinitions are created and when they are available.", r.VersionedAttributes.VersionedKind))
	}
	if len(whyUnknown) == 0 {
		whyUnknown = p.run.Watch(func() { patched, err = p.real.Patch(ctx, r, budget) })
	}
	if len(whyUnknown) == 0 && err != nil {
		whyUnknown = p.whyFailureUnknown(r)
	}
	if len(whyUnknown) == 0 && err == nil && scalesCustomResource(r) {
		patched, err = nil, errCustomScale
	}
	p.explainPatch(object, patched, err, whyUnknown)
	if len(whyUnknown) == 0 {
		// The server denies on an error that has a status, whatever the policy says.
		if _, denies := errors.AsType[*apierrors.StatusError](err); err != nil && !denies && *p.policy.Spec.FailurePolicy == registration.Ignore {
			p.run.Add(p.ignored(err.Error()))
		}
		p.run.Unknowns.Object = p.run.Unknowns.Object.Reordered()
		return patched, err
	}
	p.run.Add(p.undecided(whyUnknown))
	if p.run.Unknowns.Object.Why() == "" {
		p.run.Unknowns.Object = unknown.Whole("may be changed by " + p.subject())
	}
	return object, nil
}

// errCustomScale is how a server fails every mutation of a custom resource's Scale: it hands the patched Scale to the
// converter of the definition, which the engine does not run.
var errCustomScale = errors.New("request to convert CR to an invalid group/version: autoscaling/v1")

func scalesCustomResource(r patch.Request) bool {
	// A definition's group has a dot, and no built-in group that scales has one.
	return r.VersionedAttributes.GetSubresource() == "scale" && strings.Contains(r.MatchedResource.Group, ".")
}

// whyFailureUnknown returns the reasons why a mutation that failed here may not fail on a server.
func (p patcher) whyFailureUnknown(r patch.Request) []string {
	if p.run.Undefined() {
		return []string{"it fails on an object whose schema " + p.run.UndefinedWhy()}
	}
	if p.run.Incomplete || p.run.Unknowns.Object.Why() != "" {
		return []string{"it fails on an object of which parts are not known"}
	}
	if _, err := r.TypeConverter.ObjectToTyped(r.VersionedAttributes.VersionedObject.Object(), typed.AllowDuplicates); err != nil && !p.run.Kind.ForeignBody {
		return []string{"the object does not fit the schema that is known for its kind"}
	}
	return nil
}

// converters gives each kind's type converter at once, where the server's own manager polls for schemas.
type converters struct{ catalog *kinds.Catalog }

func (converters) Run(context.Context) {}

func (c converters) GetTypeConverter(gvk schema.GroupVersionKind) managedfields.TypeConverter {
	kind := cmp.Or(c.catalog.Body(gvk), kinds.Undefined(gvk, false))
	if kind.Custom != nil && !kind.Custom.Served {
		return unpublished{}
	}
	return kind.TypeConverter()
}

// unpublished stands for the converter of a version that is not served. A server has none, and denies a request that it
// would mutate in that version. Only the patcher can tell whether that is certain.
type unpublished struct{ managedfields.TypeConverter }
