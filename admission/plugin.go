package admission

import (
	"context"

	server "k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/warning"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/trace"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/unknown"
)

// Plugin is an admission plugin of your own.
type Plugin struct {
	Name string
	// Plugin implements MutationInterface, ValidationInterface or both, from k8s.io/apiserver/pkg/admission. It gets
	// what it needs through the Wants interfaces of that package's initializer. It sees a built-in object as its
	// k8s.io/api type, and a custom one as *unstructured.Unstructured.
	Plugin server.Interface
}

// observed adds to the trace what a caller's plugin returns. The engine's own plugins write to it themselves.
type observed struct {
	server.Interface
	name    string
	callers bool
}

func (o observed) Admit(ctx context.Context, a server.Attributes, interfaces server.ObjectInterfaces) error {
	mutator, ok := o.Interface.(server.MutationInterface)
	if !ok {
		return nil
	}
	run := trace.From(ctx)
	defer run.Changed()
	if !o.callers {
		return mutator.Admit(ctx, a, interfaces)
	}
	undecided, err := o.observe(ctx, a, interfaces, mutator.Admit)
	if undecided && run.Unknowns.Object.Why() == "" && a.GetObject() != nil {
		run.Unknowns.Object = unknown.Whole("may be changed by the plugin " + o.name)
	}
	return err
}

// Validate goes on after a caller's plugin has denied the request, so that every denial is reported.
func (o observed) Validate(ctx context.Context, a server.Attributes, interfaces server.ObjectInterfaces) error {
	validator, ok := o.Interface.(server.ValidationInterface)
	switch {
	case ok && o.callers:
		_, _ = o.observe(ctx, a, interfaces, validator.Validate) // The trace has the outcome.
	case ok:
		return validator.Validate(ctx, a, interfaces)
	}
	return nil
}

type phase func(context.Context, server.Attributes, server.ObjectInterfaces) error

// observe runs a caller's plugin. There is no telling which fields Go code reads, so its answer on an object with
// an UnknownValue is unknown.
func (o observed) observe(ctx context.Context, a server.Attributes, interfaces server.ObjectInterfaces, call phase) (undecided bool, err error) {
	run := trace.From(ctx)
	var warned trace.Warnings
	whyUnknown := run.Watch(func() {
		err = call(warning.WithWarningRecorder(ctx, &warned), watchedAttributes{a, run}, interfaces)
		if run.Incomplete || run.Unknowns.Object.Why() != "" {
			run.Doubt("parts of the object are not known")
		}
		if run.Undefined() {
			run.Doubt(run.UndefinedDoubt())
		}
	})
	if run.AddPluginAnswer(o.name, whyUnknown, warned, err); len(whyUnknown) > 0 {
		return true, nil
	}
	return false, err
}

type watchedAttributes struct {
	server.Attributes
	run *trace.Trace
}

func (w watchedAttributes) GetUserInfo() user.Info {
	if w.run.NoUser() {
		w.run.Doubt(trace.NoUserDoubt)
	}
	return w.Attributes.GetUserInfo()
}
