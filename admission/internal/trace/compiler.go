package trace

import (
	"context"
	"fmt"
	"sync"

	admissionv1 "k8s.io/api/admission/v1"
	registration "k8s.io/api/admissionregistration/v1"
	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	admissioncel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/strictdecode"
)

type (
	// Expression is a CEL expression and the role that it has.
	Expression = admissioncel.ExpressionAccessor
	// Options say which variables an expression may use.
	Options = admissioncel.OptionalVariableDeclarations
)

// Compiler is the server's compiler for one policy or webhook, with programs that report to the trace.
type Compiler struct {
	// Composited holds the policy's variables.
	Composited *admissioncel.CompositedCompiler
	// Err is the first expression that did not compile.
	Err error
}

// A compiler takes far longer to make than most expressions to compile, so all without variables share one.
var withoutVariables struct {
	once     sync.Once
	compiler *admissioncel.CompositedCompiler
	err      error
}

// NewCompiler compiles a policy's variables, for the expressions that follow.
func NewCompiler(variables []registration.Variable, options Options) (*Compiler, error) {
	if shared := &withoutVariables; len(variables) == 0 {
		shared.once.Do(func() { shared.compiler, shared.err = newComposited() })
		return &Compiler{Composited: shared.compiler}, shared.err
	}
	composited, err := newComposited()
	if err != nil {
		return nil, err
	}
	c := &Compiler{Composited: composited}
	for i, v := range variables {
		result := composited.CompileAndStoreVariable(&validating.Variable{Name: v.Name, Expression: v.Expression}, options, environment.StoredExpressions)
		if result.Error != nil {
			c.fail(fmt.Sprintf("spec.variables[%d]", i), result.Error)
		}
	}
	return c, nil
}

func newComposited() (*admissioncel.CompositedCompiler, error) {
	composited, err := admissioncel.NewCompositedCompiler(environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()))
	if err != nil {
		return nil, err
	}
	watching := watchingCompiler{composited.Compiler}
	composited.Compiler, composited.ConditionCompiler, composited.MutatingCompiler = watching, watching, watching
	return composited, nil
}

func (c *Compiler) fail(path string, err error) {
	if c.Err == nil {
		c.Err = strictdecode.Errorf(path, "%s: %w", path, err)
	}
}

// Conditions compiles the list of expressions at a path. A nil expression only holds its place.
func (c *Compiler) Conditions(path string, expressions []Expression, options Options) admissioncel.ConditionEvaluator {
	compiled := c.Composited.CompileCondition(expressions, options, environment.StoredExpressions)
	for i, result := range compiled.(*admissioncel.CompositedConditionEvaluator).ConditionEvaluator.(conditions).results {
		if result.Error != nil {
			c.fail(fmt.Sprintf("%s[%d]", path, i), result.Error)
		}
	}
	return compiled
}

// Matcher compiles match conditions. It returns nil if there are none.
func (c *Compiler) Matcher(path string, list []registration.MatchCondition, onError *registration.FailurePolicyType, options Options) matchconditions.Matcher {
	if len(list) == 0 {
		return nil
	}
	expressions := make([]Expression, len(list))
	for i := range list {
		expressions[i] = (*matchconditions.MatchCondition)(&list[i])
	}
	// The last three arguments only label metrics.
	strict := matchconditions.NewMatcher(c.Conditions(path, expressions, options), new(registration.Fail), "", "", "")
	if onError != nil && *onError == registration.Ignore {
		return ignoringMatcher{strict}
	}
	return strict
}

// ignoringMatcher applies failurePolicy Ignore, and leaves in the trace the error that the server's own would drop.
type ignoringMatcher struct{ strict matchconditions.Matcher }

func (m ignoringMatcher) Match(ctx context.Context, a *admission.VersionedAttributes, params runtime.Object, authz authorizer.UnconditionalAuthorizer) matchconditions.MatchResult {
	result := m.strict.Match(ctx, a, params, authz)
	From(ctx).IgnoredFailure, result.Error = result.Error, nil
	return result
}

// Mutation compiles the expression of the mutation at a path.
func (c *Compiler) Mutation(path string, expression Expression, options Options) admissioncel.MutatingEvaluator {
	options.HasPatchTypes = true
	compiled := c.Composited.CompileMutatingEvaluator(expression, options, environment.StoredExpressions)
	for _, err := range compiled.CompilationErrors() {
		c.fail(path, err)
	}
	return compiled
}

type watchingCompiler struct{ server admissioncel.Compiler }

func (w watchingCompiler) CompileCELExpression(source Expression, options Options, mode environment.Type) admissioncel.CompilationResult {
	result := w.server.CompileCELExpression(source, options, mode)
	if result.Program != nil {
		result.Program = program{result.Program, source}
	}
	return result
}

func (w watchingCompiler) CompileCondition(sources []Expression, options Options, mode environment.Type) admissioncel.ConditionEvaluator {
	results := make([]admissioncel.CompilationResult, len(sources))
	for i, source := range sources {
		if source != nil {
			results[i] = w.CompileCELExpression(source, options, mode)
		}
	}
	return conditions{admissioncel.NewCondition(results), results}
}

func (w watchingCompiler) CompileMutatingEvaluator(source Expression, options Options, mode environment.Type) admissioncel.MutatingEvaluator {
	return mutator{admissioncel.NewMutatingEvaluator(w.CompileCELExpression(source, options, mode))}
}

// take saves an evaluation's inputs for the activation, and spares the server's code from converting the params.
func take(ctx context.Context, attributes *admission.VersionedAttributes, bindings admissioncel.OptionalVariableBindings) admissioncel.OptionalVariableBindings {
	t := From(ctx)
	t.inputs.attributes, t.inputs.params = attributes, bindings.VersionedParams
	bindings.VersionedParams = nil
	if bindings.Authorizer != nil {
		bindings.Authorizer = watchedAuthorizer(ctx, bindings.Authorizer)
	}
	return bindings
}

type conditions struct {
	admissioncel.ConditionEvaluator
	results []admissioncel.CompilationResult
}

func (c conditions) ForInput(ctx context.Context, attributes *admission.VersionedAttributes, request *admissionv1.AdmissionRequest,
	bindings admissioncel.OptionalVariableBindings, namespace *core.Namespace, budget int64,
) ([]admissioncel.EvaluationResult, int64, error) {
	return c.ConditionEvaluator.ForInput(ctx, attributes, request, take(ctx, attributes, bindings), namespace, budget)
}

type mutator struct{ admissioncel.MutatingEvaluator }

func (m mutator) ForInput(ctx context.Context, attributes *admission.VersionedAttributes, request *admissionv1.AdmissionRequest,
	bindings admissioncel.OptionalVariableBindings, namespace *core.Namespace, budget int64,
) (admissioncel.EvaluationResult, int64, error) {
	return m.MutatingEvaluator.ForInput(ctx, attributes, request, take(ctx, attributes, bindings), namespace, budget)
}
