package lifecycle

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/cluster"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/diff"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/fields"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

// dryRun tries the change before ownership is edited. Those edits cannot be part of a dry run, so it makes two
// requests: an apply for the conflicts that would remain, and a patch to the predicted object for every other error.
func (c *change) dryRun(ctx context.Context) (value.Object, error) {
	_, err := c.apply(ctx, true)
	if remaining := c.stillOwned(c.conflictsIn(err)); len(remaining) > 0 {
		return nil, c.explain(remaining)
	}
	if cluster.IsSchemaViolation(err) { // a patch would only drop the unknown field
		return nil, err
	}
	return c.replaceWith(ctx, c.predicted(), cluster.Write{Manager: c.me.Name, DryRun: true})
}

// predicted returns the object as the apply would leave it.
func (c *change) predicted() value.Object {
	predicted := value.Clone(c.live)
	pruned := slices.DeleteFunc(c.owners.Paths(c.me), c.staysDeclared)
	for _, path := range slices.Concat(c.removed, pruned) {
		c.remove(predicted, path)
		for path = path[:len(path)-1]; len(path) > 0 && !c.staysDeclared(path); path = path[:len(path)-1] {
			if rest, _ := c.get(predicted, path); diff.IsEmpty(rest) {
				c.remove(predicted, path)
			}
		}
	}
	for _, leaf := range fields.Leaves(c.Node, value.Clone(c.request)) {
		if leaf.Node.Atomic(leaf.Value) || !c.has(predicted, leaf.Path) {
			c.set(predicted, leaf.Path, leaf.Value)
		}
	}
	return predicted
}

func (c *change) staysDeclared(path fields.Path) bool {
	return c.has(c.request, path) || len(c.others(path)) > 0
}

// emptiesAContainer reports whether an object or a list of a custom resource loses all that it holds, and stays.
// An apply would store null there.
func (c *change) emptiesAContainer() (empties bool) {
	if !c.Node.Traits().Custom {
		return false
	}
	predicted := c.predicted()
	fields.Walk(c.Node, c.live, func(part fields.Part) bool {
		if part.Leaf() || diff.IsEmpty(part.Value) || fields.Name(part.Path[:1]) == "metadata" {
			return false
		}
		after, stays := c.get(predicted, part.Path)
		empties = empties || stays && diff.IsEmpty(after)
		return stays
	})
	return empties
}

// overwrite makes the whole change by a patch. It then returns errStale, so that the next attempt takes the
// patch's fields and applies them as they are.
func (c *change) overwrite(ctx context.Context) error {
	managed, err := c.owners.ManagedFields()
	if err != nil {
		return err
	}
	predicted := c.predicted()
	value.At[value.Object](predicted, "metadata")["managedFields"] = managed
	// "update" has the form of an instance's random part, so the next attempt recognises this manager as ours.
	if _, err := c.replaceWith(ctx, predicted, cluster.Write{Manager: c.Owner + "-update"}); err != nil {
		return err
	}
	return errStale
}

var jsonPointer = strings.NewReplacer("~", "~0", "/", "~1")

// replaceWith is an update that needs only the permission to patch.
func (c *change) replaceWith(ctx context.Context, obj value.Object, write cluster.Write) (value.Object, error) {
	obj, err := c.target.outbound(obj)
	if err != nil {
		return nil, err
	}
	var operations []value.Object
	for _, key := range value.Keys(obj, c.live) {
		operation := value.Object{"op": "remove", "path": "/" + jsonPointer.Replace(key)}
		if field, stays := obj[key]; stays {
			operation["op"], operation["value"] = "add", field
		}
		operations = append(operations, operation)
	}
	result, err := c.target.Patch(ctx, value.ID(c.live), types.JSONPatchType, operations, write)
	return c.target.inbound(result), err
}
