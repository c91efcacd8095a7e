package policy

import (
	"context"
	"slices"

	registration "k8s.io/api/admissionregistration/v1"
	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/policy/generic"
	"k8s.io/apiserver/pkg/admission/plugin/policy/matching"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/warning"
	"k8s.io/utils/ptr"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/cluster"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/trace"
)

type validatingHook = bound[validating.Policy, validating.PolicyBinding, validating.Validator]

type validatingPlugin struct{ plugin[validatingHook] }

// NewValidating returns the ValidatingAdmissionPolicy plugin for the policies in a cluster. It adds every failure to
// the request's trace and returns no error, since the server's own stops at the first.
func NewValidating(c *cluster.Cluster) admission.Interface {
	hooks := policyType[validating.Policy, validating.PolicyBinding, validating.Validator]{
		kind:    validating.PluginName,
		policy:  validating.NewValidatingAdmissionPolicyAccessor,
		binding: validating.NewValidatingAdmissionPolicyBindingAccessor,
		check:   checkActions,
		compile: compileValidating,
	}.load(c)
	handler := admission.NewHandler(admission.Create, admission.Update, admission.Delete, admission.Connect)
	return validatingPlugin{newPlugin(c, hooks, handler, newValidatingDispatch)}
}

func (p validatingPlugin) Validate(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	return p.Dispatch(ctx, a, o)
}

func newValidatingDispatch(authz authorizer.UnconditionalAuthorizer, matcher *matching.Matcher) dispatch[validatingHook] {
	server := validating.NewDispatcher(authz, generic.NewPolicyMatcher(matcher))
	return func(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces, hooks []validatingHook) error {
		run := trace.From(ctx)
		for _, hook := range hooks {
			hook.pairing = hook.widened(run, a)
			hook.explainMatch(run, a, o)
			if run.Recorder != nil {
				hook.evaluator = explainedValidator{hook.evaluator, hook.pairing, &hook.policy.Spec}
			}
			v := validation{validatingHook: hook, run: run}
			v.judge(func(h validating.PolicyHook) error {
				return server.Dispatch(warning.WithWarningRecorder(ctx, &v), a, o, []validating.PolicyHook{h})
			}, a.GetNamespace())
		}
		return nil
	}
}

// validation is one binding's part in one request.
type validation struct {
	validatingHook
	run *trace.Trace
	// whyUnknown says why the result that the server's dispatcher is acting on may not hold. It is empty if that is
	// certain.
	whyUnknown []string
	// failed is true if that result is an expression's error.
	failed bool
}

// outcome is a result of the policy for one parameter, with the match conditions that were assumed for it.
type outcome struct {
	result  validating.ValidateResult
	assumed []string
}

// judge runs the server's dispatcher twice, since that stops at the first failure. The first run matches and evaluates
// the binding, and its results are held back. Each failure is then replayed alone, to get the server's verdict and
// message for it.
func (v *validation) judge(dispatch func(validating.PolicyHook) error, namespace string) {
	missing := slices.Concat(v.whyPolicyUnknown, v.params.missing(v.run, namespace))
	if len(missing) > 0 {
		_ = dispatch(v.hook(nil, func(evaluate) validating.ValidateResult {
			if v.deniesWithoutParams() {
				v.run.Add(v.undecided(v.whyMatchUnknown, missing))
			} else {
				v.reportUnknown(v.whyMatchUnknown, missing)
			}
			return validating.ValidateResult{}
		}))
		if len(v.whyPolicyUnknown) > 0 || v.run.Unknowns.NamespaceName != nil {
			return
		}
	}
	var outcomes []outcome
	v.whyUnknown = v.whyMatchUnknown
	err := dispatch(v.hook(v.params, func(real evaluate) validating.ValidateResult {
		v.run.Assumed, v.run.Undecided, v.run.IgnoredFailure = nil, nil, nil
		result := real()
		if len(v.whyMatchUnknown)+len(v.run.Assumed) == 0 {
			v.recordNotes(result)
		}
		if len(v.run.Undecided) > 0 {
			v.reportUnknown(v.whyMatchUnknown, v.run.Assumed, v.run.Undecided)
		}
		outcomes = append(outcomes, outcome{result, v.run.Assumed})
		return validating.ValidateResult{}
	}))
	if len(missing) == 0 {
		v.deny(err)
	}
	for _, o := range outcomes {
		v.whyUnknown = slices.Concat(v.whyMatchUnknown, o.assumed)
		for _, failure := range failures(o.result) {
			v.failed = len(failure.Decisions) == 0 || failure.Decisions[0].Evaluation == validating.EvalError
			v.deny(dispatch(v.hook(nil, func(evaluate) validating.ValidateResult { return failure })))
			v.audit(failure)
		}
	}
}

