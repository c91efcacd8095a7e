package lifecycle

import (
	"context"
	"sync"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/settings"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/cluster"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/fields"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

// Leftovers finds auto-named objects that a killed run created and never reported. It lists each kind and
// namespace once in a run.
type Leftovers struct{ lists sync.Map }

// warnOfLeftovers only warns: `--replace` and retainOnDelete leave the same traces, on objects that must stay.
func (op *Operation) warnOfLeftovers(ctx context.Context, created *State) {
	if value.Annotation(created.Inputs, settings.AutoNamed) != "true" {
		return
	}
	namespace := value.At[string](created.Inputs, "metadata", "namespace")
	list, _ := op.Leftovers.lists.LoadOrStore([3]string{op.Kind.Group, op.Kind.Name, namespace},
		sync.OnceValue(func() map[string][]string { return op.idsByOwner(ctx, namespace) }))
	for _, id := range list.(func() map[string][]string)()[op.Owner] {
		if id != created.ID && id != op.PreviousID {
			op.Warn("%s %s was created for this resource by an earlier run. Unless it is being replaced now, "+
				"that run was interrupted and left it behind: delete it with kubectl", op.Kind.Name, id)
		}
	}
}

func (op *Operation) idsByOwner(ctx context.Context, namespace string) map[string][]string {
	t, err := op.target(ctx)
	var objects []value.Object
	if err == nil {
		objects, err = t.All(ctx, cluster.Query{Namespace: namespace, MetadataOnly: true})
	}
	if err != nil {
		op.Warn("could not look for objects that an interrupted run left behind: %v", err)
	}
	ids := map[string][]string{}
	for _, obj := range objects {
		for _, manager := range fields.Names(obj) {
			if owner := ownerIn(manager); owner != "" {
				ids[owner] = append(ids[owner], value.ID(obj))
			}
		}
	}
	return ids
}
