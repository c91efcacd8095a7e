package lifecycle

import (
	"context"
	"errors"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/cluster"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/fields"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

// change is one write to an existing object: an apply, and the edits of ownership that must come first.
type change struct {
	*Operation
	target  target
	live    value.Object
	owners  *fields.Owners
	me      fields.Manager
	request value.Object
	force   bool
	// ignored are the paths under ignoreChanges, and removed those that the apply will prune.
	ignored, removed []fields.Path
}

func (op *Operation) newChange(t target, live, request value.Object, manager string, force bool) (*change, error) {
	owners, err := t.owners(live)
	// With no managedFields there is nobody to take a field from, though the server would invent someone.
	force = force || fields.Names(live) == nil
	return &change{Operation: op, target: t, live: live, owners: owners, me: fields.Applier(manager), request: request, force: force}, err
}

// errStale means that the object changed between reading it and editing its ownership.
var errStale = errors.New("the object keeps changing")

const staleAttempts = 8

// whileStale reads an object, which may be nil, and runs a write on it until that write was based on its latest version.
func (op *Operation) whileStale(ctx context.Context, id string, write func(target, value.Object) (*State, error)) (*State, error) {
	for attempt := 1; ; attempt++ {
		t, live, err := op.find(ctx, id)
		if err != nil {
			return nil, err
		}
		if state, err := write(t, live); !errors.Is(err, errStale) || attempt == staleAttempts {
			return state, err
		}
	}
}

func (c *change) take(from func(fields.Manager) bool, chosen func(fields.Path) bool) {
	c.owners.Grant(c.me, c.owners.Revoke(func(m fields.Manager) bool { return m != c.me && from(m) }, chosen)...)
}

// inherit takes all the fields of this resource's earlier managers.
func (c *change) inherit(managers ...string) {
	c.take(func(m fields.Manager) bool { return m == fields.Applier(m.Name) && slices.Contains(managers, m.Name) }, anyPath)
}

// removeEntry has the apply prune a list entry whole. An injector that applied one field of it co-owns the entry,
// and would keep an invalid stub alive. Its fields are not made ours, so they survive if this apply never lands.
func (c *change) removeEntry(entry fields.Path) {
	if owners := c.owners.OfExactly(entry); len(owners) != 1 || owners[0] != c.me {
		c.owners.Revoke(c.me.IsNot, func(path fields.Path) bool { return fields.Under(path, entry) })
		c.owners.Grant(c.me, entry)
	}
	c.removed = append(c.removed, entry)
}

func (c *change) send(ctx context.Context) (value.Object, error) {
	if c.owners.Edited() {
		// A change that the server would refuse must not move any ownership.
		if predicted, err := c.rehearse(ctx); err != nil || c.Preview {
			return predicted, err
		}
		if _, err := c.target.writeOwners(ctx, c.live, c.owners, c.me.Name); err != nil {
			return nil, err
		}
	}
	result, err := c.apply(ctx, c.Preview)
	if conflicts := conflictsIn(err); conflicts != nil {
		return nil, conflicts
	}
	return result, err
}

func (c *change) apply(ctx context.Context, dryRun bool) (value.Object, error) {
	// The UID keeps the apply from creating an object, or from changing a successor of the same name.
	uid := value.Object{"uid": value.At[string](c.live, "metadata", "uid")}
	return c.target.apply(ctx, c.request, uid, cluster.Write{Manager: c.me.Name, Force: c.force, DryRun: dryRun})
}

// rehearse tries the change without the edits of ownership, which no dry run can build on. An apply finds the
// conflicts that those edits leave, and a patch to the predicted object finds everything else.
func (c *change) rehearse(ctx context.Context) (value.Object, error) {
	_, err := c.apply(ctx, true)
	if remaining := conflictsIn(err).stillOwned(c.owners, c.me); remaining != nil {
		return nil, remaining
	}
	predicted := value.Clone(c.live)
	for _, path := range slices.Concat(c.removed, c.prunedLeaves()) {
		fields.Remove(predicted, path)
	}
	for _, leaf := range fields.Leaves(c.Node, value.Clone(c.request)) {
		if leaf.Node.Atomic(leaf.Value) || !fields.Has(predicted, leaf.Path) {
			fields.Set(predicted, leaf.Path, leaf.Value)
		}
	}
	if predicted, err = c.target.outbound(predicted); err != nil {
		return nil, err
	}
	var operations []value.Object
	for _, key := range value.Keys(predicted, c.live) {
		operations = append(operations, value.Object{"op": "add", "path": "/" + jsonPointer.Replace(key), "value": predicted[key]})
	}
	result, err := c.target.Patch(ctx, value.ID(c.live), types.JSONPatchType, operations, cluster.Write{Manager: c.me.Name, DryRun: true})
	return c.target.inbound(result), staleIfConflict(err)
}

var jsonPointer = strings.NewReplacer("~", "~0", "/", "~1")

func (c *change) prunedLeaves() []fields.Path {
	return slices.DeleteFunc(c.owners.Paths(c.me), func(path fields.Path) bool {
		return fields.Has(c.request, path) || len(c.others(path)) > 0
	})
}

func (t target) writeOwners(ctx context.Context, live value.Object, owners *fields.Owners, manager string) (value.Object, error) {
	managed, err := owners.ManagedFields()
	if err != nil {
		return nil, err
	}
	patch := value.Object{"metadata": value.Object{
		"resourceVersion": value.At[string](live, "metadata", "resourceVersion"),
		"managedFields":   managed,
	}}
	result, err := t.Patch(ctx, value.ID(live), types.MergePatchType, patch, cluster.Write{Manager: manager})
	return t.inbound(result), staleIfConflict(err)
}

func staleIfConflict(err error) error {
	if apierrors.IsConflict(err) {
		return errStale
	}
	return err
}
