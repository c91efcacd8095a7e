package analyzer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/k8spolicy/pulumi-k8spolicy/admission"
	"github.com/k8spolicy/pulumi-k8spolicy/internal/apiversions"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

// trial puts the objects of one cluster to its policies.
type trial struct {
	engine     *admission.Engine
	discretion discretion
	// explained holds the objects whose faults have been reported.
	explained  map[*object]bool
	violations []violation
}

func admitAll(ctx context.Context, objects []*object, linted []violation) ([]violation, error) {
	if !slices.ContainsFunc(objects, (*object).isPolicy) {
		return nil, nil
	}
	t := trial{discretion: newDiscretion(objects), explained: map[*object]bool{}}
	for _, v := range linted {
		t.explained[v.object] = t.explained[v.object] || quotesValue(v.rule)
	}
	whole := slices.DeleteFunc(slices.Clone(objects), func(o *object) bool { return o.patch || o.opaque })
	if err := t.start(whole); err != nil {
		return nil, err
	}
	defer t.engine.Close()
	for _, o := range objects {
		switch {
		case o.external || o.patch:
		case o.opaque:
			t.report(o, undecided, "The items of the list are not known yet.")
		default:
			if err := t.admit(ctx, o); err != nil {
				return nil, err
			}
		}
	}
	return t.violations, nil
}

func (o *object) isPolicy() bool {
	return o.kind().Group == apiversions.AdmissionGroup && strings.HasSuffix(o.kind().Kind, "AdmissionPolicy")
}

// request returns the object as the engine takes it.
func (o *object) request() map[string]any {
	return value.Transform(o.fields, func(v any) any {
		if v == (value.Unknown{}) {
			return admission.UnknownValue
		}
		return v
	}).(value.Object)
}

// start leaves out the objects that the engine cannot use, so that one broken policy does not silence the rest.
func (t *trial) start(objects []*object) error {
	config := admission.Config{Partial: func(schema.GroupKind) bool { return true }}
	for _, o := range objects {
		config.Objects = append(config.Objects, o.request())
	}
	var err error
	if t.engine, err = admission.New(config); err == nil {
		return nil
	}
	usable := slices.Clone(objects)
	for _, fault := range objectErrors(err) {
		t.unusable(objects[fault.Index], fault)
		usable[fault.Index] = nil
	}
	if !slices.Contains(usable, nil) {
		return err
	}
	return t.start(slices.DeleteFunc(usable, func(o *object) bool { return o == nil }))
}

func objectErrors(err error) []*admission.ObjectError {
	var joined interface{ Unwrap() []error }
	if !errors.As(err, &joined) {
		return nil
	}
	var faults []*admission.ObjectError
	for _, inner := range joined.Unwrap() {
		if fault, ok := errors.AsType[*admission.ObjectError](inner); ok {
			faults = append(faults, fault)
		}
	}
	return faults
}

func (t *trial) unusable(o *object, fault *admission.ObjectError) {
	if t.explained[o] {
		return
	}
	t.explained[o] = true
	detail := fault.Err.Error()
	if o.hasSecret() {
		detail = withheld
	}
	t.report(o, undecided, "It is left out of the simulation: "+detail)
}

func (t *trial) report(o *object, rule, message string) {
	t.violations = append(t.violations, violation{o, rule, message})
}

// admit judges the creation of an object and, if it makes pods, of those.
func (t *trial) admit(ctx context.Context, o *object) error {
	request, about := o.request(), "it"
	for request != nil {
		result, err := t.engine.Evaluate(ctx, admission.Request{Object: request})
		if fault, ok := errors.AsType[*admission.ObjectError](err); ok {
			t.unusable(o, fault)
			return nil
		} else if err != nil {
			return err
		}
		t.reportReasons(o, about, result)
		if result.Verdict == admission.Deny {
			return nil
		}
		request, about = podOf(result.Object), "its pods"
	}
	return nil
}

func (t *trial) reportReasons(o *object, about string, result admission.Result) {
	for _, reason := range result.Reasons {
		message := t.discretion.message(o, reason)
		switch reason.Verdict {
		case admission.Deny:
			t.report(o, denied, fmt.Sprintf("The server would deny %s: %s", about, message))
		case admission.Warn:
			t.report(o, warned, fmt.Sprintf("The server would warn about %s: %s", about, message))
		case admission.Unknown:
			t.report(o, undecided, fmt.Sprintf("It is not known whether the server would admit %s: %s", about, message))
		}
	}
}
