package lifecycle

import (
	"context"
	"errors"
	"fmt"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/apiversions"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/cluster"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/diff"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/fields"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

func (o object) Update(ctx context.Context, old *State, inputs value.Object) (*State, error) {
	defer o.noteChange(old.Live, inputs)
	if o.cannotDryRun(inputs) {
		return o.previewWithoutDryRun(ctx, inputs)
	}
	missing := false
	state, err := o.retryIfStale(ctx, old.ID, func(t target, live value.Object) (*State, error) {
		if err := old.checkMoveFromOfficial(live); err != nil {
			return nil, err
		}
		if missing = live == nil; missing {
			return nil, nil
		}
		if !old.describes(live) {
			return nil, fmt.Errorf("someone has replaced the object that this resource created. Run `pulumi refresh`, which forgets it, "+
				"and then take the new one with the resource option `import: %q`", old.ID)
		}
		if old.Manager == "" && !o.Outdated(old) && !old.FromOfficial && !old.Unfinished && len(o.Diff(old, inputs)) == 0 {
			return o.observed(old.ID, inputs, live, old.Record), nil // only the state changes, and an import writes nothing
		}
		return o.converge(ctx, t, old, live, inputs)
	})
	if err != nil {
		return o.failed(state, old.Live, inputs, err)
	}
	if missing {
		o.Warn("%s is not in the cluster, so it is created", old.ID)
		return o.createAs(ctx, inputs, o.managerFor(inputs, old.Manager, ""))
	}
	return state, o.await(ctx, old, state)
}

// Outdated is true also when this run has imported another k8spolicy resource's object. That resource may be in another
// stack, and only our write tells it not to delete the object.
func (o object) Outdated(old *State) bool {
	return terminating(old.Live) != nil || old.Manager == "" && old.importedFromK8spolicy() && o.JustImported()
}

// checkMoveFromOfficial refuses to take over from the official provider unless live is the object that it managed.
func (s *State) checkMoveFromOfficial(live value.Object) error {
	if !s.FromOfficial || live != nil && s.describes(live) {
		return nil
	}
	return errors.New("refusing to move this resource from the official provider: the object in the state (uid " + s.uid() + ") is not in this cluster. " +
		"Config such as kubernetes:context does not apply here: set k8spolicy:context or k8spolicy:kubeconfig")
}

// converge makes live hold the inputs.
func (o object) converge(ctx context.Context, t target, old *State, live, inputs value.Object) (*State, error) {
	if err := terminating(live); err != nil {
		return nil, err
	}
	record, role, lastWriter := old.Record, old.roleOn(live), old.Manager
	if old.replaced != nil {
		role, lastWriter = lastWriterRole, old.replaced.Manager
	}
	record.Manager = o.managerFor(inputs, old.Manager, role)
	c, err := o.newChange(t, live, o.request(inputs), record.Manager, o.forces(inputs))
	if err != nil {
		return nil, err
	}
	before := o.request(old.Inputs)
	// A predecessor gives up a field only the first time that the program declares it. If kubectl changes it again
	// later, that is a conflict like any other.
	predecessor := named(old.Predecessors...)
	yielded := func(path fields.Path) bool { return lastWriter == "" || old.Unfinished || !o.has(before, path) }

	c.take(o.ownManagers(lastWriter, record.Manager), anyPath)
	c.demoteLastWriters()
	c.leaveIgnored(inputs)
	if err := c.displaceIncompatible(func(m fields.Manager, path fields.Path) bool { return o.StrictDrift || predecessor(m) && yielded(path) }); err != nil {
		return nil, err
	}
	c.take(predecessor, func(path fields.Path) bool { return o.has(c.request, path) && yielded(path) })
	c.acceptCanonicalForms(before)
	c.releaseDropped(before, func(m fields.Manager) bool { return lastWriter == "" && predecessor(m) })
	if o.StrictDrift {
		c.removeNarrowings()
	}
	if t.converts() || before["apiVersion"] != nil && before["apiVersion"] != t.programVersion {
		c.pinVersionDefaults()
	}

	result, err := c.send(ctx)
	if err == nil {
		return o.written(old.ID, inputs, c.request, result, record), nil
	}
	if cluster.MayHaveWritten(err) {
		return o.observed(old.ID, inputs, live, record), err
	}
	return nil, err
}

// releaseDropped makes the apply remove what the program declared before and no longer does, unless someone else owns
// it.
func (c *change) releaseDropped(before value.Object, yields func(fields.Manager) bool) {
	for _, path := range c.owners.Paths(c.me) {
		if fields.IsEntry(path) && !c.has(c.request, path) && !fields.UnderAny(path, c.ignored) {
			c.removeEntry(path)
		}
	}
	fields.Walk(c.Node, before, func(part fields.Part) bool {
		if !c.has(c.live, part.Path) || fields.UnderAny(part.Path, c.ignored) {
			return false
		}
		sharedContainer := !part.Leaf() && !part.Node.IsStruct() && !fields.IsEntry(part.Path)
		if c.has(c.request, part.Path) || sharedContainer {
			return true
		}
		if fields.IsEntry(part.Path) {
			c.removeEntry(part.Path)
		} else {
			c.take(yields, under(part.Path))
			c.releaseField(part.Path)
		}
		return false
	})
}

func (c *change) releaseField(root fields.Path) {
	c.releaseContainers(func(path fields.Path) bool { return fields.Under(path, root) && c.isFilled(c.live, path) })
	if others := c.others(root); len(others) > 0 {
		c.Warn("%s stays in the cluster, because %s manages it", fields.Describe(root), listManagers(c.live, others))
		return
	}
	if len(c.owners.Of(root)) == 0 {
		c.owners.Grant(c.me, root)
	}
	c.removed = append(c.removed, root)
}

// removeNarrowings takes each narrowing from its managers, so that the apply overwrites or prunes it.
func (c *change) removeNarrowings() {
	for _, match := range diff.Narrowings(c.Node, c.request, c.live) {
		if !fields.UnderAny(match.Path, c.ignored) {
			c.seize(match.Unit)
		}
	}
}

// pinVersionDefaults writes out the program's version's defaults, except where someone else has set a value.
func (c *change) pinVersionDefaults() {
	pinned := value.Clone(c.request)
	apiversions.PinVersionDefaults(pinned)
	for _, leaf := range fields.Leaves(c.Node, pinned) {
		if c.has(c.request, leaf.Path) {
			continue
		}
		if len(c.others(leaf.Path)) == 0 {
			c.set(c.request, leaf.Path, leaf.Value)
		}
	}
}