// recordNotes records the parts of a result that leave the verdict as it is: ignored errors and audit annotations.
func (v *validation) recordNotes(result validating.ValidateResult) {
	if v.run.IgnoredFailure != nil {
		v.run.Add(v.ignored(v.run.IgnoredFailure.Error()))
	}
	for _, decision := range result.Decisions {
		if decision.Evaluation == validating.EvalError && decision.Action == validating.ActionAdmit {
			v.run.Add(v.ignored(decision.Message))
		}
	}
	for _, annotation := range result.AuditAnnotations {
		if annotation.Action == validating.AuditAnnotationActionPublish {
			v.run.Annotate(v.policyName+"/"+annotation.Key, annotation.Value)
		} else if annotation.Action == validating.AuditAnnotationActionExclude && annotation.Error != "" {
			v.run.Add(v.ignored(annotation.Error))
		}
	}
}

// failures splits a result into one for each failure in it.
func failures(result validating.ValidateResult) (each []validating.ValidateResult) {
	for i, decision := range result.Decisions {
		if decision.Action == validating.ActionDeny {
			each = append(each, validating.ValidateResult{Decisions: result.Decisions[i : i+1]})
		}
	}
	for i, annotation := range result.AuditAnnotations {
		if annotation.Action == validating.AuditAnnotationActionError {
			each = append(each, validating.ValidateResult{AuditAnnotations: result.AuditAnnotations[i : i+1]})
		}
	}
	return each
}

// hook returns the binding as the server's dispatcher takes it. With nil params it is evaluated once, with none.
func (v *validation) hook(params *params, intercept func(evaluate) validating.ValidateResult) validating.PolicyHook {
	policy, binding := *v.policy, *v.binding
	policy.Spec.MatchConstraints, binding.Spec.MatchResources = v.constraints, v.resources
	// The dispatcher would write an audit annotation, which can be set only once. Method audit reports instead.
	binding.Spec.ValidationActions = slices.DeleteFunc(slices.Clone(binding.Spec.ValidationActions), isAudit)
	hook := validating.PolicyHook{Policy: &policy, Bindings: []*validating.PolicyBinding{&binding}, Evaluator: interceptor{v.evaluator, intercept}}
	if params == nil {
		policy.Spec.ParamKind = nil
	} else {
		hook.ParamInformer, hook.ParamScope = params, params.scope()
	}
	return hook
}

func isAudit(action registration.ValidationAction) bool { return action == registration.Audit }

func (v *validation) onlyAudits() bool {
	return slices.Equal(v.binding.Spec.ValidationActions, []registration.ValidationAction{registration.Audit})
}

// deniesWithoutParams reports whether a missing parameter denies the request, which it does even under Warn or Audit.
func (v *validation) deniesWithoutParams() bool {
	ref := v.binding.Spec.ParamRef
	return ref != nil && ptr.Deref(ref.ParameterNotFoundAction, "") == registration.DenyAction && ptr.Deref(v.policy.Spec.FailurePolicy, "") != registration.Ignore
}

func (v *validation) audit(failure validating.ValidateResult) {
	if v.onlyAudits() && len(failure.Decisions) > 0 {
		v.report(trace.Allow, v.subject()+" would audit the request: "+failure.Decisions[0].Message)
	}
}

func (v *validation) deny(err error) {
	for _, message := range trace.Messages(err) {
		v.report(trace.Deny, message)
	}
}

// AddWarning makes the validation the dispatcher's warning recorder.
func (v *validation) AddWarning(_, text string) {
	v.report(trace.Warn, text)
}

func (v *validation) report(verdict trace.Verdict, message string) {
	if len(v.whyUnknown) > 0 {
		v.reportUnknown(v.whyUnknown)
	} else {
		finding := v.finding(verdict, message)
		finding.Failed, finding.Audited = v.failed, verdict == trace.Allow
		v.run.Add(finding)
	}
}

// reportUnknown records that the outcome is unknown. A binding that only audits leaves the verdict as it is.
func (v *validation) reportUnknown(whyUnknown ...[]string) {
	finding := v.undecided(whyUnknown...)
	if v.onlyAudits() {
		finding.Verdict = trace.Allow
	}
	v.run.Add(finding)
}

type evaluate func() validating.ValidateResult

// interceptor is a validator that leaves it to a function whether the real one runs, and what is returned.
type interceptor struct {
	validating.Validator
	intercept func(evaluate) validating.ValidateResult
}

func (i interceptor) Validate(ctx context.Context, resource schema.GroupVersionResource, a *admission.VersionedAttributes, param runtime.Object,
	namespace *core.Namespace, budget int64, authz authorizer.UnconditionalAuthorizer,
) validating.ValidateResult {
	return i.intercept(func() validating.ValidateResult {
		return i.Validator.Validate(ctx, resource, a, param, namespace, budget, authz)
	})
}
