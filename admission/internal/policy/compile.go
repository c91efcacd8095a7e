package policy

import (
	"fmt"

	registration "k8s.io/api/admissionregistration/v1"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating/patch"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/strictdecode"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/trace"
)

func compileValidating(policy *validating.Policy) (validating.Validator, error) {
	spec := &policy.Spec
	options := trace.Options{HasParams: spec.ParamKind != nil, HasAuthorizer: true}
	compiler, err := trace.NewCompiler(spec.Variables, options)
	if err != nil {
		return nil, err
	}
	var validations, annotations []trace.Expression
	messages := make([]trace.Expression, len(spec.Validations))
	for i, v := range spec.Validations {
		validations = append(validations, &validating.ValidationCondition{Expression: v.Expression, Message: v.Message, Reason: v.Reason})
		if v.MessageExpression != "" {
			messages[i] = &validating.MessageExpressionCondition{MessageExpression: v.MessageExpression}
		}
	}
	for _, a := range spec.AuditAnnotations {
		annotations = append(annotations, &validating.AuditAnnotationCondition{Key: a.Key, ValueExpression: a.ValueExpression})
	}
	validator := validating.NewValidator(
		compiler.Conditions("spec.validations", validations, options),
		compiler.Matcher("spec.matchConditions", spec.MatchConditions, spec.FailurePolicy, options),
		compiler.Conditions("spec.auditAnnotations", annotations, options),
		compiler.Conditions("spec.validations", messages, trace.Options{HasParams: options.HasParams}),
		spec.FailurePolicy, nil)
	return validator, compiler.Err
}

func checkActions(binding *validating.PolicyBinding) error {
	const path = "spec.validationActions"
	if len(binding.Spec.ValidationActions) == 0 {
		return required(path)
	}
	for _, action := range binding.Spec.ValidationActions {
		if action != registration.Deny && action != registration.Warn && action != registration.Audit {
			return strictdecode.Errorf(path, "%s: %q is not Deny, Warn or Audit", path, action)
		}
	}
	return nil
}

func compileMutating(policy *mutating.Policy) (mutating.PolicyEvaluator, error) {
	spec := &policy.Spec
	options := trace.Options{HasParams: spec.ParamKind != nil, HasAuthorizer: true}
	compiler, err := trace.NewCompiler(spec.Variables, options)
	if err != nil {
		return mutating.PolicyEvaluator{}, err
	}
	evaluator := mutating.PolicyEvaluator{
		CompositedCompiler: compiler.Composited,
		Matcher:            compiler.Matcher("spec.matchConditions", spec.MatchConditions, spec.FailurePolicy, options),
	}
	for i, m := range spec.Mutations {
		path := fmt.Sprintf("spec.mutations[%d]", i)
		var patcher patch.Patcher
		switch {
		case m.PatchType == registration.PatchTypeJSONPatch && m.JSONPatch != nil:
			patcher = patch.NewJSONPatcher(compiler.Mutation(path, &patch.JSONPatchCondition{Expression: m.JSONPatch.Expression}, options))
		case m.PatchType == registration.PatchTypeApplyConfiguration && m.ApplyConfiguration != nil:
			expression := &patch.ApplyConfigurationCondition{Expression: m.ApplyConfiguration.Expression}
			patcher = patch.NewApplyConfigurationPatcher(compiler.Mutation(path, expression, options))
		default:
			const fault = ": patchType must be JSONPatch with jsonPatch, or ApplyConfiguration with applyConfiguration"
			return evaluator, strictdecode.Errorf(path, "%s"+fault, path)
		}
		evaluator.Mutators = append(evaluator.Mutators, patcher)
	}
	return evaluator, compiler.Err
}
