package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/cluster"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/diff"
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
	// pinned makes the apply fail if the object has changed since it was read.
	pinned bool
	// ignored are the paths that are left to their owners, and removed those that the apply will prune.
	ignored, removed []fields.Path
}

func (op *Operation) newChange(t target, live, request value.Object, manager string, force bool) (*change, error) {
	owners, err := t.owners(live)
	// With no managedFields there is nobody to take a field from, though the server would invent someone.
	force = force || fields.Names(live) == nil
	return &change{Operation: op, target: t, live: live, owners: owners, me: fields.Applier(manager), request: request, force: force}, err
}

// errStale means that the object changed between reading it and writing it.
var errStale = errors.New("the object keeps changing; run the update again when whatever writes it is done")

const staleAttempts = 40

// retryIfStale reads an object, which may be nil, and calls write with it. It starts over while write returns errStale.
func (op *Operation) retryIfStale(ctx context.Context, id string, write func(target, value.Object) (*State, error)) (*State, error) {
	defer op.Run.lock(fmt.Sprint(objectKey{op.Kind.Group, op.Kind.Name, id}))()
	for attempt := 1; ; attempt++ {
		t, live, err := op.find(ctx, id)
		if err != nil {
			return nil, err
		}
		state, err := write(t, live)
		// The jitter keeps several stacks that write one object from colliding again.
		if !errors.Is(err, errStale) || attempt == staleAttempts || cluster.Sleep(ctx, wait.Jitter(time.Duration(attempt)*5*time.Millisecond, 4)) != nil {
			return state, err
		}
	}
}

// take moves the chosen paths from the chosen managers to ours.
func (c *change) take(from func(fields.Manager) bool, chosen func(fields.Path) bool) {
	c.owners.Grant(c.me, c.owners.Revoke(func(m fields.Manager) bool { return m != c.me && from(m) }, chosen)...)
}

// seize takes a value from all its managers, so that the apply overwrites or prunes it.
func (c *change) seize(root fields.Path) {
	c.take(c.me.IsNot, under(root))
	c.owners.Grant(c.me, root)
	c.removed = append(c.removed, root)
}

// removeEntry makes the apply prune a whole list entry. An injector that applied one field, such as caBundle, co-owns
// the entry and would keep an invalid stub of it, so its ownership is revoked. We do not take its fields, so they
// survive if this apply fails.
func (c *change) removeEntry(entry fields.Path) {
	if owners := c.owners.OfExactly(entry); len(owners) != 1 || owners[0] != c.me {
		c.owners.Revoke(c.me.IsNot, under(entry))
		c.owners.Grant(c.me, entry)
	}
	c.removed = append(c.removed, entry)
}

func (c *change) owns(root fields.Path) bool { return slices.Contains(c.owners.Of(root), c.me) }

func (c *change) others(root fields.Path) []fields.Manager {
	return slices.DeleteFunc(c.owners.Of(root), c.me.Is)
}

// releaseContainers revokes the chosen objects and lists from managers that own them but nothing inside them. Whoever
// first fills one by an update stays its manager, which would leave it behind empty, or cause a conflict.
func (c *change) releaseContainers(chosen func(fields.Path) bool) {
	for _, manager := range c.owners.Managers() {
		if manager == fields.Applier(manager.Name) {
			continue
		}
		paths := c.owners.Paths(manager)
		c.owners.Revoke(manager.Is, func(container fields.Path) bool {
			return !fields.IsEntry(container) && chosen(container) &&
				!slices.ContainsFunc(paths, func(path fields.Path) bool { return len(path) > len(container) && fields.Under(path, container) })
		})
	}
}

// isFilled reports whether obj has at path an object or a list whose parts have managers of their own.
func (c *change) isFilled(obj value.Object, path fields.Path) bool {
	v, _ := c.get(obj, path)
	return !fields.NodeAt(c.Node, path).Atomic(v) && !diff.IsEmpty(v)
}

// send makes the change, or in a preview tries it, and returns the object.
func (c *change) send(ctx context.Context) (value.Object, error) {
	c.releaseContainers(func(path fields.Path) bool { return !c.has(c.live, path) && c.isFilled(c.request, path) })
	result, err := c.editAndApply(ctx)
	if cluster.IsVersionMismatch(err) && c.owners.Relabel(c.me) {
		result, err = c.editAndApply(ctx)
	}
	if conflicts := c.conflictsIn(err); conflicts != nil {
		return nil, c.explain(conflicts)
	}
	return result, c.withoutSecrets(staleIfConflict(err), c.request)
}

func (c *change) editAndApply(ctx context.Context) (value.Object, error) {
	empties := c.emptiesAContainer()
	if c.owners.Edited() || empties {
		// A change that the server would refuse must not move any ownership.
		if predicted, err := c.dryRun(ctx); err != nil || c.Preview {
			return predicted, err
		}
		if empties {
			return nil, c.overwrite(ctx)
		}
		edited, err := c.target.writeOwners(ctx, c.live, c.owners, c.me.Name)
		if err != nil {
			return nil, err
		}
		c.live = edited
	}
	return c.apply(ctx, c.Preview)
}

func (c *change) apply(ctx context.Context, dryRun bool) (value.Object, error) {
	// The UID keeps the apply from creating an object, or from changing a successor of the same name.
	preconditions := value.Object{"uid": value.At[string](c.live, "metadata", "uid")}
	if c.pinned {
		preconditions["resourceVersion"] = value.At[string](c.live, "metadata", "resourceVersion")
	}
	return c.target.apply(ctx, c.request, preconditions, cluster.Write{Manager: c.me.Name, Force: c.force, DryRun: dryRun})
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
		return reworded{errors.Join(errStale, err), errStale.Error()}
	}
	return err
}
