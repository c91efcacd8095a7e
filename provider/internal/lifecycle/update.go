package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/apiversions"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/cluster"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/diff"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/fields"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

func (o object) Update(ctx context.Context, old *State, inputs value.Object) (*State, error) {
	if o.echoes(inputs) {
		return o.previewUnsent(ctx, inputs)
	}
	missing := false
	state, err := o.whileStale(ctx, old.ID, func(t target, live value.Object) (*State, error) {
		if err := old.checkMove(live); err != nil {
			return nil, err
		}
		if missing = live == nil; missing {
			return nil, nil
		}
		if !old.describes(live) {
			return nil, fmt.Errorf("someone has replaced the object that this resource created; run `pulumi refresh`: %w", o.alreadyExists(live))
		}
		if old.Manager == "" && !old.Moving && len(o.Diff(old, inputs)) == 0 {
			return observed(old.ID, inputs, live, old.Record), nil // only the state changes, and an import writes nothing
		}
		return o.converge(ctx, t, old, live, inputs)
	})
	if err != nil {
		return o.failed(state, inputs, err)
	}
	if missing {
		o.Warn("%s is not in the cluster, so it is created", old.ID)
		return o.createAs(ctx, inputs, o.managerFor(inputs, old.Manager))
	}
	return state, o.await(ctx, state)
}

// checkMove refuses to take over from the official provider unless live is the object that it managed.
func (s *State) checkMove(live value.Object) error {
	if !s.Moving || live != nil && s.describes(live) {
		return nil
	}
	return errors.New("refusing to move this resource from the official provider: the object in the state (uid " + s.uid() + ") is not in this cluster. " +
		"Config such as kubernetes:context does not apply here: set k8spolicy:context or k8spolicy:kubeconfig")
}

// converge makes live hold the inputs.
func (o object) converge(ctx context.Context, t target, old *State, live, inputs value.Object) (*State, error) {
	record := old.Record
	record.Manager = o.managerFor(inputs, old.Manager)
	c, err := o.newChange(t, live, o.Node.Declared(inputs), record.Manager, o.forces(inputs))
	if err != nil {
		return nil, err
	}
	before := o.Node.Declared(old.Inputs)
	c.inherit(append(managersOwnedBy(ownerIn(record.Manager), live), old.Manager)...)
	c.leaveIgnored()
	c.takeOver(old, before)
	c.releaseDropped(old, before)
	if o.StrictDrift {
		c.removeNarrowings()
	}
	if t.converts() || before["apiVersion"] != nil && before["apiVersion"] != t.programVersion {
		c.pinVersionDefaults()
	}

	result, err := c.send(ctx)
	if err == nil {
		return observed(old.ID, inputs, result, record), nil
	}
	if cluster.MayHaveWritten(err) {
		return observed(old.ID, inputs, live, record), err
	}
	return nil, err
}

// takeOver claims from predecessors the fields that the program declares. A field is taken once: if kubectl
// changes it again later, that is a conflict like any other.
func (c *change) takeOver(old *State, before value.Object) {
	c.take(named(old.Predecessors...), func(path fields.Path) bool {
		return fields.Has(c.request, path) && (old.Manager == "" || old.Unfinished || !fields.Has(before, path))
	})
}

// releaseDropped sees to it that what the program no longer declares is removed, if it was the program's.
func (c *change) releaseDropped(old *State, before value.Object) {
	for _, path := range c.owners.Paths(c.me) {
		if fields.IsEntry(path) && !fields.Has(c.request, path) {
			c.removeEntry(path)
		}
	}
	fields.Walk(c.Node, before, func(part fields.Part) bool {
		if !fields.Has(c.live, part.Path) || fields.UnderAny(part.Path, c.ignored) {
			return false
		}
		sharedContainer := !part.Leaf() && !part.Node.IsStruct() && !fields.IsEntry(part.Path)
		if fields.Has(c.request, part.Path) || sharedContainer {
			return true
		}
		if fields.IsEntry(part.Path) {
			c.removeEntry(part.Path)
		} else {
			c.releaseField(old, part.Path)
		}
		return false
	})
}

func (c *change) releaseField(old *State, root fields.Path) {
	if old.Manager == "" {
		c.take(named(old.Predecessors...), func(path fields.Path) bool { return fields.Under(path, root) })
	}
	if others := c.others(root); len(others) > 0 {
		c.Warn("%s stays in the cluster, because %s manages it", fields.Describe(root), listManagers(others))
		return
	}
	if len(c.owners.Of(root)) == 0 {
		c.owners.Grant(c.me, root)
	}
	c.removed = append(c.removed, root)
}

// removeNarrowings takes each narrowing from its managers, so that the apply overwrites or prunes it.
func (c *change) removeNarrowings() {
	for _, match := range diff.Narrowings(c.Kind, c.Node, c.request, c.live) {
		if !fields.UnderAny(match.Path, c.ignored) {
			c.take(c.me.IsNot, func(path fields.Path) bool { return fields.Under(path, match.Unit) })
			c.owners.Grant(c.me, match.Unit)
			c.removed = append(c.removed, match.Unit)
		}
	}
}

// pinVersionDefaults writes out the program's version's defaults, except where someone else has set a value.
func (c *change) pinVersionDefaults() {
	pinned := value.Clone(c.request)
	apiversions.PinVersionDefaults(pinned)
	for _, leaf := range fields.Leaves(c.Node, pinned) {
		if fields.Has(c.request, leaf.Path) {
			continue
		}
		if len(c.others(leaf.Path)) == 0 {
			fields.Set(c.request, leaf.Path, leaf.Value)
		}
	}
}

func (c *change) others(root fields.Path) []fields.Manager {
	return slices.DeleteFunc(c.owners.Of(root), c.me.Is)
}
