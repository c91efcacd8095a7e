package admission

import (
	"cmp"
	"context"
	"fmt"
	"reflect"

	server "k8s.io/apiserver/pkg/admission"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/jsondiff"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/kinds"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/prepare"
)

// Evaluate returns what a server would do with a request, and stores nothing. A denial is a result, not an error.
// The error is an [*ObjectError] if one of the request's objects cannot be decoded.
func (e *Engine) Evaluate(ctx context.Context, request Request) (Result, error) {
	result, orderMatters, err := e.evaluate(ctx, request, false)
	if err != nil || !orderMatters {
		return result, err
	}
	// A server runs mutating policies in no fixed order, so an answer that changes with the order is no answer.
	other, _, err := e.evaluate(ctx, request, true)
	const unordered = " depends on the order of the mutating policies, which a server does not fix"
	switch {
	case err != nil:
		return Result{}, err
	case other.Verdict != result.Verdict:
		message := fmt.Sprintf("the verdict%s: it is %s in one order and %s in another", unordered, result.Verdict, other.Verdict)
		result.Verdict, result.Reasons = Unknown, []Reason{{Verdict: Unknown, Message: message}}
	case !reflect.DeepEqual(other.Patch, result.Patch):
		result.add(Reason{Verdict: Allow, Message: "the patch" + unordered})
	}
	return result, nil
}

func (e *Engine) evaluate(ctx context.Context, request Request, reversed bool) (result Result, orderMatters bool, err error) {
	x, err := e.receive(request)
	if err != nil {
		return Result{}, false, err
	}
	x.Reversed = reversed
	ctx = x.Into(ctx)
	result = Result{Namespace: x.subject().GetNamespace(), Dropped: x.dropped}
	if result.Patch, err = e.mutate(ctx, x); err == nil && !x.Denied() {
		result.Object, err = e.validate(ctx, x)
	}
	// An expression that is interrupted fails, which would pass for a denial.
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return Result{}, false, err
	}
	result.conclude(x.Trace)
	// Even an empty patch can depend on the order: of changes made in two versions, the server keeps the last.
	return result, x.Mutators > 1, nil
}

// mutate runs the mutating phase, and returns what it changed.
func (e *Engine) mutate(ctx context.Context, x *exchange) ([]PatchOperation, error) {
	admit := func() error {
		return x.unreported(e.admit(ctx, x.attributes()))
	}
	switch x.Operation {
	case server.Delete:
		return nil, admit()
	case server.Update:
		x.Object = prepare.Carry(x.Kind, x.object, x.old, x.Object, x.OldObject)
	default:
		x.Existing = x.object.GetUID() != ""
		x.Object = prepare.Receive(x.Kind, x.object, x.Object)
		if !x.Existing {
			x.Object = e.inTree.Admit(x.object, x.Object)
		}
	}
	before := x.object.DeepCopyObject()
	if err := admit(); err != nil || x.Denied() || reflect.DeepEqual(before, x.object) {
		return nil, err
	}
	from, err := kinds.Plain(before)
	if err != nil {
		return nil, err
	}
	to, err := kinds.Plain(x.object)
	var patch []PatchOperation
	for _, operation := range jsondiff.Between(from, to) {
		patch = append(patch, PatchOperation(operation))
	}
	return patch, err
}

// validate runs the validating phase, and returns the object that it saw.
func (e *Engine) validate(ctx context.Context, x *exchange) (map[string]any, error) {
	switch x.Operation {
	case server.Create:
		unnamed := x.object.GetName() == ""
		if x.Object = prepare.Create(x.Kind, x.object, x.Object); unnamed {
			x.NameGap = x.Object.At("metadata", "name")
		}
	case server.Update:
		x.Object = prepare.Update(x.Kind, x.object, x.old, x.Object, x.OldObject)
	}
	x.Changed()
	err := x.unreported(e.chain.Validate(ctx, x.attributes(), e.catalog))
	if err != nil || x.object == nil {
		return nil, err
	}
	seen, err := x.View(x.object)
	marked, _ := x.Object.Mark(seen).(map[string]any)
	return marked, err
}

// unreported returns a chain's error unless it is a denial, which the trace already has.
func (x *exchange) unreported(err error) error {
	if x.Denied() {
		return nil
	}
	return err
}
