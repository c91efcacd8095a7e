package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/settings"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/cluster"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/diff"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

var errNoTarget = errors.New("a Patch needs an existing object, and there is none of this name")

// steering annotations speak to the provider. They are not a Patch's to put on someone else's object.
var steering = []string{
	settings.SkipAwait, settings.WaitFor, settings.TimeoutSeconds, settings.PatchForce,
	settings.PatchFieldManager, settings.DeletionPolicy, settings.Accept,
}

// Patch returns the behaviour of a resource that owns some fields of an existing object.
func Patch(op *Operation) Resource { return patch{op} }

type patch struct{ *Operation }

func (p patch) Create(ctx context.Context, inputs value.Object) (*State, error) {
	return p.Update(ctx, &State{ID: value.ID(inputs)}, inputs)
}

func (p patch) Update(ctx context.Context, old *State, inputs value.Object) (*State, error) {
	if p.echoes(inputs) {
		return &State{ID: old.ID, Live: inputs}, nil
	}
	// Kept across attempts, so that a second one knows its own fields and what was there before them.
	current := *old
	current.Manager = p.managerFor(inputs, old.Manager)
	state, err := p.whileStale(ctx, old.ID, func(t target, live value.Object) (*State, error) {
		if err := old.checkMove(live); err != nil {
			return nil, err
		}
		if live == nil {
			return nil, errNoTarget
		}
		return p.write(ctx, t, &current, old.Manager, live, inputs)
	})
	if err != nil {
		return p.failed(state, inputs, err)
	}
	return state, p.await(ctx, state)
}

func (p patch) Delete(ctx context.Context, old *State) error {
	_, err := p.whileStale(ctx, old.ID, func(t target, live value.Object) (*State, error) {
		if live == nil || old.Manager == "" || !old.describes(live) || old.supersededOn(live) {
			return nil, nil
		}
		return p.write(ctx, t, old, "", live, IdentityOf(live))
	})
	if err != nil {
		return fmt.Errorf("putting back the earlier values (retainOnDelete leaves the patched ones): %w", err)
	}
	return nil
}

// write applies the inputs, and puts back the fields that they no longer hold. It updates current as it goes.
func (p patch) write(ctx context.Context, t target, current *State, formerManager string, live, inputs value.Object) (*State, error) {
	declared := p.declaredWithout(inputs, steering...)
	c, err := p.newChange(t, live, declared, current.Manager, p.forces(inputs))
	if err != nil {
		return nil, err
	}
	if current.uid() != "" && !current.describes(live) {
		current.Earlier = nil // they belong to a deleted object
	}
	c.inherit(append(managersOwnedBy(ownerIn(current.Manager), live), formerManager)...)
	if formerManager == "" {
		c.inherit(current.Predecessors...)
	}
	c.leaveIgnored()
	wanted := value.Clone(c.request)
	kept, dropped, err := c.recordEarlier(current.Earlier)
	if err == nil {
		err = c.restore(dropped)
	}
	if err != nil {
		return nil, err
	}

	current.Earlier = slices.Concat(kept, dropped)
	result, err := c.send(ctx)
	if err != nil && !cluster.MayHaveWritten(err) {
		return nil, err
	}
	if err == nil && !p.Preview && dropped != nil {
		result, err = c.handBack(ctx, result, wanted, dropped)
	}
	if err != nil {
		return observed(current.ID, inputs, live, current.Record), err
	}
	current.Earlier = kept
	return observed(current.ID, inputs, result, current.Record), nil
}

func (p patch) Refresh(ctx context.Context, old *State) (*State, error) {
	t, live, err := p.observe(ctx, old.ID)
	if err != nil || live == nil || !old.describes(live) {
		return nil, err
	}
	owners, err := t.owners(live)
	if err != nil {
		return nil, err
	}
	return observed(old.ID, p.project(old, p.declaredWithout(old.Inputs, steering...), live, owners), live, old.Record), nil
}

func (p patch) Lookup(ctx context.Context, id string) (*State, error) {
	state, err := object(p).Lookup(ctx, id)
	if state != nil {
		state.Inputs, state.Predecessors = IdentityOf(state.Live), nil
	}
	return state, err
}

func (p patch) Diff(old *State, inputs value.Object) []diff.Change { return p.literalDiff(old, inputs) }

// IdentityOf returns the fields that say which object obj is.
func IdentityOf(obj value.Object) value.Object {
	metadata := value.Object{}
	for _, key := range []string{"name", "namespace"} {
		if part := value.At[any](obj, "metadata", key); part != nil {
			metadata[key] = part
		}
	}
	return value.Object{"apiVersion": obj["apiVersion"], "kind": obj["kind"], "metadata": metadata}
}
