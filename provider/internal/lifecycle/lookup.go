package lifecycle

import (
	"context"
	"slices"
	"strings"

	"github.com/k8spolicy/pulumi-k8spolicy/internal/settings"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/fields"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/shape"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

// deployTools begin the names of the managers that an import replaces. Controllers keep their fields.
var deployTools = []string{"kubectl", "helm", "before-first-apply", "pulumi-kubernetes", "pulumi-resource-kubernetes", "k8spolicy-"}

var (
	// ServerMetadata are the fields of metadata that only the server writes.
	ServerMetadata = []string{
		"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink",
		"deletionTimestamp", "deletionGracePeriodSeconds",
	}
	controllerMetadata     = []string{"finalizers", "ownerReferences", "generateName"}
	bookkeepingAnnotations = []string{
		shape.LastApplied, settings.AutoNamed, "meta.helm.sh/release-name", "meta.helm.sh/release-namespace",
		"deployment.kubernetes.io/revision",
	}
)

func (o object) Lookup(ctx context.Context, id string) (*State, error) {
	if o.Kind.Namespaced && !strings.Contains(id, "/") {
		id = o.Namespace + "/" + id
	}
	t, live, err := o.find(ctx, id)
	if err != nil || live == nil {
		return nil, err
	}
	return o.imported(t, live)
}

// imported returns the state of an object that we have not written, with the least inputs that describe it.
func (op *Operation) imported(t target, live value.Object) (*State, error) {
	owners, err := t.owners(live)
	if err != nil {
		return nil, err
	}
	inputs := value.Clone(live)
	delete(inputs, "status")
	stripBookkeeping(value.At[value.Object](inputs, "metadata"))
	op.Node.StripDefaults(inputs)
	for _, leaf := range fields.Leaves(op.Node, inputs) {
		if isInjectedBundle(leaf.Path, owners) {
			fields.Remove(inputs, leaf.Path)
		}
	}
	predecessors := slices.DeleteFunc(fields.Names(live), func(name string) bool {
		return !slices.ContainsFunc(deployTools, func(tool string) bool { return strings.HasPrefix(name, tool) })
	})
	return observed(value.ID(live), op.Node.Declared(inputs), live, Record{Predecessors: predecessors}), nil
}

func stripBookkeeping(metadata value.Object) {
	for _, key := range slices.Concat(ServerMetadata, controllerMetadata) {
		delete(metadata, key)
	}
	for _, key := range bookkeepingAnnotations {
		delete(value.At[value.Object](metadata, "annotations"), key)
	}
	if labels := value.At[value.Object](metadata, "labels"); labels["app.kubernetes.io/managed-by"] == "Helm" {
		delete(labels, "app.kubernetes.io/managed-by")
	}
}

// isInjectedBundle reports whether path is a caBundle that the author of the address beside it did not write.
func isInjectedBundle(path fields.Path, owners *fields.Owners) bool {
	if last := path[len(path)-1].FieldName; last == nil || *last != "caBundle" {
		return false
	}
	clientConfig := path[:len(path)-1]
	authors := slices.Concat(owners.Of(fields.Child(clientConfig, "url")), owners.Of(fields.Child(fields.Child(clientConfig, "service"), "name")))
	return !slices.ContainsFunc(owners.Of(path), func(manager fields.Manager) bool { return slices.Contains(authors, manager) })
}

// ForgetUndeclared narrows just-imported inputs to the program's. What the program never had, it has not removed.
func (s *State) ForgetUndeclared(node shape.Node, inputs value.Object) {
	fields.Walk(node, value.Clone(s.Inputs), func(part fields.Part) bool {
		declared := fields.Has(inputs, part.Path)
		if !declared {
			fields.Remove(s.Inputs, part.Path)
			s.Narrowed = true
		}
		return declared
	})
}
