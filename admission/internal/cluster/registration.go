package cluster

import (
	"cmp"
	"slices"

	registration "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/kinds"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/store"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/strictdecode"
)

// Registered is a policy, a binding or a webhook configuration in its v1 type.
type Registered[T any] struct {
	*store.Entry
	V1 *T
}

// Registrations decodes the objects of an admissionregistration kind, in the order of their names.
func Registrations[T any](c *Cluster, kind string) []Registered[T] {
	var all []Registered[T]
	for _, e := range c.OfKind(schema.GroupKind{Group: registration.GroupName, Kind: kind}) {
		v1, err := decodeRegistration[T](e)
		if c.Reject(e.Index, err); err == nil {
			all = append(all, Registered[T]{e, v1})
		}
	}
	slices.SortStableFunc(all, func(a, b Registered[T]) int { return cmp.Compare(a.Name, b.Name) })
	return all
}

// decodeRegistration refuses a field that the kind does not have: a misspelt one would switch a check off unseen.
func decodeRegistration[T any](e *store.Entry) (*T, error) {
	object, faults := kinds.DecodeBuiltin(e.GroupVersionKind, e.Object)
	switch {
	case object == nil:
		return nil, strictdecode.Errorf("apiVersion", "%s has no version %q", e.Kind, e.Version)
	case faults.Err() != nil:
		return nil, faults.Err()
	case e.Name == "" && e.Unknowns.At("metadata", "name") == nil:
		return nil, strictdecode.Errorf("metadata", "metadata.name is required")
	case len(faults.Unlisted) > 0:
		return nil, strictdecode.Errorf(faults.Unlisted[0], "unknown field %q", faults.Unlisted[0])
	}
	return kinds.InV1[T](object)
}
