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
	next := o.side(inputs)
	changes := diff.Compare(o.Node, o.side(old.Inputs), next, old.Live, o.Ignore)
	if o.StrictDrift && !value.Contains[value.Unknown](inputs) {
		changes = append(changes, o.narrowingChanges(old, next.Declared.(value.Object))...)
	}
	return changes
}

func (o object) side(inputs value.Object) diff.Side {
	declared := o.declaredForDiff(inputs)
	return diff.Side{Declared: declared, Effective: o.Node.Defaulted(declared)}
}

// declaredForDiff leaves out the mark of an auto-name, which is ours to keep in the inputs whatever the object says.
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
	var ignored []fields.Path
	for _, pattern := range o.Ignore {
		for _, match := range fields.Select(o.Node, declared, pattern) {
			ignored = append(ignored, match.Path)
		}
	}
	var changes []diff.Change
	for _, match := range diff.Narrowings(o.Kind, o.Node, declared, old.Live) {
		if !fields.UnderAny(match.Path, ignored) && !fields.Has(declared, match.Unit) && !fields.Has(old.Inputs, match.Unit) {
			changes = append(changes, diff.Change{Path: fields.Locate(old.Live, match.Unit), Kind: pulumirpc.PropertyDiff_DELETE, Live: true})
		}
	}
	return changes
}

// literalDiff compares inputs as they are written, for resources to which saying a default matters.
func (op *Operation) literalDiff(old *State, inputs value.Object) []diff.Change {
	return diff.Compare(op.Node, diff.Literal(op.Node.Declared(old.Inputs)), diff.Literal(op.Node.Declared(inputs)), nil, op.Ignore)
}

// Replaces reports whether a change gives the resource another ID.
func Replaces(change diff.Change) bool {
	return slices.ContainsFunc([]resource.PropertyPath{{"metadata", "name"}, {"metadata", "namespace"}},
		func(identity resource.PropertyPath) bool { return slices.Equal(change.Path, identity) })
}
