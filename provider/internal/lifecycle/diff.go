package lifecycle

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/settings"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/diff"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/fields"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

func (o object) Diff(old *State, inputs value.Object) []diff.Change {
	o.noteState(old)
	var imported any
	if old.Manager == "" { // declaring what an imported object holds is no reason for a first write
		imported = o.asDeclared(old.Live, inputs)
	}
	next := o.side(o.WithIgnoredFrom(old.Inputs, inputs))
	changes := diff.Compare(o.Node, o.side(old.Inputs), next, imported, o.Ignore)
	if o.StrictDrift && !value.Contains[value.Unknown](inputs) {
		changes = append(changes, o.narrowingChanges(old, next.Declared.(value.Object))...)
	}
	return changes
}

func (o object) side(inputs value.Object) diff.Side {
	declared := o.declaredForDiff(inputs)
	return diff.Side{Declared: declared, Effective: o.Node.Defaulted(declared)}
}

// declaredForDiff leaves out the annotation that marks an auto-name. It must stay in the inputs even if the live object
// has lost it.
func (op *Operation) declaredForDiff(inputs value.Object) value.Object {
	return op.declaredWithout(inputs, settings.AutoNamed)
}

func (op *Operation) declaredWithout(inputs value.Object, annotations ...string) value.Object {
	inputs = value.Clone(inputs)
	for _, name := range annotations {
		delete(value.At[value.Object](inputs, "metadata", "annotations"), name)
	}
	return op.Node.Declared(inputs)
}

// narrowingChanges are the removals that strictDrift asks for. Declared fields are in the ordinary diff.
func (o object) narrowingChanges(old *State, declared value.Object) []diff.Change {
	ignored := o.ignoredPaths(slices.Concat(o.Ignore, annotatedIgnores(declared)), declared)
	var changes []diff.Change
	for _, match := range diff.Narrowings(o.Node, declared, old.Live) {
		if !fields.UnderAny(match.Path, ignored) && !o.has(declared, match.Unit) && !o.has(old.Inputs, match.Unit) {
			changes = append(changes, diff.Change{Path: fields.Locate(o.Node, old.Live, match.Unit), Kind: pulumirpc.PropertyDiff_DELETE, Live: true})
		}
	}
	return changes
}

// literalDiff compares inputs without defaults. A Patch or a rendered file changes when a default is spelt out.
func (op *Operation) literalDiff(old *State, inputs value.Object) []diff.Change {
	return diff.Compare(op.Node, diff.Literal(op.Node.Declared(old.Inputs)), diff.Literal(op.Node.Declared(inputs)), nil, op.Ignore)
}

// Replaces reports whether a change gives the resource another ID. Before a deleteBeforeReplace, the engine diffs the
// object's dependents with whole properties unknown. A Patch must then ask to be replaced, or it would not be applied
// to the new object.
func (op *Operation) Replaces(change diff.Change, inputs value.Object) bool {
	if op.IsPatch && inputs["metadata"] == any(value.Unknown{}) && change.Path[0] == "metadata" {
		return true
	}
	return slices.ContainsFunc([]resource.PropertyPath{{"metadata", "name"}, {"metadata", "namespace"}},
		func(identity resource.PropertyPath) bool { return slices.Equal(change.Path, identity) })
}
