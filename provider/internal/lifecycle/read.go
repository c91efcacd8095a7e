package lifecycle

import (
	"context"
	"slices"

	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/diff"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/fields"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

func (o object) Refresh(ctx context.Context, old *State) (*State, error) {
	t, live, err := o.observe(ctx, old.ID)
	if err == nil {
		err = old.checkMove(live)
	}
	if err != nil || live == nil {
		return nil, err
	}
	if len(old.Inputs) == 0 { // read by get
		return observed(old.ID, nil, live, old.Record), nil
	}
	if !old.describes(live) {
		o.Warn("the object that this resource created was deleted, and the %s that exists now is someone else's; import it to manage it", old.ID)
		return nil, nil
	}
	owners, err := t.owners(live)
	if err != nil {
		return nil, err
	}
	declared := o.declaredForDiff(old.Inputs)
	o.warnOfNarrowings(declared, live, owners)
	return observed(old.ID, o.project(old, declared, live, owners), live, old.Record), nil
}

func (op *Operation) project(old *State, declared, live value.Object, owners *fields.Owners) value.Object {
	owns := func(path fields.Path) bool { return slices.Contains(owners.Of(path), fields.Applier(old.Manager)) }
	return diff.Project(op.Node, old.Inputs, declared, diff.Observation{Live: live, Previous: old.Live, Owns: owns})
}

func (o object) warnOfNarrowings(declared, live value.Object, owners *fields.Owners) {
	remedy := "Declare it, or set the config strictDrift to have updates remove it"
	if o.StrictDrift {
		remedy = "Unless it is under ignoreChanges, the next update removes it"
	}
	for _, match := range diff.Narrowings(o.Kind, o.Node, declared, live) {
		o.Warn("%s was set by %s and can narrow enforcement. %s", fields.Describe(match.Path), listManagers(owners.Of(match.Unit)), remedy)
	}
}
