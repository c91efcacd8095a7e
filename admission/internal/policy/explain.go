package policy

import (
	"context"
	"fmt"
	"path"
	"slices"

	registration "k8s.io/api/admissionregistration/v1"
	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/policy/generic"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/explain"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/cluster"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/explainer"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/kinds"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/trace"
)

// Roster returns a blank evaluation for each binding of a cluster's policies, and a skipped one for a policy with none.
func Roster(c *cluster.Cluster) (roster []explain.Evaluation) {
	for _, kind := range []string{mutating.PluginName, validating.PluginName} {
		bindings := map[string][]string{}
		for _, binding := range c.OfKind(schema.GroupKind{Group: registration.GroupName, Kind: kind + "Binding"}) {
			policy, _, _ := unstructured.NestedString(binding.Object, "spec", "policyName")
			bindings[policy] = append(bindings[policy], binding.Name)
		}
		for _, policy := range c.OfKind(schema.GroupKind{Group: registration.GroupName, Kind: kind}) {
			for _, binding := range bindings[policy.Name] {
				roster = append(roster, explain.Evaluation{Kind: kind, Policy: policy.Name, Binding: binding})
			}
			// A binding whose policyName is not known may be this policy's.
			if len(bindings[policy.Name])+len(bindings[""]) == 0 {
				roster = append(roster, explain.Evaluation{Kind: kind, Policy: policy.Name, Skipped: &explain.Skip{Why: "it has no binding"}})
			}
		}
	}
	return roster
}

func (t pairing) evaluation() explain.Evaluation {
	e := explain.Evaluation{Kind: t.kind, Policy: t.policyName, Binding: t.bindingName}
	if len(t.whyMatchUnknown) > 0 {
		e.Unknown = t.whyMatchUnknown[0]
	}
	return e
}

// explainMatch records why the binding's expressions will not run, if they will not.
func (t pairing) explainMatch(run *trace.Trace, a admission.Attributes, o admission.ObjectInterfaces) {
	if !run.Recorder.Full() {
		return
	}
	e := t.evaluation()
	e.Skipped = run.Recorder.Mismatch(explainer.Criteria{MatchResources: *t.constraints, Path: "spec.matchConstraints", RulesField: "resourceRules"}, a, o)
	if e.Skipped == nil && t.resources != nil {
		if e.Skipped = run.Recorder.Mismatch(explainer.Criteria{MatchResources: *t.resources, Path: "spec.matchResources", RulesField: "resourceRules"}, a, o); e.Skipped != nil {
			e.Skipped.InBinding = true
		}
	}
	missing := slices.Concat(t.whyPolicyUnknown, t.params.missing(run, a.GetNamespace()))
	switch {
	case e.Skipped != nil:
	case len(missing) > 0:
		e.Unknown = missing[0]
	case t.kind == mutating.PluginName && e.Unknown != "": // A mutation that may not apply is not tried.
	case t.params == nil:
		return
	default:
		if e.Skipped, e.Error = t.params.explainAbsence(a.GetNamespace()); e.Skipped == nil && e.Error == "" {
			return
		}
	}
	run.Recorder.Begin(explainer.Subject{Evaluation: e})
	run.Recorder.End()
}

// explainAbsence says what comes of it if the binding finds no parameter for a request.
func (p *params) explainAbsence(namespace string) (skip *explain.Skip, failure string) {
	kind := &registration.ParamKind{APIVersion: p.gvk.GroupVersion().String(), Kind: p.gvk.Kind}
	found, err := generic.CollectParams(kind, p, p.scope(), p.ref, namespace, nil, nil)
	if err != nil {
		return nil, "the binding's spec.paramRef: " + err.Error()
	} else if len(found) == 0 {
		return &explain.Skip{InBinding: true, Path: "spec.paramRef", Why: fmt.Sprintf("it finds no %s, and parameterNotFoundAction is Allow", p.gvk.Kind)}, ""
	}
	return nil, ""
}

// subjectWith is the binding's evaluation for a parameter, which may be nil.
func (t pairing) subjectWith(param runtime.Object, variables []registration.Variable) explainer.Subject {
	subject := explainer.Subject{Evaluation: t.evaluation(), Path: "spec", PolicyVariables: variables}
	if item, ok := param.(*cluster.Item); ok {
		subject.Parameter = item.Kind.Kind + " " + path.Join(item.GetNamespace(), item.GetName())
		subject.SecretParameter = item.Kind.GroupKind() == schema.GroupKind{Kind: "Secret"}
	}
	return subject
}

// explainedValidator makes each run of a validator one evaluation.
type explainedValidator struct {
	validating.Validator
	pairing
	spec *registration.ValidatingAdmissionPolicySpec
}

func (e explainedValidator) Validate(ctx context.Context, resource schema.GroupVersionResource, a *admission.VersionedAttributes, param runtime.Object,
	namespace *core.Namespace, budget int64, authz authorizer.UnconditionalAuthorizer,
) validating.ValidateResult {
	subject, recorder := e.subjectWith(param, e.spec.Variables), trace.From(ctx).Recorder
	subject.Validations = e.spec.Validations
	recorder.Begin(subject)
	defer recorder.End()
	return e.Validator.Validate(ctx, resource, a, param, namespace, budget, authz)
}

// explainStart begins the evaluation for one parameter. It lasts until the next one, or the end of the pass.
func (m *mutation) explainStart(a admission.Attributes, param runtime.Object) {
	if m.run.Recorder != nil {
		subject := m.subjectWith(param, m.policy.Spec.Variables)
		subject.Reinvoked = a.GetReinvocationContext().IsReinvoke()
		m.run.Recorder.Begin(subject)
	}
}

func (p patcher) explainPatch(object, patched runtime.Object, err error, whyUnknown []string) {
	if p.run.Recorder == nil || p.real == nil {
		return
	}
	var before, after map[string]any
	if err == nil && len(whyUnknown) == 0 {
		if before, err = kinds.Plain(object); err == nil {
			after, err = kinds.Plain(patched)
		}
	}
	p.run.Recorder.Mutation(before, after, explainer.Result{Err: err, Doubts: whyUnknown})
}
