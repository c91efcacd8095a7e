package lifecycle

import (
	"context"
	"slices"
	"strings"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/importing"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/fields"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/shape"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

func (o object) Lookup(ctx context.Context, id string) (*State, error) {
	if o.Kind.Namespaced && !strings.Contains(id, "/") {
		id = o.Namespace + "/" + id
	}
	_, live, err := o.find(ctx, id)
	if err != nil || live == nil {
		return nil, err
	}
	return o.imported(live), nil
}

// imported returns the state of an object that we have not written, with the minimal inputs that describe it.
func (op *Operation) imported(live value.Object) *State {
	predecessors := slices.DeleteFunc(fields.Names(live), func(name string) bool { return !importing.IsDeployTool(name) || parseManager(name).role == patchRole })
	return op.observed(value.ID(live), op.Node.Imported(live), live, Record{Predecessors: predecessors})
}

// ForgetUndeclared drops from just-imported inputs the fields that the program does not declare, so that the first
// update does not remove them from the cluster.
func (s *State) ForgetUndeclared(node shape.Node, inputs value.Object) {
	fields.Walk(node, value.Clone(s.Inputs), func(part fields.Part) bool {
		declared := fields.Has(node, inputs, part.Path)
		if !declared {
			fields.Remove(node, s.Inputs, part.Path)
			s.InputsTrimmed = true
		}
		return declared
	})
}
