package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/apiversions"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/cluster"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/fields"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

// arrivalPatience is how long a write waits for a CRD or a namespace that the same update may be creating.
const arrivalPatience = time.Minute

// target is a kind's endpoint, seen in the program's version.
type target struct {
	*cluster.Resource
	programVersion string
}

func (op *Operation) target(ctx context.Context) (target, error) {
	served, err := op.Cluster.Resource(ctx, op.Kind)
	return target{served, op.Kind.APIVersion()}, err
}

// find returns the live object, or nil if it is certainly gone.
func (op *Operation) find(ctx context.Context, id string) (target, value.Object, error) {
	return op.findBy(ctx, target.Get, id)
}

// observe is find for a refresh. It lists only where objects are small and few.
func (op *Operation) observe(ctx context.Context, id string) (target, value.Object, error) {
	if op.Kind.Group != apiversions.AdmissionGroup && op.Kind.Group != apiversions.PolicyGroup {
		return op.find(ctx, id)
	}
	return op.findBy(ctx, target.Observe, id)
}

func (op *Operation) findBy(ctx context.Context, get func(target, context.Context, string) (value.Object, error), id string) (target, value.Object, error) {
	t, err := op.target(ctx)
	var live value.Object
	if err == nil {
		live, err = get(t, ctx, id)
	}
	if (errors.Is(err, cluster.ErrUnserved) || apierrors.IsNotFound(err)) && op.Cluster.DefinitionGone(ctx, op.Kind) {
		return t, nil, nil
	}
	return t, t.inbound(live), err
}

// untilArrived repeats a write while something that it needs is yet to be created.
func (op *Operation) untilArrived(ctx context.Context, write func() error) error {
	deadline := time.Now().Add(arrivalPatience)
	for {
		err := write()
		if op.Preview || !op.mayArrive(err) || time.Now().After(deadline) || cluster.Sleep(ctx, pollInterval) != nil {
			return err
		}
	}
}

func (op *Operation) mayArrive(err error) bool {
	return cluster.IsNamespaceMissing(err) || errors.Is(err, cluster.ErrUnserved) && cluster.IsCustom(op.Kind)
}

func (t target) converts() bool { return t.APIVersion != t.programVersion }

func (t target) inbound(live value.Object) value.Object {
	if live != nil {
		apiversions.Relabel(live, t.programVersion)
	}
	return live
}

func (t target) outbound(request value.Object) (value.Object, error) {
	request = value.Clone(request)
	if !t.converts() {
		return request, nil
	}
	apiversions.Relabel(request, t.APIVersion)
	if err := apiversions.Faithful(request); err != nil {
		return nil, fmt.Errorf("the cluster does not serve %s, and %s cannot say the same:\n%w", t.programVersion, t.APIVersion, err)
	}
	return request, nil
}

// apply sends a request with preconditions, which are fields of its metadata.
func (t target) apply(ctx context.Context, request, preconditions value.Object, write cluster.Write) (value.Object, error) {
	request, err := t.outbound(request)
	if err != nil {
		return nil, err
	}
	maps.Copy(value.At[value.Object](request, "metadata"), preconditions)
	live, err := t.Apply(ctx, request, write)
	return t.inbound(live), err
}

func (t target) owners(live value.Object) (*fields.Owners, error) {
	return fields.OwnersOf(live, t.APIVersion)
}

// observed returns the state after live was seen.
func observed(id string, inputs, live value.Object, record Record) *State {
	live = maps.Clone(live)
	metadata := maps.Clone(value.At[value.Object](live, "metadata"))
	delete(metadata, "managedFields")
	live["metadata"], record.Moving = metadata, false
	return &State{ID: id, Inputs: inputs, Live: live, Record: record}
}
