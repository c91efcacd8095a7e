// Package store holds the objects that the simulated cluster is said to have, and serves them as a server's
// clients and listers would.
package store

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"sort"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/kinds"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/prepare"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/unknown"
)

// Given is an object as the caller gave it, and its place in the caller's list.
type Given struct {
	Index  int
	Object map[string]any
}

// Fault is why a given object cannot be used.
type Fault struct {
	Index int
	Err   error
}

// Item is a decoded object. It is shared, so nothing may change it.
type Item struct {
	kinds.Object
	Kind *kinds.Kind
	// Plain is the object as CEL sees it, and Gaps its unknown parts.
	Plain map[string]any
	Gaps  *unknown.Tree
}

// Store decodes a kind's objects when Load first asks for them. Once loading is over, it is safe to share.
type Store struct {
	Catalog *kinds.Catalog
	Faults  []Fault

	partial func(schema.GroupKind) bool
	given   map[schema.GroupKind][]Given
	loaded  map[schema.GroupKind]*Set
}

// Set is the objects of one kind. Of two with the same name, it has the later.
type Set struct {
	byName map[types.NamespacedName]*Item
	// Items are in the order of namespace and name.
	Items []*Item
	// Open is true if the cluster may have objects that are not in Items.
	Open bool
}

// Get returns an object, or nil.
func (s *Set) Get(namespace, name string) *Item {
	return s.byName[types.NamespacedName{Namespace: namespace, Name: name}]
}

// In returns the objects in a namespace.
func (s *Set) In(namespace string) []*Item {
	start := sort.Search(len(s.Items), func(i int) bool { return s.Items[i].GetNamespace() >= namespace })
	end := sort.Search(len(s.Items), func(i int) bool { return s.Items[i].GetNamespace() > namespace })
	return s.Items[start:end]
}

// New sorts objects by kind, and defines the custom kinds among them. partial may be nil.
func New(objects []map[string]any, partial func(schema.GroupKind) bool) *Store {
	s := &Store{Catalog: kinds.New(), partial: partial, given: map[schema.GroupKind][]Given{}, loaded: map[schema.GroupKind]*Set{}}
	for i, object := range objects {
		gvk := kinds.Of(object)
		if gvk.Version == "" || gvk.Kind == "" {
			s.Reject(i, errors.New("apiVersion and kind are required"))
			continue
		}
		s.given[gvk.GroupKind()] = append(s.given[gvk.GroupKind()], Given{Index: i, Object: object})
		if gvk != kinds.CRD() {
			continue
		}
		// A definition that is not known in full defines nothing, so the verdicts on its objects are unknown.
		if known, gaps := unknown.Extract(object); gaps.At("spec") == nil {
			s.Reject(i, s.Catalog.Define(known))
		}
	}
	return s
}

// Reject records a fault in a given object, unless err is nil.
func (s *Store) Reject(index int, err error) {
	if err != nil {
		s.Faults = append(s.Faults, Fault{Index: index, Err: err})
	}
}

// Given returns the objects of a kind as they were given.
func (s *Store) Given(kind schema.GroupKind) []Given {
	return s.given[kind]
}

// Load returns the objects of a kind.
func (s *Store) Load(groupKind schema.GroupKind) *Set {
	if set := s.loaded[groupKind]; set != nil {
		return set
	}
	set := &Set{byName: map[types.NamespacedName]*Item{}, Open: s.partial != nil && s.partial(groupKind)}
	for _, given := range s.given[groupKind] {
		gvk := kinds.Of(given.Object)
		item, err := Decode(cmp.Or(s.Catalog.Lookup(gvk), kinds.Undefined(gvk, true)), given.Object)
		switch {
		case err != nil:
			s.Reject(given.Index, err)
		case item.Gaps.At("metadata", "name") != nil || item.Gaps.At("metadata", "namespace") != nil:
			set.Open = true
		default:
			set.byName[types.NamespacedName{Namespace: item.GetNamespace(), Name: item.GetName()}] = item
		}
	}
	set.Items = slices.SortedFunc(maps.Values(set.byName), func(a, b *Item) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	s.loaded[groupKind] = set
	return set
}

// Decode returns a plain object as a server would have stored it.
func Decode(kind *kinds.Kind, plain map[string]any) (*Item, error) {
	object, gaps, _, err := Read(kind, plain)
	if err != nil {
		return nil, err
	}
	item := &Item{Object: object, Kind: kind, Gaps: prepare.Stored(kind, object, gaps)}
	item.Plain, err = kinds.Plain(object)
	return item, err
}

// Read decodes a copy of a plain object and settles its namespace. It also returns the object's unknown parts,
// and the paths of the fields that its kind does not have.
func Read(kind *kinds.Kind, plain map[string]any) (object kinds.Object, gaps *unknown.Tree, dropped []string, err error) {
	known, gaps := unknown.Extract(plain)
	if !kind.Namespaced {
		unstructured.RemoveNestedField(known, "metadata", "namespace")
	}
	if object, dropped, err = kind.Decode(known); err != nil {
		return nil, nil, nil, err
	}
	if kind.Namespaced && object.GetNamespace() == "" {
		object.SetNamespace("default")
	}
	return object, gaps, dropped, nil
}
