// Package cluster is the simulated cluster's storage. It decodes the given objects as a server would have stored them,
// and serves them as a server's clients and listers would.
package cluster

import (
	"cmp"
	"errors"
	"slices"
	"sort"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/kinds"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/prepare"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/store"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/unknown"
)

// Fault is why a given object cannot be used.
type Fault struct {
	Index int
	Err   error
}

// Item is a decoded object. It is shared, so nothing may change it.
type Item struct {
	kinds.Object
	// Index is its place among the given objects.
	Index int
	Kind  *kinds.Kind
	// Plain is the object as CEL sees it.
	Plain    map[string]any
	Unknowns *unknown.Tree
}

// Cluster decodes a kind's objects when they are first asked for. Once loading is over, it is safe to share.
type Cluster struct {
	*store.Store
	Faults []Fault

	partial func(schema.GroupKind) bool
	loaded  map[schema.GroupVersionKind]*Set
}

// Set is the objects of one kind.
type Set struct {
	// Items are in the order of namespace and name.
	Items []*Item
	// Partial is true if the cluster may have objects that are not in Items.
	Partial bool
}

func compare(item *Item, namespace, name string) int {
	return cmp.Or(cmp.Compare(item.GetNamespace(), namespace), cmp.Compare(item.GetName(), name))
}

// Get returns an object, or nil.
func (s *Set) Get(namespace, name string) *Item {
	if i, found := sort.Find(len(s.Items), func(i int) int { return -compare(s.Items[i], namespace, name) }); found {
		return s.Items[i]
	}
	return nil
}

// In returns the objects in a namespace.
func (s *Set) In(namespace string) []*Item {
	start := sort.Search(len(s.Items), func(i int) bool { return s.Items[i].GetNamespace() >= namespace })
	end := sort.Search(len(s.Items), func(i int) bool { return s.Items[i].GetNamespace() > namespace })
	return s.Items[start:end]
}

// New takes the objects that the cluster is said to have. partial may be nil.
func New(objects []map[string]any, partial func(schema.GroupKind) bool) *Cluster {
	c := &Cluster{Store: store.New(store.Entries(objects)), partial: partial, loaded: map[schema.GroupVersionKind]*Set{}}
	for _, e := range c.Entries {
		if e.Version == "" || e.Kind == "" {
			c.Reject(e.Index, errors.New("apiVersion and kind are required"))
		}
		c.Reject(e.Index, c.CheckDefinition(e))
	}
	return c
}

// Reject records a fault in a given object, unless err is nil.
func (c *Cluster) Reject(index int, err error) {
	if err != nil {
		c.Faults = append(c.Faults, Fault{Index: index, Err: err})
	}
}

// Load returns the objects of a kind in one version. With no version, or if it cannot be converted, an object keeps
// the version that it was given in.
func (c *Cluster) Load(gvk schema.GroupVersionKind) *Set {
	if set := c.loaded[gvk]; set != nil {
		return set
	}
	set := &Set{Partial: c.partial != nil && c.partial(gvk.GroupKind())}
	for _, e := range c.OfKind(gvk.GroupKind()) {
		item, err := c.decode(e, gvk)
		switch {
		case err != nil:
			c.Reject(e.Index, err)
		case item.Unknowns.At("metadata", "name") != nil || item.Unknowns.At("metadata", "namespace") != nil:
			set.Partial = true
		default:
			set.Items = append(set.Items, item)
		}
	}
	slices.SortStableFunc(set.Items, func(a, b *Item) int { return compare(a, b.GetNamespace(), b.GetName()) })
	c.loaded[gvk] = set
	return set
}

func (c *Cluster) decode(e *store.Entry, as schema.GroupVersionKind) (*Item, error) {
	kind := cmp.Or(c.Catalog.Lookup(e.GroupVersionKind), kinds.Undefined(e.GroupVersionKind, true))
	decoded, _, err := Decode(kind, e.Object)
	if err != nil {
		return nil, err
	}
	object, hasMetadata := decoded.(kinds.Object)
	if !hasMetadata {
		return nil, errors.New("a cluster stores no object of this kind")
	}
	item := &Item{Object: object, Index: e.Index, Kind: kind}
	if item.Unknowns, err = prepare.Stored(kind, object, e.Unknowns); err != nil {
		return nil, err
	}
	if target := c.Catalog.Lookup(as); target != nil && as != kind.GroupVersionKind && kind.ConvertsTo(as) {
		converted, err := c.Catalog.ConvertToVersion(object, as.GroupVersion())
		if err != nil {
			return nil, err
		}
		item.Object, item.Kind, item.Unknowns = converted.(kinds.Object), target, kind.UnknownsIn(as, item.Unknowns)
	}
	item.Plain, err = kinds.Plain(item.Object)
	return item, err
}

// Decode is [kinds.Kind.Decode] that also settles the object's namespace.
func Decode(kind *kinds.Kind, plain map[string]any) (runtime.Object, []string, error) {
	decoded, dropped, err := kind.Decode(plain)
	if object, ok := decoded.(kinds.Object); ok && err == nil {
		if kind.Namespaced {
			object.SetNamespace(cmp.Or(object.GetNamespace(), metav1.NamespaceDefault))
		} else {
			object.SetNamespace("")
		}
	}
	return decoded, dropped, err
}
