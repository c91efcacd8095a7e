// Package intree runs the admission plugins of k8s.io/kubernetes that every cluster has by default, on the objects
// that were given. Policies see an object only after them. ResourceQuota is left out, since it needs live usage.
//
// The plugins cannot tell an unknown value from an absent one, or an object that was not given from one that does not
// exist. So each is listed with the requests that it can judge, and with the fields that its answer rests on.
package intree

import (
	"context"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/initializer"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/util/feature"
	"k8s.io/apiserver/pkg/warning"
	"k8s.io/kubernetes/pkg/api/legacyscheme"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/cluster"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/kinds"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/release"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/trace"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/unknown"
)

var interfaces = admission.NewObjectInterfacesFromScheme(legacyscheme.Scheme)

// plugin is one of the server's, and what it takes to run it here.
type plugin struct {
	name     string
	register func(*admission.Plugins)
	// resources are those whose objects it reads. With none it runs on every request, and is shown no object.
	resources []string
	// applies may be nil. Where it is false, the plugin would do nothing, or needs an object that was not given.
	applies func(*request) bool
	// reads returns an unknown part of the object, or of a given one, that decides the plugin's answer.
	reads func(*request) *unknown.Tree
	// admit may be nil. It runs the mutating side, and records what is unknown of its effect.
	admit func(r *request, run func())
}

// Plugins are the default plugins over one cluster.
type Plugins struct {
	given     given
	instances []func() (admission.Interface, error)
}

// New loads what the plugins consult. Each is made when a request first needs it. authz may be nil.
func New(c *cluster.Cluster, authz authorizer.Authorizer) *Plugins {
	p := &Plugins{given: load(c)}
	initializers := sync.OnceValue(func() admission.PluginInitializer {
		clients := c.EmptyClients()
		return initializer.New(clients.Typed, clients.Dynamic, p.given.informers(clients.Typed), allowUnlessKnown(authz),
			feature.DefaultFeatureGate, release.Effective(), nil, nil)
	})
	for _, each := range plugins() {
		p.instances = append(p.instances, sync.OnceValues(func() (admission.Interface, error) {
			registry := admission.NewPlugins()
			each.register(registry)
			return registry.InitPlugin(each.name, nil, initializers())
		}))
	}
	return p
}

// allowUnlessKnown allows a permission check if there is no authorizer or no user, just as the request itself is
// assumed to be authorized.
func allowUnlessKnown(authz authorizer.Authorizer) authorizer.AuthorizerFunc {
	return func(ctx context.Context, a authorizer.Attributes) (authorizer.Decision, string, error) {
		if authz == nil || trace.From(ctx).NoUser() {
			return authorizer.DecisionAllow, "", nil
		}
		return authz.Authorize(ctx, a)
	}
}

// request is a request as the plugins take it, with its objects in the internal version.
type request struct {
	admission.Attributes
	*trace.Trace
	given
	object, old runtime.Object
}

func (r *request) GetObject() runtime.Object    { return r.object }
func (r *request) GetOldObject() runtime.Object { return r.old }

// Admit runs the mutating side of the plugins, up to the first denial. Their findings go to the trace.
func (p *Plugins) Admit(ctx context.Context, a admission.Attributes) error {
	r := &request{Attributes: a, Trace: trace.From(ctx), given: p.given}
	err := p.each(r, func(each plugin, instance admission.Interface) {
		mutator, ok := instance.(admission.MutationInterface)
		if !ok || r.Denied() {
			return
		}
		run := func() { r.call(ctx, each, mutator.Admit) }
		if each.admit != nil {
			each.admit(r, run)
		} else {
			run()
		}
	})
	if err != nil || r.object == nil {
		return err
	}
	r.Changed()
	return kinds.SetFromInternal(a.GetObject(), r.object)
}

// Validate runs the validating side of the plugins. If the mutating side was skipped, a plugin would reject the object
// for lacking what that side adds. Such a plugin is skipped for a creation, and for an update it validates a mutated
// copy.
func (p *Plugins) Validate(ctx context.Context, a admission.Attributes, mutated bool) error {
	r := &request{Attributes: a, Trace: trace.From(ctx), given: p.given}
	return p.each(r, func(each plugin, instance admission.Interface) {
		validator, validates := instance.(admission.ValidationInterface)
		mutator, mutates := instance.(admission.MutationInterface)
		switch {
		case !validates:
		case mutated || !mutates:
			r.call(ctx, each, validator.Validate)
		case r.GetOperation() == admission.Update:
			completed := *r
			completed.object = r.object.DeepCopyObject()
			_ = mutator.Admit(ctx, &completed, interfaces) // What is wrong is for the validating side to say.
			completed.call(ctx, each, validator.Validate)
		}
	})
}

func (p *Plugins) each(r *request, visit func(plugin, admission.Interface)) (err error) {
	resource := r.GetResource().GroupResource().String()
	for i, each := range plugins() {
		if each.resources != nil && (!r.Kind.Typed() || !slices.Contains(each.resources, resource)) {
			continue
		}
		if each.resources != nil && r.object == nil && r.old == nil {
			if r.object, err = kinds.Internal(r.Attributes.GetObject()); err != nil {
				return err
			}
			if r.old, err = kinds.Internal(r.Attributes.GetOldObject()); err != nil {
				return err
			}
		}
		if each.applies != nil && !each.applies(r) {
			continue
		}
		instance, err := p.instances[i]()
		if err != nil {
			return err
		}
		if instance.Handles(r.GetOperation()) {
			visit(each, instance)
		}
	}
	return nil
}

// call runs one side of a plugin, and turns its answer into findings.
func (r *request) call(ctx context.Context, p plugin, side func(context.Context, admission.Attributes, admission.ObjectInterfaces) error) {
	var warned trace.Warnings
	var err error
	whyUnknown := r.Watch(func() {
		err = side(warning.WithWarningRecorder(ctx, &warned), r, interfaces)
		if p.reads != nil {
			if part := p.reads(r); part != nil {
				r.Doubt("it reads a value that " + part.AnyWhy())
			}
		} else if err != nil && (r.Incomplete || r.Unknowns.Object.Why() != "") {
			r.Doubt("parts of the object are not known")
		}
	})
	r.AddPluginAnswer(p.name, whyUnknown, warned, err)
}

// setUnknown records that a field of the object is unknown.
func (r *request) setUnknown(why string, path ...string) {
	r.Unknowns.Object = r.Unknowns.Object.With(why, path...)
}
