// Package explainer writes the explanation that package explain defines.
//
// The plugins tell a [Recorder] when the evaluation of a binding or a webhook begins and ends, and each CEL program
// tells it its result. For a result that is not true, the recorder takes the expression apart and evaluates the parts,
// on programs of its own, so that it costs the request none of its CEL cost budget and changes no verdict.
package explainer

import (
	"errors"
	"fmt"
	"slices"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"
	registration "k8s.io/api/admissionregistration/v1"
	admissioncel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	corelisters "k8s.io/client-go/listers/core/v1"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/explain"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/jsondiff"
)

// Recorder gathers the evaluations of one request.
type Recorder struct {
	Level      explain.Level
	Namespaces corelisters.NamespaceLister
	// Watch runs a function, and returns a sentence for each unknown value that it read.
	Watch func(func()) []string
	// SecretObject says that the request's object is a Secret.
	SecretObject bool

	Evaluations []explain.Evaluation

	// current is nil between evaluations.
	current *Subject
	// taken counts the current evaluation's steps by their list.
	taken map[string]int
	// copiedSecret is set once a mutation with a Secret as its parameter has changed the object.
	copiedSecret bool
}

// Subject is an evaluation that is under way, with what it takes to explain its expressions.
type Subject struct {
	explain.Evaluation
	// Path leads to what holds the lists of expressions: spec, or an entry of webhooks.
	Path            string
	PolicyVariables []registration.Variable
	Validations     []registration.Validation
	SecretParameter bool
}

// Full reports whether a full explanation is wanted. The recorder may be nil.
func (r *Recorder) Full() bool { return r != nil && r.Level == explain.Full }

// Begin ends the current evaluation, and starts another.
func (r *Recorder) Begin(subject Subject) {
	r.End()
	r.current, r.taken = &subject, map[string]int{}
}

// End closes the current evaluation, if there is one. The recorder may be nil.
func (r *Recorder) End() {
	if r == nil || r.current == nil {
		return
	}
	e := r.current.Evaluation
	r.current = nil
	if e.Skipped != nil { // One false condition outweighs errors and unknown values in the others.
		e.Unknown, e.Error = "", ""
	}
	// In its second pass a server checks the conditions of every mutating policy, but runs only some.
	if !e.Reinvoked || r.taken["mutations"] > 0 || e.Error != "" {
		r.Evaluations = append(r.Evaluations, e)
	}
}

// Result is the outcome of one expression.
type Result struct {
	Value ref.Val
	Err   error
	// Doubts has a sentence for each unknown value that the expression read.
	Doubts []string
}

// Expression records the result of a variable, a match condition, a validation or a message.
func (r *Recorder) Expression(source admissioncel.ExpressionAccessor, input interpreter.Activation, result Result) {
	if r.current == nil {
		return
	}
	switch source := source.(type) {
	case *validating.Variable:
		r.variable(source.Name, result)
	case *validating.ValidationCondition:
		r.condition("validations", source.Expression, input, result)
	case *validating.MessageExpressionCondition:
		r.message(source.MessageExpression, result)
	case *matchconditions.MatchCondition:
		switch step := r.condition("matchConditions", source.Expression, input, result); {
		case step.Outcome == explain.False && r.current.Skipped == nil:
			r.current.Skipped = &explain.Skip{Path: step.Path, Why: fmt.Sprintf("the condition %q is false", source.Name)}
		case step.Outcome == explain.Unknown:
			r.current.Unknown = step.Detail
		case step.Outcome == explain.Failed:
			r.current.Error = "a match condition failed"
		}
	}
}

func (r *Recorder) variable(name string, result Result) {
	name = variablesName + "." + name
	if !r.Full() || slices.ContainsFunc(r.current.Variables, func(v explain.Value) bool { return v.Name == name }) {
		return
	}
	if result.Err != nil {
		result.Value = types.WrapErr(result.Err)
	}
	r.current.Variables = append(r.current.Variables, explain.Value{Name: name, Value: r.show(name, result.Value, len(result.Doubts) > 0)})
}

func (r *Recorder) condition(list, expression string, input interpreter.Activation, result Result) explain.Step {
	step := r.nextStep(list, result)
	if step.Outcome == "" {
		step.Outcome = outcomeOf(result.Value)
	}
	// The parts of an expression that ran out of its cost budget would do so too.
	_, tooCostly := errors.AsType[interpreter.EvalCancelledError](result.Err)
	if r.Full() && !tooCostly && (step.Outcome == explain.False || step.Outcome == explain.Failed) {
		step.Clauses = r.clauses(expression, input, step.Outcome)
	}
	r.current.Steps = append(r.current.Steps, step)
	return step
}

// message records the failure of a message that was needed. A server hides it behind the validation's fixed message.
func (r *Recorder) message(expression string, result Result) {
	if result.Err == nil || len(result.Doubts) > 0 {
		return
	}
	outcomeAt := func(path string) explain.Outcome {
		if i := slices.IndexFunc(r.current.Steps, func(s explain.Step) bool { return s.Path == path }); i >= 0 {
			return r.current.Steps[i].Outcome
		}
		return ""
	}
	for i, validation := range r.current.Validations {
		path := fmt.Sprintf("spec.validations[%d]", i)
		if validation.MessageExpression == expression && outcomeAt(path) == explain.False && outcomeAt(path+".messageExpression") == "" {
			r.current.Steps = append(r.current.Steps, r.step(path+".messageExpression", result))
		}
	}
}

// Mutation records what the policy's next mutation did. The result has no value.
func (r *Recorder) Mutation(before, after map[string]any, result Result) {
	step := r.nextStep("mutations", result)
	if step.Outcome == "" {
		step.Outcome = explain.Unchanged
		for _, operation := range jsondiff.Between(before, after) {
			step.Outcome, step.Changes = explain.Applied, append(step.Changes, operation.Op+" "+operation.Path)
		}
	}
	r.copiedSecret = r.copiedSecret || step.Outcome == explain.Applied && (r.current.SecretParameter || r.SecretObject)
	r.current.Steps = append(r.current.Steps, step)
}

// nextStep relies on a server's evaluating each list once, and in order.
func (r *Recorder) nextStep(list string, result Result) explain.Step {
	r.taken[list]++
	return r.step(fmt.Sprintf("%s.%s[%d]", r.current.Path, list, r.taken[list]-1), result)
}

// step has no outcome yet, unless the result is unknown or an error.
func (r *Recorder) step(path string, result Result) explain.Step {
	step := explain.Step{Path: path}
	switch {
	case len(result.Doubts) > 0:
		step.Outcome, step.Detail = explain.Unknown, result.Doubts[0]
	case result.Err != nil && r.canReadSecret(): // An error may quote a value.
		step.Outcome = explain.Failed
	case result.Err != nil:
		step.Outcome, step.Detail = explain.Failed, result.Err.Error()
	}
	return step
}

func outcomeOf(value ref.Val) explain.Outcome {
	switch value {
	case types.True:
		return explain.True
	case types.False:
		return explain.False
	}
	return explain.Failed
}
