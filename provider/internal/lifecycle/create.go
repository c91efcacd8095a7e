package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/apiversions"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/cluster"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/fields"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

// noSuchVersion makes an apply create-only. The server ignores a resourceVersion when it creates, and answers with
// a conflict when it is not the stored object's. No object has this one: a store's first write is revision 2.
const noSuchVersion = "1"

// Object returns the behaviour of a resource that is a whole object.
func Object(op *Operation) Resource { return object{op} }

type object struct{ *Operation }

func (o object) Create(ctx context.Context, inputs value.Object) (*State, error) {
	return o.createAs(ctx, inputs, o.managerFor(inputs, ""))
}

func (o object) createAs(ctx context.Context, inputs value.Object, manager string) (*State, error) {
	if o.echoes(inputs) {
		return o.previewUnsent(ctx, inputs)
	}
	var state *State
	err := o.untilArrived(ctx, func() (err error) {
		state, err = o.create(ctx, inputs, manager)
		return err
	})
	if err != nil {
		return o.failed(state, inputs, err)
	}
	o.warnOfLeftovers(ctx, state)
	return state, o.await(ctx, state)
}

func (o object) create(ctx context.Context, inputs value.Object, manager string) (*State, error) {
	t, err := o.target(ctx)
	if err != nil {
		return nil, err
	}
	id, record, request := value.ID(inputs), Record{Manager: manager}, o.Node.Declared(inputs)
	if t.converts() {
		apiversions.PinVersionDefaults(request)
	}
	live, err := t.apply(ctx, request, value.Object{"resourceVersion": noSuchVersion}, cluster.Write{Manager: manager, DryRun: o.Preview})
	if err == nil {
		return observed(id, inputs, live, record), nil
	}
	var pending *State
	if cluster.MayHaveWritten(err) {
		pending = observed(id, inputs, request, record)
	}
	if !apierrors.IsConflict(err) {
		return pending, err
	}

	_, live, err = o.find(ctx, id)
	switch {
	case err != nil:
		return pending, err
	case live == nil:
		return nil, errors.New("an object of this name was deleted while this one was being created; run the update again")
	case pending != nil && pending.describes(live):
		return observed(id, inputs, live, record), nil
	case o.Preview && (id == o.PreviousID || len(managersOwnedBy(o.Owner, live)) > 0):
		return o.echo(inputs), nil // a replacement: a preview does not delete first
	case len(managersOwnedBy(o.Owner, live)) > 0 && ownerIn(manager) != "":
		o.Warn("%s exists already, from an interrupted run or as the object being replaced, and is taken over in place; "+
			"set deleteBeforeReplace for a replacement to delete it first", id)
		return o.converge(ctx, t, observed(id, value.Object{}, live, record), live, inputs)
	}
	return nil, o.alreadyExists(live)
}

func (o object) alreadyExists(live value.Object) error {
	id := value.ID(live)
	return fmt.Errorf("the object already exists%s. To manage it here, import it with the resource option `import: %q` or with `pulumi import`. "+
		"To change some of its fields, use %sPatch. If this resource was renamed in code, give it an alias; "+
		"if it is being replaced, set deleteBeforeReplace", managedBy(live), id, o.Kind.Name)
}

func managedBy(live value.Object) string {
	if names := slices.Compact(fields.Names(live)); names != nil {
		return fmt.Sprintf(" (its managers: %q)", names)
	}
	return ""
}

// previewUnsent previews inputs that no dry run can take. Discovery can still say that they have no served form.
func (op *Operation) previewUnsent(ctx context.Context, inputs value.Object) (*State, error) {
	if op.Offline {
		return op.echo(inputs), nil
	}
	t, err := op.target(ctx)
	if err == nil {
		_, err = t.outbound(op.Node.Defaulted(op.Node.Declared(inputs)))
	}
	if err != nil {
		return op.failed(nil, inputs, err)
	}
	return op.echo(inputs), nil
}

// failed is the outcome of a write that returned err. A preview passes over what the update may yet mend.
func (op *Operation) failed(state *State, inputs value.Object, err error) (*State, error) {
	if !op.Preview {
		return state, err
	}
	if op.mayArrive(err) || errors.Is(err, errNoTarget) || cluster.IsUnauthorizedWrite(err) {
		op.Warn("the server was not able to try this change, which is fine if the update first creates or grants what it lacks: %v", err)
		return op.echo(inputs), nil
	}
	return nil, err
}
